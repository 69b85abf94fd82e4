// A private RabbitMQ, with all its files in one folder. It has three ports, all on loopback: AMQP,
// Erlang's distribution, and epmd, the name server that Erlang would otherwise leave behind as a daemon.

import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import {
  loopbackAddress,
  type Missing,
  type PrivateServer,
  type StartRequest,
} from "../definition.ts";
import { findProgram, freePorts, type ServerProcess, startProcess } from "../server-process.ts";
import { Connection } from "./client.ts";

/** The wrappers that Linux packages put on the PATH switch to the system's user and folders. */
const PACKAGED_SCRIPTS = "/usr/lib/rabbitmq/bin";
const USER = "loglab";
const ANSWER_MS = 5000;

export function findServerScript(): string | null {
  const { RABBITMQ_SCRIPTS } = process.env;
  const script = join(RABBITMQ_SCRIPTS ?? PACKAGED_SCRIPTS, "rabbitmq-server");
  if (existsSync(script)) return script;
  return RABBITMQ_SCRIPTS === undefined ? findProgram("rabbitmq-server") : null;
}

export function missing(): Missing | null {
  const { RABBITMQ_SCRIPTS } = process.env;
  if (findServerScript() === null && RABBITMQ_SCRIPTS !== undefined) {
    const what = `rabbitmq-server in ${RABBITMQ_SCRIPTS}, where RABBITMQ_SCRIPTS points`;
    return { what, command: "unset RABBITMQ_SCRIPTS" };
  }
  if (findServerScript() !== null && findProgram("epmd") !== null) return null;
  return { what: "rabbitmq-server and Erlang's epmd", command: "sudo apt install rabbitmq-server" };
}

/** From the name of the broker's own folder of code, since its tools take seconds to start. */
export function installedVersion(): string | null {
  const script = findServerScript();
  const plugins = script && join(dirname(realpathSync(script)), "..", "plugins");
  if (plugins === null || !existsSync(plugins)) return null;
  const own = readdirSync(plugins).find((name) => /^rabbit-\d/.test(name));
  return own?.replace(/^rabbit-|\.ez$/g, "") ?? null;
}

export interface PrivateRabbitMq extends PrivateServer {
  /** With this, RabbitMQ's own tools reach it. */
  env: NodeJS.ProcessEnv;
}

export async function start({ dir, heartbeat }: StartRequest): Promise<PrivateRabbitMq> {
  const [port, ...erlangPorts] = await freePorts(4);
  const password = `secret-${randomBytes(16).toString("hex")}`;
  const address = loopbackAddress(port!, { username: USER, password });
  const env = configure(dir, port!, password, erlangPorts);
  const started: ServerProcess[] = [];
  const stop = async () => {
    await Promise.all(started.map((each) => each.kill()));
  };
  try {
    started.push(
      await startProcess({ name: "epmd", program: findProgram("epmd")!, args: [], dir, env }),
    );
    const program = findServerScript()!;
    const broker = await startProcess({ name: "rabbitmq", program, args: [], dir, env });
    started.push(broker);
    await broker.untilAnswers(
      async () => (await Connection.open(address, ANSWER_MS)).close(),
      heartbeat,
    );
  } catch (error) {
    await stop();
    throw error;
  }
  return { address, pids: started.map(({ pid }) => pid), dataDirs: [join(dir, "data")], stop, env };
}

function configure(
  dir: string,
  port: number,
  password: string,
  [epmdPort, nodePort, toolPort]: number[],
): NodeJS.ProcessEnv {
  const settings = [
    `listeners.tcp.1 = 127.0.0.1:${port}`,
    `default_user = ${USER}`,
    `default_pass = ${password}`,
    "log.console = true",
    // Or its line for each connection would count among the bytes that it writes.
    "log.console.level = warning",
    "log.file = false",
  ];
  writeFileSync(join(dir, "rabbitmq.conf"), `${settings.join("\n")}\n`, { mode: 0o600 });
  writeFileSync(join(dir, "enabled_plugins"), "[].\n");
  return {
    PATH: process.env.PATH,
    LANG: "C.UTF-8",
    HOME: dir,
    ERL_EPMD_ADDRESS: "127.0.0.1",
    ERL_EPMD_PORT: `${epmdPort}`,
    // For every Erlang node that gets started: the broker, its helpers and its tools.
    ERL_FLAGS: "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}",
    RABBITMQ_NODENAME: "loglab@localhost",
    RABBITMQ_DIST_PORT: `${nodePort}`,
    RABBITMQ_CTL_DIST_PORT_MIN: `${toolPort}`,
    RABBITMQ_CTL_DIST_PORT_MAX: `${toolPort}`,
    RABBITMQ_CONF_ENV_FILE: join(dir, "rabbitmq-env.conf"),
    RABBITMQ_CONFIG_FILE: join(dir, "rabbitmq.conf"),
    RABBITMQ_CONFIG_FILES: join(dir, "conf.d"),
    RABBITMQ_ADVANCED_CONFIG_FILE: join(dir, "advanced.config"),
    RABBITMQ_ENABLED_PLUGINS_FILE: join(dir, "enabled_plugins"),
    RABBITMQ_MNESIA_BASE: join(dir, "data"),
    RABBITMQ_LOG_BASE: join(dir, "log"),
  };
}
