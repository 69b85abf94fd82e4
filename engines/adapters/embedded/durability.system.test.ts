import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { openEngine } from "../../open-engine.ts";
import { describePeers } from "./peers.fixture.ts";

const BUILT = new URL("../../../dist/engines/open-engine.js", import.meta.url);
const BATCH = 20;
const hasStrace = spawnSync("strace", ["-o", "/dev/null", "true"]).status === 0;

/** Node's arguments for a program that has a `partition`, and can `append()` and `say(line)`. */
function program(name: string, options: object, body: string) {
  const source = `
    import { writeSync } from "node:fs";
    import { openEngine } from ${JSON.stringify(BUILT)};
    const engine = await openEngine(${JSON.stringify(name)}, ${JSON.stringify(options)});
    const partition = await engine.partition("events", 0);
    const say = (line) => writeSync(1, line + "\\n");
    const record = (offset) => ({ timestamp: offset, value: new Uint8Array(200).fill(offset) });
    const append = () =>
      partition.append(Array.from({ length: ${BATCH} }, (_, row) => record(partition.endOffset + row)));
    ${body}`;
  return ["--input-type=module", "--eval", source];
}

/** Checks every record, and returns the partition's bounds. */
async function recover(name: string, dir: string) {
  const engine = await openEngine(name, { dir });
  try {
    const partition = await engine.partition("events", 0);
    const { startOffset, endOffset } = partition;
    const records = await partition.read(startOffset, { maxBytes: Infinity });
    const wrong = records.filter(({ timestamp, value }, place) => {
      const offset = startOffset + place;
      return timestamp !== offset || Buffer.compare(value, Buffer.alloc(200, offset)) !== 0;
    });
    expect(wrong).toEqual([]);
    expect(records).toHaveLength(endOffset - startOffset);
    expect(endOffset % BATCH, "a batch was torn").toBe(0);
    expect(await partition.offsetForTime(endOffset - 1)).toBe(endOffset - 1);
    return { startOffset, endOffset };
  } finally {
    await engine.close();
  }
}

describePeers((peer) => {
  test.for(["record", "batch"])(
    "a kill loses nothing acknowledged, with a key per %s",
    async (granularity) => {
      const dir = scratchFolder();
      const body = `for (let turn = 1; ; turn++) {
      await append();
      if (turn % 7 === 0) await partition.deleteBefore(partition.startOffset + 33);
      say(partition.startOffset + " " + partition.endOffset);
    }`;
      for (const turns of [10, 150]) {
        const args = program(peer.name, { ...peer.tinyOptions, granularity, dir }, body);
        const child = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "inherit"] });
        let said = "";
        child.stdout.on("data", (chunk) => {
          said += chunk;
          if (said.split("\n").length > turns) child.kill("SIGKILL");
        });
        expect(await once(child, "close")).toEqual([null, "SIGKILL"]);
        const [start, end] = said.trim().split("\n").at(-1).split(" ").map(Number);
        const { startOffset, endOffset } = await recover(peer.name, dir);
        expect([start, start + 33]).toContain(startOffset);
        expect([end, end + BATCH]).toContain(endOffset);
      }
    },
  );

  test("a write that the system refuses is IO, and loses nothing earlier", async () => {
    const dir = scratchFolder();
    const body = `
      process.on("SIGXFSZ", () => {});
      const codeOf = async (call) => { try { await call(); } catch (error) { return error.code; } };
      const first = await codeOf(async () => { for (;;) await append(); });
      say([partition.endOffset, first, await codeOf(append), await codeOf(() => engine.close())].join());`;
    const limited = ["-c", 'ulimit -f 1000 && exec "$@"', "sh", process.execPath];
    const { stdout } = spawnSync("sh", [...limited, ...program(peer.name, { dir }, body)]);
    const [end, ...codes] = String(stdout).trim().split(",");
    expect(codes).toEqual(["IO", "IO", "IO"]);
    expect((await recover(peer.name, dir)).endOffset).toBe(Number(end));
  });

  test.skipIf(!hasStrace)("an append syncs nothing, and a sync per batch is one call", () => {
    const options = peer.name === "lmdb" ? { noSync: true, writeMap: true } : {};
    const body = `
      await engine.sync();
      say("MARK");
      for (let turn = 0; turn < 20; turn++) await append();
      say("MARK");
      await engine.sync();
      say("MARK");
      for (let turn = 0; turn < 20; turn++) await append(), await engine.sync();
      say("MARK");
      await append();
      await engine.close();`;
    const [, appending, syncing, perBatch, closing] = syncsBetweenMarks(peer.name, body, options);
    expect(appending).toEqual([]);
    expect(syncing).toEqual([expect.stringMatching(/MS_SYNC|\.log>|-wal>/)]);
    expect(perBatch).toHaveLength(20);
    expect(closing[0]).toMatch(/MS_SYNC|\.log>|-wal>/);
  });

  test.runIf(hasStrace && peer.name === "lmdb")(
    "a meta page is written only once the pages that it points to are synced",
    () => {
      const body = `
        for (let turn = 0; turn < 5; turn++) say("MARK"), await append();
        say("MARK");
        await engine.sync();
        say("MARK");`;
      const steps = callsBetweenMarks(peer.name, body).map((calls) =>
        calls
          .filter((call) => call.includes("data.mdb>"))
          .map((call) =>
            /sync\(/.test(call) ? "sync" : /, \d{1,3}, \d+\) /.test(call) ? "meta" : "pages",
          )
          .join(" "),
      );
      const commit = expect.stringMatching(/^(pages )+sync meta$/);
      expect(steps.slice(1, -1)).toEqual([...Array(5).fill(commit), "sync"]);
    },
  );

  test.runIf(hasStrace && "syncCommits" in peer.options).for([true, false])(
    "with syncCommits and writeMap=%s, each append syncs, and a sync adds nothing",
    (writeMap) => {
      const body = `
          for (let turn = 0; turn < 5; turn++) say("MARK"), await append();
          say("MARK");
          await engine.sync();
          say("MARK");`;
      const parts = syncsBetweenMarks(peer.name, body, { syncCommits: true, writeMap });
      const hasSynced = parts.slice(1, -1).map((calls) => calls.length > 0);
      expect(hasSynced).toEqual([true, true, true, true, true, false]);
    },
  );

  test("a store whose files are overwritten is CORRUPT", async () => {
    const dir = scratchFolder();
    await (await openEngine(peer.name, { dir })).close();
    for (const name of readdirSync(dir).filter((file) =>
      /^(MANIFEST|log\.sqlite|data\.mdb)/.test(file),
    )) {
      writeFileSync(join(dir, name), Buffer.alloc(statSync(join(dir, name)).size, 1));
    }
    await expect(openEngine(peer.name, { dir })).rejects.toMatchObject({ code: "CORRUPT" });
  });
});

function syncsBetweenMarks(name: string, body: string, options: object) {
  return callsBetweenMarks(name, body, options).map((calls) =>
    calls.filter((call) => /^\w+sync\(/.test(call)),
  );
}

function callsBetweenMarks(name: string, body: string, options = {}) {
  const folder = scratchFolder();
  const output = join(folder, "trace");
  const args = program(name, { ...options, dir: join(folder, "store") }, body);
  const flags = [
    "-f",
    "-y",
    "-o",
    output,
    "-e",
    "trace=write,writev,pwrite64,pwritev,fsync,fdatasync,msync",
  ];
  expect(spawnSync("strace", [...flags, process.execPath, ...args]).status).toBe(0);
  return readFileSync(output, "utf8")
    .split("MARK")
    .map((part) => part.match(/\b(writev|pwrite64|pwritev|fsync|fdatasync|msync)\(.*/g) ?? []);
}
