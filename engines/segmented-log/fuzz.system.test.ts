import { describe, expect, test } from "vitest";
import {
  brokerDisk,
  bytesOf,
  FOLDER,
  pathOf,
  variedLog,
  view,
  withMendedChecksums,
} from "../adapters/kafka-files/broker.fixture.ts";
import { plain, readAll } from "../adapters/kafka-files/cases.fixture.ts";
import { inspectKafka } from "../inspect/kafka-files.ts";
import { EngineError } from "../errors.ts";
import { fuzz, mutate } from "../fuzz.fixture.ts";
import { INSPECTORS } from "../inspect/inspectors.ts";
import { crc32c } from "../shared/records/crc32c.ts";
import { encodeSideFile, SIDE_FILE, withChecksum } from "../shared/segments/side-file.ts";
import { DIR, openStore, overwrite, withCode } from "../shared/segments/test-store.fixture.ts";
import { Folder } from "../shared/store/folder.ts";
import { adoptingLogEngine } from "../adapters/kafka-files/adopt.ts";
import { EXTRA, readLogSideFile } from "./recovery.ts";

const ROUNDS = 12;
const OPTIONS = { segmentBytes: 700, indexIntervalBytes: 0 };
const ALL = { detail: "records", partition: null };
const TIMES = [0, 1003, 1016, 1019, 1031, 2034, 2040, 2047, 3000];

/** Adopted segments from offsets 0, 12 and 15, then our own from 37 on. */
function sample() {
  const { engine, partition, disk } = openStore(
    adoptingLogEngine,
    { ...OPTIONS, adopt: true },
    brokerDisk(variedLog().files),
  );
  while (partition.endOffset < 50) {
    const timestamp = 2000 + partition.endOffset;
    const record = {
      timestamp,
      key: Uint8Array.of(1),
      value: null,
      headers: [{ key: "é", value: null }],
    };
    partition.append([record, { timestamp: timestamp + 1, value: new Uint8Array(20) }]);
  }
  engine.close();
  return disk;
}

const SAMPLE = sample();
const OWN_LOG = SAMPLE.list(FOLDER).filter((name) => name.endsWith(".log"))[3];
const own = (suffix) => `${FOLDER}/${OWN_LOG.replace(".log", suffix)}`;

/** Each mender makes right again the checksum that covers a file. */
const mendLog = (disk, path) => overwrite(disk, path, withMendedChecksums(bytesOf(disk, path)));
const mendWhole = (disk, path) =>
  overwrite(disk, path, withChecksum(bytesOf(disk, path).subarray(4)));

function mendIdentity(disk, path) {
  const text = bytesOf(disk, path).subarray(0, -10);
  const checksum = crc32c(text, 0, text.length).toString(16).padStart(8, "0");
  overwrite(disk, path, Buffer.concat([text, Buffer.from(` ${checksum}\n`)]));
}

function mendIndex(disk, path) {
  const state = readLogSideFile(new Folder(disk, FOLDER));
  const { extras } = state.summaries.find(({ baseOffset }) =>
    path.startsWith(pathOf(`${baseOffset}.`)),
  );
  const [countAt, entryBytes] = path.endsWith(".index")
    ? [EXTRA.offsetEntries, 8]
    : [EXTRA.timeEntries, 12];
  const bytes = bytesOf(disk, path);
  extras[countAt] = Math.floor(bytes.length / entryBytes);
  extras[countAt + 1] = crc32c(bytes, 0, extras[countAt] * entryBytes);
  overwrite(disk, `${FOLDER}/${SIDE_FILE}`, encodeSideFile(state));
}

const TARGETS = [
  ["our batches", own(".log"), mendLog],
  ["gzip, snappy and empty batches", pathOf("0.log"), mendLog],
  ["lz4, zstd and control batches", pathOf("15.log"), mendLog],
  ["our offset index", own(".index"), mendIndex],
  ["our time index", own(".timeindex"), mendIndex],
  ["an adopted offset index", pathOf("15.index"), mendIndex],
  ["an adopted time index", pathOf("15.timeindex"), mendIndex],
  ["the side file", `${FOLDER}/${SIDE_FILE}`, mendWhole],
  ["the catalog", `${DIR}/loglab.partitions`, mendWhole],
  ["the identity", `${DIR}/loglab.store`, mendIdentity],
];

/** The result, or null after a typed error. */
function attempt(work) {
  try {
    return work();
  } catch (error) {
    if (error instanceof EngineError) return null;
    throw error;
  }
}

/** Asks all that can be asked, and checks that whatever comes back is well formed. */
function answersOf(partition) {
  const { startOffset, endOffset } = partition;
  const isWithin = (offset, lowest) =>
    Number.isSafeInteger(offset) && offset >= lowest && offset < endOffset;
  const read = (offset, work) => {
    const records = attempt(work);
    const isInOrder = (record, at) =>
      isWithin(record.offset, at === 0 ? offset : records[at - 1].offset + 1);
    if (
      records?.every(
        (record, at) => isInOrder(record, at) && Number.isInteger(record.timestamp),
      ) === false
    ) {
      throw new Error(`a read from ${offset} gave ${plain(records).join()}`);
    }
    return records && plain(records).join();
  };
  const lookUp = (time) => {
    const offset = partition.offsetForTime(time);
    if (offset !== null && !isWithin(offset, startOffset))
      throw new Error(`time ${time} gave ${offset}`);
    return String(offset);
  };
  return [
    read(startOffset, () => readAll(partition, { maxRecords: 7 })),
    ...[9, 19, 31, 42, 45, 50].map((offset) =>
      read(offset, () => partition.read(offset, { maxRecords: 1 })),
    ),
    ...TIMES.map((time) => attempt(() => lookUp(time))),
  ];
}

const TRUE_ANSWERS = answersOf(view(SAMPLE));

describe.for(TARGETS)("%s", ([, path, mend]) => {
  test.for(["mutated", "mutated, with the checksum mended"])("%s", async (how) => {
    const isMended = how !== "mutated";
    let noticed = 0;
    await fuzz(ROUNDS, (random) => {
      const disk = SAMPLE.afterKill();
      overwrite(disk, path, mutate(bytesOf(disk, path), random));
      if (isMended) mend(disk, path);
      const seen = [...INSPECTORS.get(adoptingLogEngine.name).inspect(new Folder(disk, DIR), ALL)];
      attempt(() => [...inspectKafka(DIR, ALL, disk)]);
      const kafkas = attempt(() => answersOf(view(disk)));
      const store = attempt(() => openStore(adoptingLogEngine, OPTIONS, disk.afterKill()));
      const answers = store && answersOf(store.partition);
      if (store === null || seen.some(({ type }) => type === "damage")) noticed++;
      // Kafka's indexes have no checksum to begin with, and no entry is believed.
      const exact = path.endsWith("index") ? [...kafkas] : [];
      expect(exact).toEqual(TRUE_ANSWERS.slice(0, exact.length));
      // Only a base offset beside a gap has nothing to vouch for it.
      const isVouchedFor = !isMended && (path === own(".log") || mend !== mendLog);
      const wrong = answers?.filter((answer, at) => answer !== null && answer !== TRUE_ANSWERS[at]);
      expect(isVouchedFor && wrong ? wrong : []).toEqual([]);
      store?.partition.append([{ timestamp: 0, value: null }]);
      store?.engine.checkInvariants();
      store?.partition.expire({ retentionBytes: 100 });
      store?.engine.close();
    });
    expect(noticed).toBeGreaterThan(ROUNDS / 10);
  });
});

test.for(["offsetEntries", "timeEntries", "batchCount"])(
  "a huge count of %s is CORRUPT",
  (name) => {
    const disk = SAMPLE.afterKill();
    const state = readLogSideFile(new Folder(disk, FOLDER));
    state.summaries.at(-1).extras[EXTRA[name]] = 2 ** 26;
    overwrite(disk, `${FOLDER}/${SIDE_FILE}`, encodeSideFile(state));
    expect(() => openStore(adoptingLogEngine, OPTIONS, disk)).toThrow(withCode("CORRUPT"));
  },
);

test("whatever adoption makes of mutated batches is a sound store", async () => {
  const tally = await fuzz(ROUNDS, (random) => {
    const { files } = variedLog();
    const name = random.below(2) === 0 ? "0.log" : "15.log";
    const bytes = mutate(Buffer.concat(files[name]), random);
    files[name] = [random.below(2) === 0 ? bytes : withMendedChecksums(bytes)];
    const first = openStore(adoptingLogEngine, { ...OPTIONS, adopt: true }, brokerDisk(files));
    const answers = answersOf(first.partition);
    first.engine.close();
    expect(() => {
      const { engine, partition } = openStore(adoptingLogEngine, OPTIONS, first.disk);
      engine.checkInvariants();
      expect(answersOf(partition)).toEqual(answers);
    }).not.toThrow();
  });
  expect(tally.valid).toBeGreaterThan(ROUNDS / 2);
});
