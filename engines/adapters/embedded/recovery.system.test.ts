import * as fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { openEngine } from "../../open-engine.ts";
import { describePeers } from "./peers.fixture.ts";

const BATCH = 10;
const record = (offset) => ({ timestamp: offset, value: new Uint8Array(1000).fill(offset) });

/** What a kill would leave of 40 batches, and the size of the write-ahead log after each. */
async function killedStore(name: string, syncedBatches: number) {
  const [live, dir] = [scratchFolder(), scratchFolder()];
  const engine = await openEngine(name, { dir: live });
  const partition = await engine.partition("events", 0);
  const log = fs.readdirSync(live).find((file) => /(\.log|-wal)$/.test(file)) ?? "data.mdb";
  const sizes = [];
  for (let batch = 1; batch <= 40; batch++) {
    const { endOffset } = partition;
    await partition.append(Array.from({ length: BATCH }, (_, row) => record(endOffset + row)));
    if (batch === syncedBatches) await engine.sync();
    sizes[batch] = fs.statSync(join(live, log)).size;
  }
  fs.cpSync(live, dir, { recursive: true });
  await engine.close();
  return { dir, log: join(dir, log), sizes };
}

/** Checks every record, and returns how many batches there are. */
async function batchesIn(name: string, dir: string) {
  const engine = await openEngine(name, { dir });
  try {
    const partition = await engine.partition("events", 0);
    const records = await partition.read(0, { maxBytes: Infinity });
    const intact = records.filter(({ value }, at) => Buffer.compare(value, record(at).value) === 0);
    expect(intact).toHaveLength(partition.endOffset);
    return partition.endOffset / BATCH;
  } finally {
    await engine.close();
  }
}

function change(path: string, edit: (bytes: Buffer) => unknown) {
  const bytes = fs.readFileSync(path);
  edit(bytes);
  fs.writeFileSync(path, bytes);
}

describePeers(({ name }) => {
  test.for([
    "notes.tmp",
    "000003.log.bak",
    "00000000000000000000.log",
    "00000000000000000100.log",
    "2024.log",
    "7.sst",
    "7.ldb",
    "7.dbtmp",
    "old.trash",
    "MANIFEST-1",
    "OPTIONS-1",
  ])("someone else's %s is left alone, or refused by name", async (file) => {
    const { dir } = await killedStore(name, 40);
    fs.writeFileSync(join(dir, file), "not the store's");
    const outcome = await batchesIn(name, dir).catch(({ code, message }) => ({ code, message }));
    const refusal = { code: "INVALID", message: expect.stringContaining(`"${file}"`) };
    expect([40, refusal]).toContainEqual(outcome);
    expect(fs.readFileSync(join(dir, file), "utf8")).toBe("not the store's");
    fs.rmSync(join(dir, file));
    expect(await batchesIn(name, dir)).toBe(40);
  });

  describe.runIf(name !== "lmdb")("its write-ahead log", () => {
    test("with a hole after the last sync ends at the hole", async () => {
      const { dir, log, sizes } = await killedStore(name, 10);
      change(log, (bytes) => bytes.fill(0, sizes[20] + 100, sizes[20] + 4196));
      expect(await batchesIn(name, dir)).toBe(20);
      expect(await batchesIn(name, dir)).toBe(20);
    });

    test("with a flipped bit before the last sync is CORRUPT", async () => {
      const { dir, log, sizes } = await killedStore(name, 30);
      change(log, (bytes) => (bytes[sizes[20] + 500] ^= 1));
      await expect(openEngine(name, { dir })).rejects.toMatchObject({ code: "CORRUPT" });
      await expect(openEngine(name, { dir })).rejects.toThrow(/remove .*loglab\.synced/);
      fs.rmSync(join(dir, "loglab.synced"));
      expect(await batchesIn(name, dir)).toBe(20);
    });
  });

  test("a note of the last sync that a power cut garbled is ignored", async () => {
    const { dir } = await killedStore(name, 40);
    change(join(dir, "loglab.synced"), (bytes) => bytes.fill(0x39, 0, 8));
    expect(await batchesIn(name, dir)).toBe(40);
  });

  test.runIf(["rocksdb", "leveldb"].includes(name))(
    "without CURRENT it is CORRUPT, and keeps its tables",
    async () => {
      const { dir } = await killedStore(name, 40);
      await batchesIn(name, dir);
      fs.renameSync(join(dir, "CURRENT"), join(dir, "aside"));
      await expect(openEngine(name, { dir })).rejects.toMatchObject({ code: "CORRUPT" });
      fs.renameSync(join(dir, "aside"), join(dir, "CURRENT"));
      expect(await batchesIn(name, dir)).toBe(40);
    },
  );

  describe.runIf(name === "leveldb")("a power cut", () => {
    test("that takes whole blocks leaves no gap, and what is cut off is kept", async () => {
      const { dir, log, sizes } = await killedStore(name, 1);
      change(log, (bytes) => bytes.fill(0, sizes[20], 10 * 32_768));
      const rest = fs.readFileSync(log).subarray(sizes[20]);
      expect(await batchesIn(name, dir)).toBe(20);
      expect(fs.readFileSync(`${log}.cut-${sizes[20]}`).equals(rest)).toBe(true);
    });

    test.for([
      ["nothing", (sizes) => sizes[30], 31],
      ["whole batches", (sizes) => sizes[20], 20],
      ["part of a batch", (sizes) => sizes[20] + 50, 20],
      ["all", () => 0, 0],
    ])("that takes %s from the older of two logs leaves no gap", async ([, keptBytes, batches]) => {
      const { dir, log, sizes } = await killedStore(name, 0);
      const bytes = fs.readFileSync(log);
      // Batch 31 lies within one block, so its bytes are a log by themselves.
      expect(sizes[30] >> 15).toBe(sizes[31] >> 15);
      fs.writeFileSync(join(dir, "000004.log"), bytes.subarray(sizes[30], sizes[31]));
      fs.truncateSync(log, keptBytes(sizes));
      expect(await batchesIn(name, dir)).toBe(batches);
    });

    test("that brings back a damaged log whose records are in a table costs nothing", async () => {
      const { dir, log, sizes } = await killedStore(name, 0);
      const stale = fs.readFileSync(log).fill(0, sizes[5], sizes[6]);
      const engine = await openEngine(name, { dir });
      const partition = await engine.partition("events", 0);
      await partition.append(Array.from({ length: BATCH }, (_, row) => record(400 + row)));
      await engine.close();
      fs.writeFileSync(log, stale);
      expect(await batchesIn(name, dir)).toBe(41);
    });
  });
});
