// What every server must pass. A system's test file calls `describeServer`, and may add tests of its own.

import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { loglab, PROGRAM } from "../../../harness/cli/cli.fixture.ts";
import { resolveOptions } from "../../options.ts";
import { treeOf } from "../plug-ins/process-tree.ts";
import { missingClient } from "./definition.ts";
import { freePorts } from "./server-process.ts";

const APPENDS = 20;
export const PATIENTLY = { timeout: 60_000, interval: 50 };

/** Every kind of phase, with keys and with timestamps out of order. */
const WORKLOAD = {
  name: "short",
  partitions: 2,
  valueBytes: 100,
  keys: { count: 50 },
  timestamps: { disorder: "20%" },
  batch: 20,
  phases: [
    { name: "append", produce: { records: 1000 }, sync: "batch" },
    { name: "scan", consume: { from: "start" } },
    { name: "offset-lookup", lookup: { by: "offset", count: 30 } },
    { name: "time-lookup", lookup: { by: "time", count: 30 } },
    { name: "retention", retention: { keep: "50%", steps: 2 } },
  ],
};

/**
 * One private server serves all tests but the one by name, and stands in for a user's.
 *
 * - `namesIn(address)` lists all the topics, keys, tables or queues that a server has.
 * - `unsupported` names the phases above that the system cannot run.
 * - `options` are for the shared server, and `settings` follow the name in `--engine`, as ":heapBytes=256MiB".
 * - `more(shared)` defines further tests. Within them, `shared` has `server`, `url`, `dir` and `request()`.
 */
export function describeServer(
  definition,
  { namesIn, unsupported = [], options = {}, settings = "", more },
) {
  const missing = missingClient(definition) ?? definition.missing();
  const isSkipped = missing !== null && process.env.LOGLAB_PEERS !== "required";
  const note = isSkipped ? ` (needs: ${missing.command})` : "";

  describe.skipIf(isSkipped)(`${definition.name}${note}`, () => {
    const resolved = resolveOptions(definition.name, definition.options, options);
    const conditions = { options: resolved, sync: "every-batch", isPrivate: true };
    let requests = 0;
    const shared = {
      request: (changes = {}) => ({
        ...conditions,
        prefix: `test${requests++}_`,
        topics: ["topic0"],
        partitions: 1,
        groups: [],
        largestBatch: { records: 100, bytes: 10_000 },
        timeoutMs: 20_000,
        ...changes,
      }),
    };

    beforeAll(async () => {
      shared.dir = fs.mkdtempSync(join(tmpdir(), "loglab-server-"));
      fs.writeFileSync(join(shared.dir, "short.json"), JSON.stringify(WORKLOAD));
      const dir = fs.mkdtempSync(join(shared.dir, "shared-"));
      shared.server = await definition.start({ ...conditions, dir, heartbeat() {} });
      shared.url = urlOf(definition, shared.server.address);
    });

    afterAll(async () => {
      await shared.server?.stop();
      fs.rmSync(shared.dir, { recursive: true, force: true });
    });

    async function runShort(engine, out) {
      const words = ["run", "short.json", "--engine", engine, "--repeat", "1", "--out", out];
      const result = await loglab(shared.dir, words);
      expect(result).toEqual({ ...result, code: 0 });
      const run = JSON.parse(fs.readFileSync(join(shared.dir, out, "run.json"), "utf8"));
      const names = WORKLOAD.phases
        .map(({ name }) => name)
        .filter((name) => !unsupported.includes(name));
      expect(run.trials[0].phases.map(({ name }) => name)).toEqual(names);
      for (const name of unsupported)
        expect(result.stdout).toContain(`${String(name)}: unsupported`);
      const metrics = run.trials[0].phases[0].measurements.map(({ metric }) => metric);
      return { ...result, run, metrics };
    }

    test("runs a checked workload by name, meters the server, and leaves nothing of it", async () => {
      const { run, metrics } = await runShort(definition.name + settings, "by-name");
      expect(run.engines[0].version).toMatch(/\d+\.\d+/);
      expect(run.engines[0].terms.join()).toMatch(/acknowledg/);
      const meters = [
        "client_cpu_time",
        "server_cpu_time",
        "server_memory",
        "server_bytes_written",
      ];
      expect(metrics).toEqual(expect.arrayContaining(meters));
      expect(processesIn(join(shared.dir, "by-name"))).toEqual([]);
      expect(fs.readdirSync(join(shared.dir, "by-name")).join()).not.toContain("loglab-data");
    });

    test("runs it by URL, removes only what it made, and keeps no password", async () => {
      const { address } = shared.server;
      const theirs = await definition.connect(address, shared.request({ groups: ["theirs/0"] }));
      await (await theirs.partition("topic0", 0)).append([
        { timestamp: 1, value: Buffer.from("theirs") },
      ]);
      await theirs.close();
      const before = (await namesIn(address)).toSorted();
      expect(before).not.toEqual([]);

      const { stdout, stderr, metrics } = await runShort(shared.url, "by-url");
      expect(metrics).toContain("client_cpu_time");
      expect(metrics).not.toContain("server_cpu_time");
      await vi.waitFor(
        async () => expect((await namesIn(address)).toSorted()).toEqual(before),
        PATIENTLY,
      );
      if (address.password === "") return;
      expect(stdout + stderr + textIn(join(shared.dir, "by-url"))).not.toContain(address.password);
    });

    test("says so if nothing listens at a URL", async () => {
      const [port] = await freePorts(1);
      const url = urlOf(definition, { ...shared.server.address, port });
      const { code, stderr } = await loglab(shared.dir, ["run", "short.json", "--engine", url]);
      expect(code).toBe(2);
      expect(stderr).toMatch(/cannot use the server: .*(ECONNREFUSED|connect)/i);
    });

    test("acknowledges an append only after a sync, as strace sees", async () => {
      const engine = await definition.connect(
        shared.server.address,
        shared.request({ groups: ["group/0"] }),
      );
      const partition = await engine.partition("topic0", 0);
      const append = () => partition.append([{ timestamp: 1, value: Buffer.alloc(100) }]);
      expect(await countSynced(shared.server, shared.dir, append)).toBe(APPENDS);
      await engine.close();
    });

    more?.(shared);
  });
}

/** Makes a call several times. Counts those within which the server both began and ended a sync. */
export async function countSynced({ pids }, dir, call) {
  const file = join(fs.mkdtempSync(join(dir, "strace-")), "trace");
  const traced = pids.flatMap(treeOf);
  const flags = ["-ff", "-ttt", "-T", "-e", "trace=fsync,fdatasync", "-o", file];
  const strace = spawn("strace", [...flags, ...traced.flatMap((pid) => ["-p", String(pid)])]);
  const ended = once(strace, "close");
  let said = "";
  strace.stderr.on("data", (text) => (said += text));
  const spans = [];
  try {
    await vi.waitFor(
      () => traced.forEach((pid) => expect(said).toContain(`Process ${pid} attached`)),
      PATIENTLY,
    );
    for (let made = 0; made < APPENDS; made++) {
      const fromMs = Date.now();
      await call();
      // The clock rounds down. The pause keeps one call's sync out of the next one's span.
      spans.push({ fromMs, toMs: Date.now() + 1 });
      await sleep(3);
    }
  } finally {
    strace.kill("SIGINT");
    await ended;
  }
  const lines = textIn(join(file, "..")).matchAll(/^([\d.]+) f\w*sync\(.* = 0 <([\d.]+)>/gm);
  const syncs = Array.from(lines, ([, at, took]) => ({
    fromMs: at * 1000,
    toMs: at * 1000 + took * 1000,
  }));
  const holdsSync = (span) =>
    syncs.some(({ fromMs, toMs }) => fromMs >= span.fromMs && toMs <= span.toMs);
  return spans.filter(holdsSync).length;
}

export function urlOf({ schemes }, { host, port, tls, username, password, path }) {
  const [scheme] = Object.entries(schemes).find(([, { isTls }]) => isTls === (tls !== null));
  const login =
    username || password ? `${encodeURIComponent(username)}:${encodeURIComponent(password)}@` : "";
  return `${scheme}://${login}${host}:${port}/${encodeURIComponent(path)}`;
}

/** The content of every file under a folder. */
export function textIn(dir) {
  const entries = fs.readdirSync(dir, { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile());
  return files
    .map(({ parentPath, name }) => fs.readFileSync(join(parentPath, name), "latin1"))
    .join("\n");
}

/** The processes that work in a folder or below it, even one that has been removed. */
export function processesIn(dir) {
  return fs.readdirSync("/proc").filter((pid) => {
    try {
      return /^\d+$/.test(pid) && fs.readlinkSync(`/proc/${pid}/cwd`).startsWith(`${dir}/`);
    } catch {
      return false;
    }
  });
}

/** Starts loglab, for a test that interferes with it. */
export function startLoglab(cwd, words) {
  const child = spawn(process.execPath, [PROGRAM, ...words], { cwd });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
  return { child, ended: once(child, "close").then(([code]) => ({ code, output })) };
}
