// `mysql`: an InnoDB table of records, on MySQL or MariaDB. tables.ts has the layout.

import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  type Conditions,
  loopbackAddress,
  type PrivateServer,
  type ServerAddress,
  type ServerDefinition,
  type ServerDescription,
  type StartRequest,
} from "../definition.ts";
import { findProgram, freePorts, startProcess } from "../server-process.ts";
import { withSession } from "./session.ts";
import { connectTables, tableNames } from "./tables.ts";

const ASK_TIMEOUT_MS = 10_000;
const REDO_LOG_BYTES = 512 * 2 ** 20;
const AFTER_SYNC =
  "an acknowledgement follows a sync of the redo log (innodb_flush_log_at_trx_commit=1)";

const findServer = () => findProgram("mariadbd", "mysqld");

export const MYSQL: ServerDefinition = {
  name: "mysql",
  summary: "An InnoDB table keyed by partition and offset, with a time index, on MySQL or MariaDB",
  options: {
    connections: {
      kind: "count",
      help: "Connections that write; each partition keeps to one, so that its commits stay in order",
      default: 8,
      minimum: 1,
      maximum: 64,
    },
    pollMs: {
      kind: "milliseconds",
      help: "How long a consumer that found nothing waits before it asks again",
      default: 5,
      minimum: 1,
      maximum: 500,
    },
    bufferPoolBytes: {
      kind: "bytes",
      help: "InnoDB's cache, on a private server",
      default: 2 ** 30,
      minimum: 32 * 2 ** 20,
      maximum: 2 ** 40,
    },
  },
  privateOptions: ["bufferPoolBytes"],
  schemes: {
    mysql: { defaultPort: 3306, isTls: false },
    mysqls: { defaultPort: 3306, isTls: true },
  },
  client: "mysql2@3",
  warmUpMs: 0,

  missing: () =>
    findServer() === null
      ? { what: "mariadbd or mysqld", command: "sudo apt install mariadb-server" }
      : null,

  installedVersion,
  limits: () => ({}),

  terms: ({ sync, isPrivate, options }) => [
    ...(isPrivate
      ? [
          sync === "every-batch"
            ? AFTER_SYNC
            : "an acknowledgement follows a write to the redo log, which is synced once a second and on request (innodb_flush_log_at_trx_commit=2)",
          "it keeps no binary log, and table pages that are still in its buffer pool do not count as written",
        ]
      : []),
    "a batch is one prepared insert of a row for each record, and a partition commits one batch at a time",
    `consumers poll, and wait ${options.pollMs} ms when they find nothing`,
  ],

  start,
  describe,
  connect: connectTables,
  remove: (address, { prefix, timeoutMs }) =>
    withSession(address, timeoutMs, async (session) => {
      await session.query(`DROP TABLE IF EXISTS ${Object.values(tableNames(prefix)).join(", ")}`);
    }),
};

function installedVersion(): string | null {
  const program = findServer();
  if (program === null) return null;
  return productOf(
    execFileSync(program, ["--no-defaults", "--version"], { encoding: "utf8" })
      .split(" Ver ")
      .at(-1)!,
  );
}

/** From such as `10.11.6-MariaDB-0+deb12u1`. */
function productOf(version: string): string {
  return `${version.includes("MariaDB") ? "MariaDB" : "MySQL"} ${/[\d.]+/.exec(version)?.[0]}`;
}

async function start({ dir, sync, options, heartbeat }: StartRequest): Promise<PrivateServer> {
  const [port] = await freePorts(1);
  const password = randomBytes(16).toString("hex");
  const address = loopbackAddress(port!, { username: "loglab", password, path: "loglab" });
  const isMariaDb = installedVersion()!.startsWith("MariaDB");
  const program = findServer()!;
  const dataDir = join(dir, "data");
  // It refuses to run as root unless it is told to.
  const common = [
    "--no-defaults",
    `--datadir=${dataDir}`,
    ...(process.getuid?.() === 0 ? ["--user=root"] : []),
  ];

  const installer = isMariaDb
    ? {
        program: findProgram("mariadb-install-db") ?? "mysql_install_db",
        // The script splits a path at its spaces, so it gets one from its own folder.
        args: [...common.with(1, "--datadir=./data"), "--skip-test-db", "--skip-name-resolve"],
      }
    : { program, args: [...common, "--initialize-insecure"] };
  await (await startProcess({ name: "mysql-install", dir, ...installer })).untilDone(heartbeat);

  const statements = [
    "CREATE DATABASE loglab;",
    `CREATE USER loglab@'127.0.0.1' IDENTIFIED BY '${password}';`,
    "GRANT ALL ON *.* TO loglab@'127.0.0.1';",
    `ALTER USER root@localhost IDENTIFIED BY '${password}';`,
  ];
  writeFileSync(join(dir, "init.sql"), `${statements.join("\n")}\n`, { mode: 0o600 });
  const args = [
    ...common,
    `--init-file=${join(dir, "init.sql")}`,
    "--bind-address=127.0.0.1",
    `--port=${port}`,
    // Within the data folder. A whole path could be too long for a socket.
    "--socket=mysql.sock",
    "--skip-name-resolve",
    "--skip-log-bin",
    "--max-connections=10000",
    "--max-allowed-packet=1G",
    `--innodb-buffer-pool-size=${options.bufferPoolBytes}`,
    `--innodb-flush-log-at-trx-commit=${sync === "every-batch" ? 1 : 2}`,
    ...(isMariaDb
      ? [`--innodb-log-file-size=${REDO_LOG_BYTES}`]
      : [`--innodb-redo-log-capacity=${REDO_LOG_BYTES}`, "--mysqlx=OFF"]),
  ];
  const server = await startProcess({ name: "mysql", program, args, dir });
  const ask = () => withSession(address, ASK_TIMEOUT_MS, (session) => session.query("SELECT 1"));
  await server.untilAnswers(ask, heartbeat);
  return { address, pids: [server.pid], dataDirs: [dataDir], stop: () => server.kill() };
}

async function describe(address: ServerAddress, { sync }: Conditions): Promise<ServerDescription> {
  const [row] = await withSession(address, ASK_TIMEOUT_MS, (session) =>
    session.query<[string, number, number, number]>(
      "SELECT VERSION(), @@innodb_flush_log_at_trx_commit, @@log_bin, @@sync_binlog",
    ),
  );
  const [version, flushSetting, hasBinaryLog, syncBinaryLog] = row!;
  const binaryLog = hasBinaryLog
    ? [`it also writes a binary log (sync_binlog=${syncBinaryLog})`]
    : [];
  if (flushSetting === 1) return { version: productOf(version), terms: [AFTER_SYNC, ...binaryLog] };
  const doubt = `the server has innodb_flush_log_at_trx_commit=${flushSetting}`;
  return {
    version: productOf(version),
    terms: [`an acknowledgement does not promise a sync, since ${doubt}`, ...binaryLog],
    limits: {
      sync: "a sync on request would take a change to the server's settings",
      ...(sync !== "never" && { workload: `the workload asks for syncs, but ${doubt}` }),
    },
  };
}
