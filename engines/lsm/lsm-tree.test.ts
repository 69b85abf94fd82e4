import { describe, expect, test } from "vitest";
import { Random } from "../../workloads/random.ts";
import { crc32c } from "../shared/records/crc32c.ts";
import { BlockReader } from "./block.ts";
import { MANIFEST_FILE, readManifest, writeManifest } from "./manifest.ts";
import { partChecksum, tableFileName } from "./table-file.ts";
import { keyOf, TestLog, TestTree } from "./tree.fixture.ts";

const SCATTER = 7919;

/** A tree that has been reopened, so that its cache is cold and all its data is in tables. */
function reopened(subject: TestTree, options = {}) {
  subject.close();
  return new TestTree(options, subject.disk);
}

function treeOf(count: number, options = {}) {
  const subject = new TestTree(options);
  for (let index = 0; index < count; index++) subject.put((index * SCATTER) % count);
  return reopened(subject, options);
}

describe("reads", () => {
  test("filters spare the runs that lack a key", () => {
    const bytesRead = (bloomBitsPerKey: number) => {
      const options = { bloomBitsPerKey, level0Runs: 64, cacheBytes: 16 * 1024, blockBytes: 1024 };
      const subject = treeOf(200, options);
      const before = subject.disk.counts.bytesRead;
      for (let key = 0; key < 200; key++) expect(subject.tree.get(keyOf(key))).not.toBeNull();
      return subject.disk.counts.bytesRead - before;
    };
    expect(bytesRead(10)).toBeLessThan(bytesRead(0) / 4);
  });

  test("a cursor seeks past a range tombstone", () => {
    const subject = treeOf(2000, { tableBytes: 32 * 1024, cacheBytes: 64 * 1024 });
    const { tableBytes } = subject.details;
    subject.deleteRange(1, 1999);
    const before = subject.disk.counts.bytesRead;
    expect(subject.keys()).toEqual([0, 1999]);
    expect(subject.disk.counts.bytesRead - before).toBeLessThan(tableBytes / 10);
  });

  test("a long scan reads many blocks at a call, and each once", () => {
    const log = new TestLog(1, { cacheBytes: 2 ** 20 });
    log.append(10_000);
    const before = { ...log.disk.counts };
    expect(log.partitions[0].read(0, { maxRecords: 7000 })).toHaveLength(7000);
    const bytesRead = log.disk.counts.bytesRead - before.bytesRead;
    expect(bytesRead / (log.disk.counts.reads - before.reads)).toBeGreaterThan(8 * 1024);
    expect(bytesRead).toBeLessThan(7000 * 130);
    expect(log.events.eviction).toBeGreaterThan(0);
  });
});

describe("flushes", () => {
  const OPTIONS = { level0Runs: 64, checkpointBytes: 16 * 1024 };

  function written(count: number, options = {}) {
    const subject = new TestTree({ ...OPTIONS, ...options });
    for (let key = 0; key < count; key++) subject.put(key);
    return subject;
  }

  test("share a commit, which keeps the log near checkpointBytes", () => {
    const [shared, eager] = [written(500), written(500, { checkpointBytes: 0 })];
    expect(shared.disk.counts.syncs).toBeLessThan(eager.disk.counts.syncs / 2);
    expect(shared.details.logBytes).toBeLessThan(OPTIONS.checkpointBytes + 2 * 2048);
  });

  test("that no manifest names yet are replayed from the log", () => {
    const subject = written(60);
    expect(subject.details.tables).toBeGreaterThan(1);
    expect(readManifest(subject.store.folder).runs).toEqual([]);
    subject.tree.checkInvariants();
    subject.store.abandon();
    const recovered = new TestTree(OPTIONS, subject.disk);
    expect(recovered.keys()).toHaveLength(60);
    recovered.tree.checkInvariants();
  });
});

describe("opening", () => {
  test("memtables that do not fit the cache are refused", () => {
    expect(() => new TestTree({ memtableBytes: 4096 })).toThrow(/at most 3584, not 4096/);
  });

  test("a log written with large memtables is replayed through small ones", () => {
    const subject = new TestTree({ cacheBytes: 2 ** 20, memtableBytes: 2 ** 18 });
    for (let key = 0; key < 500; key++) subject.put(key);
    subject.store.abandon();
    const recovered = new TestTree({}, subject.disk);
    expect(recovered.keys()).toHaveLength(500);
    expect(recovered.tree.statistics().memoryBytes).toBeLessThanOrEqual(8192);
  });

  test("a tiered store goes on as a leveled one", () => {
    const subject = reopened(treeOf(600, { compaction: "tiered", levelRatio: 20 }));
    subject.deleteRange(100, 200);
    for (let key = 0; key < 600; key += 2) subject.put(key);
    subject.tree.checkInvariants();
    expect(subject.keys()).toHaveLength(550);
  });

  test("a lost manifest is not taken for an empty store", () => {
    const subject = treeOf(50);
    subject.store.folder.remove(MANIFEST_FILE);
    expect(() => reopened(subject)).toThrow(/manifest is damaged.*missing/);
  });
});

describe("checkInvariants finds", () => {
  /** Lets `damage` edit the manifest and the files, then opens the store again. */
  function checkAfter(damage) {
    const subject = treeOf(100);
    const { folder } = subject.store;
    const manifest = readManifest(folder);
    damage(manifest.runs.at(-1).tables, folder);
    writeManifest(folder, manifest);
    return () => reopened(subject).tree.checkInvariants();
  }

  /** Changes one part of a table, and gives it the right checksum. */
  function forge(folder, { number }, position: number, length: number, change) {
    const bytes = folder.readAll(tableFileName(number));
    const end = position + length - 4;
    change(bytes.subarray(position, end));
    bytes.writeUint32BE(partChecksum(bytes, position, end, number + position), end);
    folder.replace(tableFileName(number), bytes);
  }

  test("a run whose tables are out of order", () => {
    expect(checkAfter((tables) => tables.reverse())).toThrow(/tables overlap/);
  });

  test("a wrong count", () => {
    expect(checkAfter((tables) => tables[0].info.entryCount++)).toThrow(/not as many/);
  });

  test("a filter that turns a key away", () => {
    const check = checkAfter(([{ info }], folder) => {
      const position = info.dataBytes + info.indexBytes;
      forge(folder, info, position, info.filterBytes, (filter) => filter.fill(0, 1));
    });
    expect(check).toThrow(/filter turns away/);
  });

  test("keys out of order", () => {
    // A block holds two entries: 3 + 4 + 100 bytes, then 3 + 1 + 100 with the key's last byte.
    const check = checkAfter(([{ info }], folder) => {
      forge(folder, info, 0, 107 + 104 + 4, (block) => (block[110] = block[6]));
    });
    expect(check).toThrow(/keys are out of order/);
  });

  test("a table file that the manifest does not name", () => {
    const { tree, store } = treeOf(100);
    store.folder.replace(tableFileName(9999), new Uint8Array(1));
    expect(() => tree.checkInvariants()).toThrow(/does not match the table files/);
  });
});

describe("bytes that pass their checksum and mean nothing", () => {
  function outcomeOf(decode: () => unknown) {
    try {
      decode();
      return "decoded";
    } catch (error) {
      return error.code;
    }
  }

  test("end a block's reader, or are CORRUPT", () => {
    const random = new Random(1);
    const outcomes = new Set();
    for (let round = 0; round < 3000; round++) {
      const bytes = Uint8Array.from({ length: random.below(40) }, () =>
        random.below(random.below(8) === 0 ? 256 : 3),
      );
      const reader = new BlockReader();
      reader.open({ bytes, start: 0, end: bytes.length, path: "table", position: 0 });
      const readAll = () => {
        for (let item = reader.seek(keyOf(1)); item !== null; ) item = reader.next();
      };
      outcomes.add(outcomeOf(readAll));
    }
    expect(outcomes).toEqual(new Set(["decoded", "CORRUPT"]));
  });

  test("give a manifest, or are CORRUPT", () => {
    const { folder } = treeOf(30).store;
    const sound = folder.readAll(MANIFEST_FILE);
    const outcomes = new Set();
    for (let at = 0; at < sound.length - 4; at++) {
      const bytes = Buffer.from(sound).fill(0xff, at, at + 1);
      bytes.writeUint32BE(crc32c(bytes, 0, bytes.length - 4), bytes.length - 4);
      folder.replace(MANIFEST_FILE, bytes);
      outcomes.add(outcomeOf(() => readManifest(folder)));
    }
    expect(outcomes).toEqual(new Set(["decoded", "CORRUPT"]));
  });
});
