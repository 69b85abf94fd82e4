import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { describePeers } from "./peers.fixture.ts";

const BUILT = new URL("../../../dist/engines/open-engine.js", import.meta.url);

/** Runs a command in a small file system that only it can see, and that goes with it. */
function onSmallDisk(folder: string, ...command: string[]) {
  const script = 'mount -t tmpfs -o size=8m tmpfs "$0" && cd "$0" && exec "$@"';
  return spawnSync("unshare", ["-rm", "sh", "-c", script, folder, ...command], {
    encoding: "utf8",
  });
}

const canMount = onSmallDisk("/mnt", "true").status === 0;

/** Returns what `body` returns. It can `open()`, `append(partition)` and `leaveFree(bytes)`. */
function run(name: string, body: string) {
  const source = `
    import * as fs from "node:fs";
    import { openEngine } from ${JSON.stringify(BUILT)};
    const open = () => openEngine(${JSON.stringify(name)}, { dir: "store" });
    const record = (offset) => ({ timestamp: offset, value: new Uint8Array(1000).fill(offset) });
    const append = (partition) =>
      partition.append(Array.from({ length: 20 }, (_, row) => record(partition.endOffset + row)));
    const leaveFree = (bytes) => {
      fs.rmSync("ballast", { force: true });
      const { bavail, bsize } = fs.statfsSync(".");
      fs.writeFileSync("ballast", Buffer.alloc(Math.max(0, bavail * bsize - bytes)));
    };
    const failureOf = async (call) => {
      try { await call(); return null; } catch ({ code, message }) { return { code, message }; }
    };
    console.log(JSON.stringify(await (async () => { ${body} })()));`;
  const node = [process.execPath, "--input-type=module", "--eval", source];
  const { status, signal, stdout, stderr } = onSmallDisk(scratchFolder(), ...node);
  expect({ status, signal, stderr }).toMatchObject({ status: 0, signal: null });
  return JSON.parse(stdout);
}

describePeers((peer) => {
  test.skipIf(!canMount)("a full disk is IO, and the store opens whole once there is room", () => {
    const found = run(
      peer.name,
      `let engine = await open();
      let partition = await engine.partition("events", 0);
      leaveFree(2 ** 21);
      const filling = await failureOf(async () => {
        for (;;) await append(partition), await engine.sync();
      });
      const synced = partition.endOffset;
      await failureOf(() => engine.close());
      leaveFree(0);
      const whileFull = await failureOf(async () => (await open()).close());
      leaveFree(2 ** 22);
      engine = await open();
      partition = await engine.partition("events", 0);
      const records = await partition.read(0, { maxBytes: Infinity });
      const intact = records.filter(({ value }, at) => Buffer.compare(value, record(at).value) === 0);
      await partition.deleteBefore(synced / 2);
      await append(partition);
      await engine.close();
      return { filling, whileFull, synced, intact: intact.length };`,
    );
    expect(found.filling).toEqual({ code: "IO", message: expect.stringMatching(/full|No space/) });
    expect(found.synced).toBeGreaterThan(0);
    expect(found.intact).toBe(found.synced);
    // An LSM tree opens by writing its log out as a table.
    const refusal = { code: "IO", message: expect.stringMatching(/needs about \d MiB free/) };
    expect(found.whileFull).toEqual(["rocksdb", "leveldb"].includes(peer.name) ? refusal : null);
  });

  test.skipIf(!canMount)("a disk that fills while a store is made leaves one that opens", () => {
    const outcomes = run(
      peer.name,
      `const outcomes = new Set();
      const use = async () => {
        const engine = await open();
        try { await append(await engine.partition("events", 0)); } finally { await engine.close(); }
      };
      for (const pages of [...Array(24).keys(), 1024]) {
        fs.rmSync("store", { recursive: true, force: true });
        leaveFree(pages * 4096);
        const first = await failureOf(use);
        fs.rmSync("ballast");
        outcomes.add((first?.code ?? "ok") + ", then " + ((await failureOf(use))?.message ?? "ok"));
      }
      return [...outcomes];`,
    );
    expect(outcomes).toEqual(["IO, then ok", "ok, then ok"]);
  });
});
