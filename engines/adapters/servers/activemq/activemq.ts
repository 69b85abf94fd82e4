// ActiveMQ Classic as an engine: a queue on KahaDB for each partition and group.

import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  type Conditions,
  loopbackAddress,
  type PrivateServer,
  type ServerDefinition,
  type StartRequest,
} from "../definition.ts";
import { fetchJars, findJava, type JarSet, jarsOf, missingJars } from "../jars.ts";
import { forgetOffsets, PREFETCH, QUEUE_LIMITS, QueueEngine, stemOf } from "../queue-engine.ts";
import { freePorts, startProcess } from "../server-process.ts";
import { Connection, openClient, removeAll } from "./client.ts";

const ACTIVEMQ_VERSION = "6.3.3";
const ANSWER_MS = 10_000;
const USER = "loglab";
/** What ActiveMQ's own start script gives it. */
const HEAP = ["-Xms64M", "-Xmx1G"];

const JARS: JarSet = {
  name: "activemq",
  coordinates: ["activemq-broker", "activemq-kahadb-store"].map(
    (artifact) => `org.apache.activemq:${artifact}:${ACTIVEMQ_VERSION}`,
  ),
};

const missing = () => missingJars("activemq", JARS);

export const ACTIVEMQ: ServerDefinition = {
  name: "activemq",
  summary: "ActiveMQ Classic on KahaDB, with persistent messages",
  options: { prefetch: PREFETCH },
  schemes: {
    activemq: { defaultPort: 61616, isTls: false },
    activemqs: { defaultPort: 61617, isTls: true },
  },
  client: null,
  stemOf,
  warmUpMs: 5000,
  missing,
  setUp: () => fetchJars(JARS),
  installedVersion: () => (missing() === null ? ACTIVEMQ_VERSION : null),
  start,

  limits({ isPrivate, sync }) {
    if (!isPrivate)
      return { ...QUEUE_LIMITS, sync: "a client cannot tell whether ActiveMQ has synced" };
    if (sync !== "never") return QUEUE_LIMITS;
    return { ...QUEUE_LIMITS, sync: "ActiveMQ syncs once a second here, and cannot be asked to" };
  },

  terms: (conditions) => [
    commitTerm(conditions),
    "each record is a persistent message in a queue for each group, and a batch is one transaction",
    "consumers' acknowledgements wait for no sync",
  ],

  async describe(address) {
    const connection = await Connection.open(address, ANSWER_MS);
    await connection.close();
    return { version: connection.release, terms: [] };
  },

  async connect(address, request) {
    return new QueueEngine(await openClient(address, request), address, request);
  },

  async remove(address, request) {
    forgetOffsets(address, request);
    await removeAll(address, request);
  },
};

function commitTerm({ isPrivate, sync }: Conditions): string {
  if (!isPrivate) {
    return "by default a commit waits for a sync, whatever the workload asks, but this server's store and its journalDiskSyncStrategy cannot be read by a client";
  }
  return sync === "never"
    ? "a commit waits for no sync, unlike ActiveMQ's default: the journal is synced once a second (journalDiskSyncStrategy=periodic)"
    : "every commit waits for a sync of the journal, as it does by default (journalDiskSyncStrategy=always)";
}

async function start({ dir, sync, heartbeat }: StartRequest): Promise<PrivateServer> {
  const [port] = await freePorts(1);
  const password = `secret-${randomBytes(16).toString("hex")}`;
  const address = loopbackAddress(port!, { username: USER, password });
  const source = brokerSource(port!, password, sync === "never" ? "periodic" : "always");
  writeFileSync(join(dir, "PrivateBroker.java"), source, { mode: 0o600 });
  // Without the last, a JVM that is killed leaves a file in /tmp.
  const flags = [...HEAP, "-XX:-UsePerfData"];
  const args = [...flags, "-cp", jarsOf(JARS), "PrivateBroker.java"];
  const broker = await startProcess({ name: "activemq", program: findJava()!, args, dir });
  await broker.untilAnswers(
    async () => (await Connection.open(address, ANSWER_MS)).close(),
    heartbeat,
  );
  return { address, pids: [broker.pid], dataDirs: [join(dir, "data")], stop: () => broker.kill() };
}

/** What activemq.xml would say. To read that file, ActiveMQ needs all of Spring. */
function brokerSource(port: number, password: string, syncStrategy: string): string {
  return `import java.io.File;
import java.util.HashMap;
import java.util.Map;
import org.apache.activemq.broker.BrokerPlugin;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.security.SimpleAuthenticationPlugin;
import org.apache.activemq.store.kahadb.KahaDBPersistenceAdapter;

public class PrivateBroker {
  public static void main(String[] args) throws Exception {
    var store = new KahaDBPersistenceAdapter();
    store.setDirectory(new File("data/kahadb"));
    store.setJournalDiskSyncStrategy("${syncStrategy}");

    var login = new SimpleAuthenticationPlugin();
    // A client may give no user name, and Map.of cannot be asked for null.
    login.setUserPasswords(new HashMap<>(Map.of("${USER}", "${password}")));
    login.setUserGroups(Map.of());

    var broker = new BrokerService();
    broker.setDataDirectory("data");
    broker.setPersistenceAdapter(store);
    broker.setPlugins(new BrokerPlugin[] {login});
    broker.setUseJmx(false);
    broker.setAdvisorySupport(false);
    broker.getSystemUsage().getMemoryUsage().setPercentOfJvmHeap(70);
    broker.addConnector("tcp://127.0.0.1:${port}");
    broker.start();
    broker.waitUntilStopped();
  }
}
`;
}
