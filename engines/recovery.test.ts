// What all four engines owe after a crash: synced data is never cut, what is cut is kept, other
// people's files stay, and a full disk is no dead end.

import { describe, expect, test } from "vitest";
import { Random } from "../workloads/random.ts";
import { bytesOf, contentOf } from "./adapters/kafka-files/broker.fixture.ts";
import { FaultyDisk } from "./disk/faulty-disk.ts";
import { seededDisk } from "./disk/memory-disk.fixture.ts";
import { INSPECTORS } from "./inspect/inspectors.ts";
import { ENGINES } from "./registry.ts";
import { DIR, fill, openStore, overwrite, withCode } from "./shared/segments/test-store.fixture.ts";
import { Folder } from "./shared/store/folder.ts";

const KIB = 1024;

function filesIn(disk, dir = DIR) {
  return disk.list(dir).flatMap((name) => {
    const path = `${dir}/${name}`;
    return disk.stat(path).kind === "directory" ? filesIn(disk, path) : [path];
  });
}

const logsIn = (disk) => filesIn(disk).filter((path) => /\.(log|data|wal)$/.test(path));
const sizeOf = (disk, path) => disk.stat(path).sizeBytes;

function expectRecords(partition, startOffset, endOffset) {
  expect([partition.startOffset, partition.endOffset]).toEqual([startOffset, endOffset]);
  const records = partition.read(startOffset, { maxBytes: Infinity });
  const isRight = ({ offset, value }) => value.length === 100 && value[99] === offset % 256;
  expect([records.length, records.every(isRight)]).toEqual([endOffset - startOffset, true]);
}

describe.for(ENGINES)("$name", (definition) => {
  const isTree = "checkpointBytes" in definition.options;
  const inspect = (disk) => [
    ...INSPECTORS.get(definition.name).inspect(new Folder(disk, DIR), {
      detail: "summary",
      partition: null,
    }),
  ];

  function open(disk, options = {}) {
    const cuts = [];
    const onCut = (cut) => cuts.push(cut);
    return { ...openStore(definition, { ...options, onCut }, disk), cuts };
  }

  /** Ten batches of ten records, and where each begins in the log. */
  function killedAfter(syncedBatches) {
    const { engine, partition, disk } = open();
    engine.sync();
    const starts = [];
    for (let batch = 0; batch < 10; batch++) {
      starts.push(sizeOf(disk, logsIn(disk)[0]));
      fill(partition, 1, 10);
      if (batch < syncedBatches) engine.sync();
    }
    return { disk: disk.afterKill(), file: logsIn(disk)[0], starts };
  }

  describe("after a kill", () => {
    test.for([0, 4, 9])(
      "a flipped bit in synced batch %i is CORRUPT, and nothing is cut",
      (batch) => {
        const { disk, file, starts } = killedAfter(10);
        disk.flipBit(file, starts[batch] + 200, 3);
        const before = bytesOf(disk, file);
        const damage = { code: "CORRUPT", file, position: starts[batch] };
        expect(() => open(disk)).toThrow(expect.objectContaining(damage));
        expect(() => open(disk)).toThrow(expect.objectContaining(damage));
        expect(bytesOf(disk, file)).toEqual(before);
        expect(inspect(disk)).toContainEqual(
          expect.objectContaining({ type: "damage", file, position: starts[batch] }),
        );
      },
    );

    test("a synced log that is cut between batches, or removed, is CORRUPT", () => {
      const { disk, file, starts } = killedAfter(10);
      overwrite(disk, file, bytesOf(disk, file).subarray(0, starts[9]));
      expect(() => open(disk.afterKill())).toThrow(withCode("CORRUPT"));
      disk.remove(file);
      expect(() => open(disk)).toThrow(withCode("CORRUPT"));
    });

    test("what recovery adopted counts as synced", () => {
      const first = open(killedAfter(0).disk, { cacheBytes: 2 ** 20 });
      const disk = first.disk.afterKill();
      const [largest] = filesIn(disk).sort((one, other) => sizeOf(disk, other) - sizeOf(disk, one));
      disk.flipBit(largest, 5000, 0);
      expect(() => open(disk).partition.read(0)).toThrow(withCode("CORRUPT"));
    });

    test("recording the durable point takes no sync of its own", () => {
      const { engine, partition, cost } = open();
      engine.sync();
      fill(partition, 1);
      expect(cost(() => engine.sync())).toMatchObject({ syncs: 1, writes: 1 });
    });

    // The second byte is in every format's length field.
    test.for([200, isTree || definition.name === "hash-index" ? 5 : 9])(
      "what follows a flip at byte %i of an unsynced batch is kept and reported",
      (byte) => {
        const { disk, file, starts } = killedAfter(3);
        disk.flipBit(file, starts[5] + byte, 1);
        const tail = bytesOf(disk, file).subarray(starts[5]);
        const { engine, partition, cuts } = open(disk);
        expectRecords(partition, 0, 50);
        const kept = `${file}.${starts[5]}.cut`;
        expect(cuts).toEqual([
          {
            files: [kept],
            sizeBytes: tail.length,
            partitions: [{ topic: "events", index: 0, endOffset: 50 }],
            message: expect.stringMatching(/\.cut\. .*events-0 from offset 50/),
          },
        ]);
        partition.deleteBefore(50);
        engine.close();
        expect(open(disk).cuts).toEqual([]);
        expect(bytesOf(disk.afterPowerCut("lose-all"), kept)).toEqual(tail);
        expect(inspect(disk)).toContainEqual({ type: "note", text: expect.stringContaining(kept) });
      },
    );

    test.for([5, 300, 1100])("a last write that is torn after %i bytes just goes", (bytes) => {
      const { disk, file, starts } = killedAfter(3);
      overwrite(disk, file, bytesOf(disk, file).subarray(0, starts[9] + bytes));
      const { partition, cuts } = open(disk);
      expectRecords(partition, 0, 90);
      expect([cuts, filesIn(disk).filter((path) => path.endsWith(".cut"))]).toEqual([[], []]);
    });

    test("without the durable point, synced data behind damage is still not erased", () => {
      const { disk, file, starts } = killedAfter(10);
      disk.remove(`${DIR}/loglab.synced`);
      disk.syncDirectory(DIR);
      disk.flipBit(file, starts[1] + 200, 0);
      const tail = bytesOf(disk, file).subarray(starts[1]);
      const crashes = [];
      const crash = () => void crashes.push(disk.afterKill(), disk.afterPowerCut("mixture"));
      open(new FaultyDisk(disk, crash));
      for (const crashed of crashes) {
        expectRecords(open(crashed).partition, 0, 10);
        expect(bytesOf(crashed, `${file}.${starts[1]}.cut`)).toEqual(tail);
      }
    });
  });

  describe("files of another store", () => {
    function filled(batchCount) {
      const { engine, partition, disk } = open(undefined, definition.tinyOptions);
      fill(partition, batchCount, 2);
      return { engine, disk };
    }

    test("are left as they are in a closed store, which refuses to open", () => {
      const donor = filled(70).disk;
      const { engine, disk: closed } = filled(0);
      engine.close();
      const paths = filesIn(donor).filter((path) => /\.(log|data|wal|table)$/.test(path));
      expect(paths.length).toBeGreaterThan(0);
      for (const path of paths.filter((each) => closed.stat(each) === null || !isTree)) {
        const disk = closed.afterKill();
        overwrite(disk, path, bytesOf(donor, path));
        const before = contentOf(disk);
        expect(() => open(disk)).toThrow(path);
        expect(contentOf(disk)).toEqual(before);
      }
    });

    test("are not overwritten by an open store that needs their name", () => {
      const donor = filled(70).disk;
      const { engine, disk } = filled(0);
      const path = logsIn(donor).at(-1);
      overwrite(disk, path, Uint8Array.of(1, 2, 3));
      expect(() => fill(engine.partition("events", 0), 70, 2)).toThrow(withCode("INVALID"));
      expect([...bytesOf(disk, path)]).toEqual([1, 2, 3]);
    });
  });

  describe("on a full disk", () => {
    // A tree needs far more room than it gets. A chain of segments copies in pieces of 256 KiB.
    const FREE_BYTES = isTree ? 24 * KIB : 300 * KIB;
    const CAPACITY_BYTES = isTree ? 1000 * KIB : 1500 * KIB;
    const OPTIONS = isTree ? { cacheBytes: 512 * KIB } : { segmentBytes: 700 * KIB };

    function ranOutOfSpace({ capacityBytes = CAPACITY_BYTES, syncs = true } = {}) {
      const disk = seededDisk();
      disk.capacityBytes = capacityBytes;
      const { engine, partition } = open(disk, OPTIONS);
      expect(() => {
        for (;;) {
          fill(partition, 1, 40);
          if (syncs) engine.sync();
        }
      }).toThrow(withCode("IO", /ENOSPC/));
      const killed = disk.afterKill();
      killed.capacityBytes += FREE_BYTES;
      return { disk: killed, acknowledged: partition.endOffset };
    }

    test.for([
      { share: 1, capacityBytes: CAPACITY_BYTES },
      { share: 0.8, capacityBytes: CAPACITY_BYTES },
      { share: 1, capacityBytes: 200 * KIB },
    ])("a store of $capacityBytes bytes opens, and deleting $share of it makes room", (setting) => {
      const { disk, acknowledged } = ranOutOfSpace(setting);
      const { engine, partition } = open(disk, OPTIONS);
      const { endOffset } = partition;
      expect(endOffset - acknowledged).toBeOneOf([0, 40]);
      expectRecords(partition, 0, endOffset);
      const startOffset = Math.floor(setting.share * endOffset);
      partition.deleteBefore(startOffset);
      while (engine.maintain(Infinity));
      expect(disk.usedBytes).toBeLessThan(0.6 * setting.capacityBytes);
      fill(partition, 5, 40);
      engine.close();
      const reopened = open(disk.afterPowerCut("lose-all"), OPTIONS);
      expectRecords(reopened.partition, startOffset, endOffset + 200);
      reopened.engine.checkInvariants();
    });

    test("a crash while it makes room loses nothing", () => {
      const { disk, acknowledged } = ranOutOfSpace();
      const startOffset = Math.floor(0.8 * acknowledged);
      const random = new Random(1);
      const crashes = [];
      const crash = ({ kind }) => {
        if (/^(sync|syncDirectory|rename|remove|truncate)$/.test(kind)) {
          crashes.push(random.below(3) === 0 ? disk.afterKill() : disk.afterPowerCut("mixture"));
        }
        return undefined;
      };
      open(new FaultyDisk(disk, crash), OPTIONS).partition.deleteBefore(startOffset);
      expect(crashes.length).toBeGreaterThan(5);
      for (const crashed of crashes) {
        // A power cut can bring back files that were removed.
        crashed.capacityBytes = Math.max(crashed.capacityBytes, crashed.usedBytes + FREE_BYTES);
        const { engine, partition } = open(crashed, OPTIONS);
        expect(partition.startOffset).toBeOneOf([0, startOffset]);
        expect(partition.endOffset - acknowledged).toBeOneOf([0, 40]);
        expectRecords(partition, partition.startOffset, partition.endOffset);
        engine.checkInvariants();
      }
    });

    test("a recovery that fails cleans up, and says how much room it needs", () => {
      const { disk, acknowledged } = ranOutOfSpace({ syncs: false });
      disk.capacityBytes = disk.usedBytes;
      const before = { files: filesIn(disk), usedBytes: disk.usedBytes };
      const openAndAppend = () => fill(open(disk, OPTIONS).partition, 1);
      expect(openAndAppend).toThrow(withCode("IO", /needs [12] MiB of free space/));
      const isNew = (path) => !before.files.includes(path) && !path.endsWith("loglab.synced");
      expect(filesIn(disk).filter(isNew)).toEqual([]);
      expect(disk.usedBytes).toBeLessThanOrEqual(before.usedBytes);
      const roomy = disk.afterKill();
      roomy.capacityBytes += 2 * 2 ** 20;
      const { partition } = open(roomy, OPTIONS);
      expect(partition.endOffset).toBeGreaterThanOrEqual(acknowledged);
      fill(partition, 1);
      expectRecords(partition, 0, partition.endOffset);
    });

    test("a long tail is kept in pieces that fit", () => {
      const { partition, disk } = open();
      fill(partition, 100, 100);
      const killed = disk.afterKill();
      const [file] = logsIn(killed);
      killed.flipBit(file, 20 * KIB, 0);
      const damaged = bytesOf(killed, file);
      killed.capacityBytes = killed.usedBytes + 300 * KIB;
      const [{ files }] = open(killed).cuts;
      const kept = Buffer.concat(files.toReversed().map((path) => bytesOf(killed, path)));
      expect(files.length).toBeGreaterThan(3);
      expect(damaged.length - kept.length).toBeLessThan(20 * KIB);
      expect(kept.equals(damaged.subarray(-kept.length))).toBe(true);
    });
  });
});
