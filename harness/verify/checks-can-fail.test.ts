// Each check is shown an engine with a planted bug of the kind that it exists to find.

import { expect, test } from "vitest";
import { btreeEngine } from "../../engines/btree/definition.ts";
import { readText, writeText } from "../../engines/disk/memory-disk.fixture.ts";
import { corrupt } from "../../engines/errors.ts";
import { openDefinition } from "../../engines/open-definition.ts";
import { segmentedLogEngine } from "../../engines/segmented-log/definition.ts";
import { RecordCursor } from "../../engines/shared/records/record-cursor.ts";
import { arrayEngine } from "../../engines/shared/array-store.fixture.ts";
import { Folder } from "../../engines/shared/store/folder.ts";
import { altered } from "./altered.fixture.ts";
import { CONTRACT_CASES } from "./cases/contract-suite.ts";
import { crashWorkload } from "./crashes/crash-run.ts";
import { Meter } from "./meter.ts";
import { tryCrashes } from "./crashes/crash-check.ts";
import { checkDamageAfterKill, damageWorkload, tryDamage } from "./crashes/damage-check.ts";
import { DISK_CASES } from "./cases/disk-cases.ts";
import { ENCODED_CASES } from "./cases/encoded-cases.ts";
import { resealed } from "./encoded.ts";
import { tryFaults } from "./crashes/fault-check.ts";
import { checkAgainstModel } from "./model-check.ts";
import {
  checkLookupsAreIndexed,
  checkMemoryIsBounded,
  checkSpaceComesBack,
} from "./cases/scaling.fixture.ts";
import { memoryStore } from "./test-store.ts";

const search = (points = Infinity) => ({ seed: 1, points, meter: new Meter() });

const none = () => ({});

/** An engine with some methods of its disk, files, self or partitions replaced. */
function storeWith({
  design = arrayEngine,
  disk = none,
  file = none,
  engine = none,
  partition = none,
}) {
  return memoryStore((dir, inner) => {
    const ownDisk = altered(inner, () => ({
      open: (path, mode) => altered(inner.open(path, mode), (handle) => file(handle, path)),
      ...disk(inner),
    }));
    const opened = openDefinition(design, { ...design.tinyOptions, dir, disk: ownDisk });
    return altered(opened, () => ({
      partition: (...name) => altered(opened.partition(...name), partition),
      ...engine(opened),
    }));
  });
}

const swallowing = (call) => () => {
  try {
    call();
  } catch {
    // The planted bug.
  }
};

const model = (store) => checkAgainstModel(store, 1, 300);
const crashes = (store) => tryCrashes(store, crashWorkload(1, 30), search());
const faults = (store) => tryFaults(store, crashWorkload(1, 8), search());

test.for([
  {
    bug: "a time lookup that skips equal times",
    partition: (own) => ({ offsetForTime: (time) => own.offsetForTime(time + 1) }),
    check: model,
    message: /^step \d+ \(.+\): offsetForTime/,
  },
  {
    bug: "a read that ignores maxBytes",
    partition: (own) => ({ read: (at, limit) => own.read(at, { maxRecords: limit?.maxRecords }) }),
    check: model,
    message: /got \d+ records/,
  },
  {
    bug: "an empty key stored as null",
    partition: (own) => ({
      append: (batch) =>
        own.append(batch.map((one) => ({ ...one, key: one.key?.length ? one.key : null }))),
    }),
    check: CONTRACT_CASES["null and empty keys, values and headers stay distinct"],
    message: /holds .*key: null/,
  },
  {
    bug: "a fetch that ignores maxBytes",
    design: segmentedLogEngine,
    partition: (own) => ({ fetch: (offset) => own.fetch(offset, 2 ** 20) }),
    check: model,
    message: /fetch\(\d+, \d+\) gave \d+ bytes/,
  },
  {
    bug: "an encoded append that trusts the checksum",
    design: segmentedLogEngine,
    partition: (own) => ({
      appendEncoded: (bytes) =>
        own.appendEncoded(bytes.length > 61 ? resealed(Buffer.from(bytes)) : bytes),
    }),
    check: ENCODED_CASES["a malformed batch is INVALID, and nothing of its call is appended"],
    message: /a batch with a changed value: .*must fail with INVALID/s,
  },
  {
    bug: "an encoded append that stores each record apart",
    design: segmentedLogEngine,
    partition: (own) => ({
      appendEncoded(bytes) {
        const firstOffset = own.endOffset;
        for (const cursor = new RecordCursor(bytes); cursor.next(); )
          own.append([cursor.toRecord()]);
        return firstOffset;
      },
    }),
    check: crashes,
    message: /lies inside a batch/,
  },
  {
    bug: "no lock",
    disk: () => ({ lock: () => ({ release() {} }) }),
    check: CONTRACT_CASES["a second opener is LOCKED until the first closes"],
    message: /must fail with LOCKED/,
  },
  {
    bug: "files that are never removed",
    disk: () => ({ remove() {} }),
    check: checkSpaceComesBack,
    message: /the store takes \d+ bytes/,
  },
  {
    bug: "no sync of the write-ahead log",
    file: (_, path) => (path.endsWith(".wal") ? { sync() {} } : {}),
    check: crashes,
    message: /the (end|start) offset is \d+, and must be|a synced partition is gone/,
  },
  {
    bug: "no sync before a rename",
    file: (_, path) => (path.endsWith("snapshot.tmp") ? { sync() {} } : {}),
    check: crashes,
    message: /snapshot is damaged/,
  },
  {
    bug: "no sync of the store's directory",
    disk: (own) => ({ syncDirectory: (path) => path === "/" && own.syncDirectory(path) }),
    check: DISK_CASES["a sync covers the names of new files"],
    message: /runs from 0 to 0, not from 0 to 1/,
  },
  {
    bug: "no sync of the parent directory",
    disk: (own) => ({ syncDirectory: (path) => path !== "/" && own.syncDirectory(path) }),
    check: crashes,
    message: /a synced partition is gone/,
  },
  {
    bug: "a batch that is appended record by record",
    partition: (own) => ({ append: (batch) => batch.map((record) => own.append([record]))[0] }),
    check: crashes,
    message: /lies inside a batch/,
  },
  {
    bug: "a short write taken for a whole one",
    file: (own) => ({ write: (...range) => Math.max(own.write(...range), range[2]) }),
    check: DISK_CASES["reads and writes that move 7 bytes at a time lose nothing"],
    message: /is damaged/,
  },
  {
    bug: "a failed sync that is ignored",
    file: (own, path) => (path.endsWith(".wal") ? { sync: swallowing(() => own.sync()) } : {}),
    check: faults,
    message: /after a failed sync/,
  },
  {
    bug: "a close that hides a failure",
    engine: (own) => ({ close: swallowing(() => own.close()) }),
    check: faults,
    message: /offset is \d+, and must be|a synced partition is gone/,
  },
  {
    bug: "an index that is not rebuilt",
    // The array would fail first for a fault of its own: it takes a removed snapshot for an empty store.
    design: btreeEngine,
    disk: (own) => ({
      lock(path) {
        const index = `${path}/.index`;
        if (own.stat(index) === null) writeText(own, index, "entries", { sync: true });
        if (readText(own, index) !== "entries") throw corrupt(index, 0, "it does not match");
        return own.lock(path);
      },
    }),
    check:
      DISK_CASES[
        "a removed, cut or garbled index changes no answer, and any other file is CORRUPT"
      ],
    message: /it was not rebuilt/,
  },
  {
    bug: "everything held in memory",
    check: (store) => checkMemoryIsBounded(store, 4096),
    message: /while appending it holds/,
  },
])("finds $bug", async ({ check, message, ...changes }) => {
  await expect(check(storeWith(changes))).rejects.toThrow(message);
});

test("finds a lookup that scans", async () => {
  const store = memoryStore((dir, disk) => {
    const engine = openDefinition(arrayEngine, { dir, disk });
    const scanning = (own) => ({
      offsetForTime(time) {
        new Folder(disk, dir).readAll("snapshot");
        return own.offsetForTime(time);
      },
    });
    return altered(engine, () => ({
      partition: (...name) => altered(engine.partition(...name), scanning),
    }));
  });
  await expect(checkLookupsAreIndexed(store)).rejects.toThrow(/a lookup by time reads/);
});

test.for([
  { store: "closed", ending: [] },
  // The kill excuses the newest batches, but not those that a sync or close covered.
  { store: "killed", ending: [{ kind: "open" }, { kind: "crash", crash: "kill" }] },
])("finds damage to a $store store that is taken for an empty one", async ({ ending }) => {
  const store = memoryStore((dir, disk) => {
    try {
      return openDefinition(arrayEngine, { dir, disk });
    } catch (error) {
      if (!error.file?.endsWith("snapshot")) throw error;
      for (const name of disk.list(dir)) if (name !== "loglab.store") disk.remove(`${dir}/${name}`);
      return openDefinition(arrayEngine, { dir, disk });
    }
  });
  const steps = [...damageWorkload(1, 30), ...ending];
  await expect(tryDamage(store, steps, search())).rejects.toThrow(
    /flipped: the partition runs from/,
  );
});

test("finds an engine that takes damage to synced data for a torn write", async () => {
  const store = memoryStore((dir, disk) => {
    if (disk.stat(`${dir}/loglab.synced`) !== null) disk.remove(`${dir}/loglab.synced`);
    return openDefinition(arrayEngine, { dir, disk });
  });
  await expect(checkDamageAfterKill(store)).rejects.toThrow(/and was synced up to/);
});

test("finds an engine that erases what it cuts", async () => {
  const store = memoryStore((dir, disk) =>
    openDefinition(arrayEngine, {
      dir,
      disk,
      onCut: ({ files }) => files.forEach((file) => disk.remove(file)),
    }),
  );
  const steps = crashWorkload(1, 30, []).filter(({ kind }) => kind === "open" || kind === "append");
  await expect(tryDamage(store, steps, search())).rejects.toThrow(/are kept in no file/);
});

test("an engine that answers only with promises passes", async () => {
  const later = (names) => (own) =>
    Object.fromEntries(
      names.map((name) => [name, (...given) => Promise.resolve().then(() => own[name](...given))]),
    );
  const store = storeWith({
    engine: later(["sync", "close", "maintain", "partitions", "checkInvariants"]),
    partition: later(["append", "read", "offsetForTime", "deleteBefore"]),
  });
  for (const check of [...Object.values(CONTRACT_CASES), model]) await check(store.onNewDisk(1));
  const sample = search(20);
  await tryCrashes(store, crashWorkload(1, 30), sample);
  expect(sample.meter.counts.crashStates).toBeGreaterThanOrEqual(40);
});
