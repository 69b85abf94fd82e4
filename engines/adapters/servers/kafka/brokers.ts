// Private Kafka brokers in KRaft mode, on loopback. Each can be killed and started again.
//
//   dir/kafka-1.properties   dir/kafka-1.out   dir/kafka-1/metadata/   dir/kafka-1/logs/TOPIC-0/

import { randomBytes } from "node:crypto";
import { readdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { findJava, jarFolder, jarsOf, KAFKA_JARS } from "../jars.ts";
import { freePorts, type ServerProcess, startProcess } from "../server-process.ts";

const HOST = "127.0.0.1";
const ASK_TIMEOUT_MS = 5000;

/** Those of Kafka's own start script, which these variables replace there too. */
const JVM_OPTIONS = {
  KAFKA_HEAP_OPTS: "-Xmx1G -Xms1G",
  KAFKA_JVM_PERFORMANCE_OPTS:
    "-XX:+UseG1GC -XX:MaxGCPauseMillis=20 -XX:InitiatingHeapOccupancyPercent=35 -XX:+ExplicitGCInvokesConcurrent -XX:MaxInlineLevel=15",
};

/** For a JVM that ends before its optimising compiler would pay. */
const SHORT_RUN = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];

const LOGGING_FILE = "log4j2.properties";
/** Only errors, each on one line, so that the last lines of its output say why a broker failed. */
const LOGGING = {
  "appender.out.type": "Console",
  "appender.out.name": "out",
  "appender.out.layout.type": "PatternLayout",
  "appender.out.layout.pattern": "%m %ex{short.message}%n",
  "rootLogger.level": "error",
  "rootLogger.appenderRef.out.ref": "out",
};

type Settings = Readonly<Record<string, string | number>>;

export interface BrokersRequest {
  /** An empty folder. */
  dir: string;
  count: number;
  /** Gives the controller a process of its own, so that killing brokers cannot cost it its quorum. */
  isControllerApart?: boolean;
  /** Broker settings, which win over ours. */
  settings?: Settings;
  /** Gives a port that leads to a broker's own. Clients and other brokers then reach it there. */
  advertise?: (port: number) => Promise<number>;
  heartbeat?: () => void;
}

export interface Broker {
  /** From 1. */
  id: number;
  host: string;
  port: number;
  /** Where it listens, which is `port` unless another is advertised. */
  ownPort: number;
  /** Holds a folder for each of its partitions. */
  logDir: string;
}

export class Brokers {
  readonly brokers: readonly Broker[];
  readonly #dir: string;
  readonly #heartbeat: () => void;
  /** By node id. A controller that stands apart is node 0. */
  readonly #running = new Map<number, ServerProcess>();

  private constructor(dir: string, brokers: Broker[], heartbeat: () => void) {
    this.#dir = dir;
    this.brokers = brokers;
    this.#heartbeat = heartbeat;
  }

  /** Resolves once every broker knows of all the others. After a failure, none is running. */
  static async start(request: BrokersRequest): Promise<Brokers> {
    const { count, isControllerApart = false, settings = {}, heartbeat = () => {} } = request;
    const dir = resolve(request.dir);
    const ports = await freePorts(2 * count);
    const ownPorts = ports.splice(count);
    const advertised = request.advertise
      ? await Promise.all(ownPorts.map(request.advertise))
      : ownPorts;
    const brokers = advertised.map((port, index) => {
      const id = index + 1;
      return {
        id,
        host: HOST,
        port,
        ownPort: ownPorts[index]!,
        logDir: join(dir, nodeName(id), "logs"),
      };
    });
    const voterIds = isControllerApart ? [0] : brokers.slice(0, 3).map(({ id }) => id);
    const voters = new Map(voterIds.map((id, index) => [id, ports[index]!]));
    const ids = [...new Set([...voterIds, ...brokers.map(({ id }) => id)])];
    for (const id of ids) {
      const text = propertiesText({ ...nodeSettings(dir, id, brokers, voters), ...settings });
      writeFileSync(join(dir, `${nodeName(id)}.properties`), text);
    }
    writeFileSync(join(dir, LOGGING_FILE), propertiesText(LOGGING));

    const cluster = new Brokers(dir, brokers, heartbeat);
    try {
      const clusterId = randomBytes(16).toString("base64url");
      for (const id of ids) await cluster.#format(id, clusterId);
      for (const id of ids) await cluster.#launch(id);
      await Promise.all(brokers.map(({ id }) => cluster.#untilServing(id)));
    } catch (error) {
      await cluster.stop();
      throw error;
    }
    return cluster;
  }

  get pids(): number[] {
    return [...this.#running.values()].map(({ pid }) => pid);
  }

  /** SIGKILL. What it has written stays in the page cache, so this is a crash and not a power cut. */
  async kill(id: number): Promise<void> {
    const running = this.#running.get(id);
    this.#running.delete(id);
    await running?.kill();
  }

  /** Starts a killed broker on its own folder and port, and resolves once it serves. */
  async restart(id: number): Promise<void> {
    await this.kill(id);
    await this.#launch(id);
    await this.#untilServing(id);
  }

  async stop(): Promise<void> {
    await Promise.all([...this.#running.keys()].map((id) => this.kill(id)));
  }

  async #format(id: number, clusterId: string): Promise<void> {
    const args = ["format", `--cluster-id=${clusterId}`, `--config=${nodeName(id)}.properties`];
    const tool = await this.#java("kafka-storage", [
      ...SHORT_RUN,
      "kafka.tools.StorageTool",
      ...args,
    ]);
    await tool.untilDone(this.#heartbeat);
  }

  async #launch(id: number): Promise<void> {
    const options = Object.entries(JVM_OPTIONS).flatMap(([variable, standard]) =>
      (process.env[variable] || standard).trim().split(/\s+/),
    );
    const args = [...options, "kafka.Kafka", `${nodeName(id)}.properties`];
    this.#running.set(id, await this.#java(nodeName(id), args));
  }

  #java(name: string, args: string[]): Promise<ServerProcess> {
    const dir = this.#dir;
    const command = kafkaCommand(dir, [`-Dlog4j2.configurationFile=${LOGGING_FILE}`, ...args]);
    return startProcess({ name, dir, ...command });
  }

  async #untilServing(id: number): Promise<void> {
    const { Cluster } = await import("./cluster.ts");
    const broker = this.brokers[id - 1]!;
    await this.#running.get(id)!.untilAnswers(async () => {
      const cluster = await Cluster.connect({ bootstrap: [broker], timeoutMs: ASK_TIMEOUT_MS });
      cluster.close();
      const known = cluster.brokers.map(({ port }) => port);
      const absent = this.brokers.find(
        (other) => this.#running.has(other.id) && !known.includes(other.port),
      );
      if (absent !== undefined) throw new Error(`broker ${absent.id} has not joined`);
    }, this.#heartbeat);
  }
}

/** Runs a class of Kafka's. A JVM that is killed leaves its temporary files, so they go in `dir`. */
export function kafkaCommand(dir: string, args: readonly string[]) {
  const common = ["-XX:-UsePerfData", `-Djava.io.tmpdir=${dir}`, "-cp", jarsOf(KAFKA_JARS)];
  return { program: findJava()!, args: [...common, ...args] };
}

/** Of the jars that are installed. */
export function kafkaVersion(): string | null {
  const names = readdirSync(jarFolder(KAFKA_JARS)).join("\n");
  return /^kafka-clients-(.+)\.jar$/m.exec(names)?.[1] ?? null;
}

function nodeName(id: number): string {
  return `kafka-${id}`;
}

/** `voters` gives the port of each controller, by its node id. */
function nodeSettings(
  dir: string,
  id: number,
  brokers: readonly Broker[],
  voters: ReadonlyMap<number, number>,
): Settings {
  const broker = brokers.find((each) => each.id === id);
  const roles = [
    ...(broker ? [{ role: "broker", listener: `PLAINTEXT://${HOST}:${broker.ownPort}` }] : []),
    ...(voters.has(id)
      ? [{ role: "controller", listener: `CONTROLLER://${HOST}:${voters.get(id)}` }]
      : []),
  ];
  return {
    "node.id": id,
    "process.roles": roles.map(({ role }) => role).join(),
    listeners: roles.map(({ listener }) => listener).join(),
    ...(broker && { "advertised.listeners": `PLAINTEXT://${HOST}:${broker.port}` }),
    "controller.listener.names": "CONTROLLER",
    "controller.quorum.voters": [...voters].map(([node, port]) => `${node}@${HOST}:${port}`).join(),
    "metadata.log.dir": join(dir, nodeName(id), "metadata"),
    "log.dirs": join(dir, nodeName(id), "logs"),
    "auto.create.topics.enable": "false",
    "offsets.topic.replication.factor": Math.min(3, brokers.length),
    // The default of 50 is for clusters with thousands of groups, and takes seconds to create.
    "offsets.topic.num.partitions": brokers.length,
  };
}

/** Java reads the file as Latin-1, and takes a backslash for an escape. */
export function propertiesText(settings: Settings): string {
  const escape = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return Object.entries(settings)
    .map(([name, value]) => `${name}=${String(value).replace(/[^ -[\]-~]/g, escape)}\n`)
    .join("");
}
