// `redis`: Redis Streams with the append-only file, on Redis or Valkey. streams.ts has the layout.

import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  loopbackAddress,
  type PrivateServer,
  type ServerAddress,
  type ServerDefinition,
  type ServerDescription,
  type StartRequest,
  type SyncNeed,
} from "../definition.ts";
import { findProgram, freePorts, startProcess } from "../server-process.ts";
import { withConnection } from "./connection.ts";
import { connectStreams, streamKey, timeIndexKey } from "./streams.ts";

const ASK_TIMEOUT_MS = 10_000;
const NO_SYNC = "Redis has no command that makes it sync";
const AFTER_SYNC = "an acknowledgement follows a sync of the append-only file (appendfsync always)";

const findServer = () => findProgram("redis-server", "valkey-server");

export const REDIS: ServerDefinition = {
  name: "redis",
  summary: "Redis Streams with the append-only file, on Redis or Valkey",
  options: {},
  schemes: {
    redis: { defaultPort: 6379, isTls: false },
    rediss: { defaultPort: 6379, isTls: true },
  },
  client: "ioredis@6",
  warmUpMs: 0,

  missing: () =>
    findServer() === null
      ? { what: "redis-server or valkey-server", command: "sudo apt install redis-server" }
      : null,

  installedVersion() {
    const program = findServer();
    if (program === null) return null;
    const banner = execFileSync(program, ["--version"], { encoding: "utf8" });
    return `${/valkey/i.test(banner + program) ? "Valkey" : "Redis"} ${/v=(\S+)/.exec(banner)?.[1]}`;
  },

  limits: ({ sync, isPrivate }) => (isPrivate && sync === "never" ? { sync: NO_SYNC } : {}),

  terms: ({ sync, isPrivate }) => [
    ...(isPrivate ? [acknowledgementUnder(sync)] : []),
    "it holds every record in memory, and reads never touch the disk",
    "a batch is one pipelined transaction, with an XADD for each record; a sorted set serves as a sparse time index",
  ],

  start,
  describe: (address, { sync }) => describe(address, sync),
  connect: connectStreams,

  remove: (address, { prefix, topics, partitions, timeoutMs }) =>
    withConnection(address, timeoutMs, async (redis) => {
      // By name, since a search would walk all of the user's keys.
      for (const topic of topics) {
        const keys = Array.from({ length: partitions }, (_, index) =>
          streamKey(prefix, { topic, index }),
        );
        await redis.unlink(...keys, ...keys.map(timeIndexKey));
      }
    }),
};

function acknowledgementUnder(sync: SyncNeed): string {
  if (sync === "never") {
    return "an acknowledgement follows a write to the append-only file, which is synced once a second (appendfsync everysec)";
  }
  return sync === "every-batch"
    ? AFTER_SYNC
    : `${AFTER_SYNC}, which is more often than the workload asks`;
}

async function start({ dir, sync, heartbeat }: StartRequest): Promise<PrivateServer> {
  const [port] = await freePorts(1);
  const address = loopbackAddress(port!, { password: randomBytes(16).toString("hex") });
  const settings = [
    "bind 127.0.0.1",
    `port ${port}`,
    `requirepass ${address.password}`,
    "dir data",
    "appendonly yes",
    `appendfsync ${sync === "never" ? "everysec" : "always"}`,
    // Snapshots would write everything a second time.
    'save ""',
  ];
  mkdirSync(join(dir, "data"));
  const file = join(dir, "redis.conf");
  writeFileSync(file, `${settings.join("\n")}\n`, { mode: 0o600 });
  const server = await startProcess({ name: "redis", program: findServer()!, args: [file], dir });
  const ping = () => withConnection(address, ASK_TIMEOUT_MS, (redis) => redis.ping());
  await server.untilAnswers(ping, heartbeat);
  return { address, pids: [server.pid], dataDirs: [join(dir, "data")], stop: () => server.kill() };
}

function describe(address: ServerAddress, sync: SyncNeed): Promise<ServerDescription> {
  return withConnection(address, ASK_TIMEOUT_MS, async (redis) => {
    await redis.ping();
    // Hosted servers often forbid these two.
    const info = await redis.info("server").catch(() => "");
    const pairs = (await redis.config("GET", "*append*").catch(() => [])) as string[];
    const setting = (name: string) =>
      pairs.includes(name) ? pairs[pairs.indexOf(name) + 1] : null;
    const versionOf = (product: string) => {
      const number = new RegExp(`^${product}_version:(\\S+)`, "im").exec(info)?.[1];
      return number === undefined ? null : `${product} ${number}`;
    };
    const version = versionOf("Valkey") ?? versionOf("Redis");

    const doubt = whyNotSynced(setting);
    if (doubt === null) return { version, terms: [AFTER_SYNC] };
    const workload = `the workload asks for syncs, but ${doubt}`;
    return {
      version,
      terms: [`an acknowledgement does not promise a sync, since ${doubt}`],
      limits: { sync: NO_SYNC, ...(sync !== "never" && { workload }) },
    };
  });
}

function whyNotSynced(setting: (name: string) => string | null | undefined): string | null {
  const wanted = { appendonly: "yes", appendfsync: "always", "no-appendfsync-on-rewrite": "no" };
  for (const [name, value] of Object.entries(wanted)) {
    if (setting(name) === null) return "the server does not show its settings";
    if (setting(name) !== value) return `the server has ${name} ${setting(name)}`;
  }
  return null;
}
