// Debian's rabbitmq-server, on loopback and free ports, with all its files in a temporary folder.

import { execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

/** Not the wrappers in /usr/sbin, which switch to the system's user and folders. */
const SCRIPTS = process.env.RABBITMQ_SCRIPTS ?? "/usr/lib/rabbitmq/bin";
const START_DEADLINE_MS = 100_000;

/** Ports that nothing listens on. */
export async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

export async function startRabbitMq(parent = tmpdir()) {
  if (!existsSync(join(SCRIPTS, "rabbitmq-server"))) {
    throw new Error(
      `there is no rabbitmq-server in ${SCRIPTS}; install it, or set RABBITMQ_SCRIPTS`,
    );
  }
  const folder = mkdtempSync(join(parent, "loglab-rabbitmq-"));
  const [port, ...erlangPorts] = await freePorts(4);
  const password = `secret-${randomBytes(8).toString("hex")}`;
  const env = configure(folder, password, port, erlangPorts);
  // When its standard input closes, even because we were killed, the shell ends its own process group.
  const script = 'epmd & { "$0"; echo "the broker exited"; } & read _; kill -KILL 0';
  const shell = spawn("sh", ["-c", script, join(SCRIPTS, "rabbitmq-server")], {
    cwd: folder,
    env,
    detached: true,
  });
  const closed = once(shell, "close");
  const stop = async () => {
    shell.stdin.end();
    await closed;
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  };
  try {
    await untilStarted(shell);
  } catch (error) {
    await stop();
    throw error;
  }
  const url = `amqp://loglab:${password}@127.0.0.1:${port}`;
  return { url, password, port, stop, contents: () => contents(env) };
}

function configure(folder, password, port, [epmdPort, nodePort, toolPort]) {
  const settings = [
    `listeners.tcp.1 = 127.0.0.1:${port}`,
    "default_user = loglab",
    `default_pass = ${password}`,
    "log.console = true",
    "log.file = false",
  ];
  writeFileSync(join(folder, "rabbitmq.conf"), `${settings.join("\n")}\n`);
  writeFileSync(join(folder, "enabled_plugins"), "[].\n");
  return {
    PATH: process.env.PATH,
    LANG: "C.UTF-8",
    HOME: folder,
    ERL_EPMD_ADDRESS: "127.0.0.1",
    ERL_EPMD_PORT: `${epmdPort}`,
    // For every Erlang node that gets started: the broker, its helpers and rabbitmqctl.
    ERL_FLAGS: "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}",
    RABBITMQ_NODENAME: "loglab@localhost",
    RABBITMQ_DIST_PORT: `${nodePort}`,
    RABBITMQ_CTL_DIST_PORT_MIN: `${toolPort}`,
    RABBITMQ_CTL_DIST_PORT_MAX: `${toolPort}`,
    RABBITMQ_CONF_ENV_FILE: join(folder, "rabbitmq-env.conf"),
    RABBITMQ_CONFIG_FILE: join(folder, "rabbitmq.conf"),
    RABBITMQ_CONFIG_FILES: join(folder, "conf.d"),
    RABBITMQ_ADVANCED_CONFIG_FILE: join(folder, "advanced.config"),
    RABBITMQ_ENABLED_PLUGINS_FILE: join(folder, "enabled_plugins"),
    RABBITMQ_MNESIA_BASE: join(folder, "data"),
    RABBITMQ_LOG_BASE: join(folder, "log"),
  };
}

function untilStarted(shell) {
  let output = "";
  let timer;
  return new Promise((resolve, reject) => {
    const fail = () => reject(new Error(`RabbitMQ did not start:\n${output}`));
    timer = setTimeout(fail, START_DEADLINE_MS);
    for (const stream of [shell.stdout, shell.stderr]) {
      stream.setEncoding("utf8").on("data", (text) => {
        output = (output + text).slice(-8000);
        if (output.includes("Server startup complete")) resolve();
        else if (output.includes("the broker exited")) fail();
      });
    }
  }).finally(() => clearTimeout(timer));
}

/** The names of all queues and exchanges but the built-in ones. It takes a second or two. */
async function contents(env) {
  const names = `[N || {resource, _, _, N} <- rabbit_amqqueue:list_names() ++ rabbit_exchange:list_names()].`;
  const { stdout } = await promisify(execFile)(join(SCRIPTS, "rabbitmqctl"), ["eval", names], {
    env,
    cwd: env.HOME,
    timeout: START_DEADLINE_MS,
  });
  const all = Array.from(stdout.matchAll(/<<"(.*?)">>/g), ([, name]) => name);
  return all.filter((name) => !name.startsWith("amq."));
}
