// A broker does each of its jobs in several steps, and we may look between any two of them.

import { expect, test } from "vitest";
import { FaultyDisk } from "../../disk/faulty-disk.ts";
import { DIR, overwrite, withCode } from "../../shared/segments/test-store.fixture.ts";
import {
  batch,
  brokerDisk,
  FOLDER,
  offsetEntry,
  pathOf,
  timeEntry,
  view,
} from "./broker.fixture.ts";
import { readAll } from "./cases.fixture.ts";
import { inspectKafka } from "../../inspect/kafka-files.ts";
import { PartitionView } from "./partition-view.ts";

const SUFFIXES = [".log", ".index", ".timeindex"];
const BATCH_BYTES = batch([10, 11]).length;
const SCOPE = { detail: "records", partition: null };

/** Batches of two records, each indexed but the first. */
function segment(base, batchCount, spareEntries = 0, spareLogBytes = 0) {
  const places = Array.from({ length: batchCount }, (_, place) => place);
  const indexed = places.slice(1);
  return {
    [`${base}.log`]: [
      ...places.map((place) => batch([base + 2 * place, base + 2 * place + 1])),
      Buffer.alloc(spareLogBytes),
    ],
    [`${base}.index`]: [
      ...indexed.map((place) => offsetEntry(2 * place + 1, place * BATCH_BYTES)),
      Buffer.alloc(8 * spareEntries),
    ],
    [`${base}.timeindex`]: [
      ...indexed.map((place) => timeEntry(1001 + base + 2 * place, 2 * place + 1)),
      Buffer.alloc(12 * spareEntries),
    ],
  };
}

/** Offsets 10 to 23, of which those from 18 on are in the active segment. */
function runningDisk(spareLogBytes = 0) {
  return brokerDisk({
    ...segment(10, 2),
    ...segment(14, 2),
    ...segment(18, 3, 600, spareLogBytes),
  });
}

function change(disk, name, work) {
  const file = disk.open(pathOf(name), "write");
  work(file);
  file.close();
}

function* writeInHalves(disk, name, bytes, position) {
  const half = bytes.length >> 1;
  yield change(disk, name, (file) => file.write(bytes, 0, half, position));
  yield change(disk, name, (file) => file.write(bytes, half, bytes.length - half, position + half));
}

function* append(disk, place) {
  const [first, position] = [18 + 2 * place, place * BATCH_BYTES];
  yield* writeInHalves(disk, "18.log", batch([first, first + 1]), position);
  yield* writeInHalves(disk, "18.index", offsetEntry(2 * place + 1, position), 8 * (place - 1));
  yield* writeInHalves(
    disk,
    "18.timeindex",
    timeEntry(1001 + first, 2 * place + 1),
    12 * (place - 1),
  );
}

function* rename(disk, base, from, to) {
  for (const suffix of SUFFIXES) {
    yield disk.rename(pathOf(`${base}${suffix}${from}`), pathOf(`${base}${suffix}${to}`));
  }
}

const JOBS = {
  *appends(disk) {
    for (let place = 3; place < 30; place++) yield* append(disk, place);
  },
  *rolls(disk) {
    yield* append(disk, 3);
    yield change(disk, "18.index", (file) => file.truncate(3 * 8));
    yield change(disk, "18.timeindex", (file) => file.truncate(3 * 12));
    yield change(disk, "18.log", (file) => file.truncate(4 * BATCH_BYTES));
    for (const [name, parts] of Object.entries(segment(26, 1, 600))) {
      yield overwrite(disk, pathOf(name), Buffer.concat(parts));
    }
  },
  *deletes(disk) {
    for (const base of [10, 14]) yield* rename(disk, base, "", ".deleted");
  },
  *compacts(disk) {
    const merged = {
      "10.log": [batch([11], { base: 10 }), batch([12, 13]), batch([14, 15]), batch([16, 17])],
      "10.index": [],
      "10.timeindex": [timeEntry(1017, 7)],
    };
    for (const [name, parts] of Object.entries(merged)) {
      yield overwrite(disk, pathOf(`${name}.cleaned`), Buffer.concat(parts));
    }
    yield* rename(disk, 10, ".cleaned", ".swap");
    yield* JOBS.deletes(disk);
    yield* rename(disk, 10, ".swap", "");
  },
  // Kafka forgets the entries that it cuts off, and leaves their bytes.
  *"truncates, as a follower"(disk) {
    yield change(disk, "18.log", (file) => file.truncate(BATCH_BYTES));
    yield* writeInHalves(disk, "18.log", batch([20, 21, 22, 23, 24]), BATCH_BYTES);
  },
};

/** The job begins at each of our calls in turn, and takes one step or many with every further call. */
function atEveryMoment(job, spareLogBytes, look) {
  for (const stepsPerCall of [1, 3, 1000]) {
    for (let first = 0, hasBegun = true; hasBegun; first++) {
      const disk = runningDisk(spareLogBytes);
      const steps = JOBS[job](disk);
      const advance = () => {
        for (let step = 0; step < stepsPerCall; step++) if (steps.next().done) break;
      };
      hasBegun = false;
      const watched = new FaultyDisk(disk, ({ number }) => {
        hasBegun ||= number >= first;
        if (hasBegun) advance();
      });
      try {
        look(watched, advance);
      } catch (error) {
        throw new Error(`from call ${first}, at ${stepsPerCall} steps a call`, { cause: error });
      }
    }
  }
}

const CASES = [...Object.keys(JOBS).map((job) => [job, 0]), ["appends", 5000], ["rolls", 5000]];

test.for(CASES)(
  "inspect finds no fault while a broker %s (%i bytes preallocated)",
  ([job, spareLogBytes]) => {
    atEveryMoment(job, spareLogBytes, (disk, pause) => {
      const seen = [...inspectKafka(DIR, SCOPE, disk, pause)];
      expect(seen.filter((each) => each.type === "damage" || each.isUnchecked)).toEqual([]);
      expect(seen[0].facts.endOffset).toBeGreaterThanOrEqual(job.startsWith("trunc") ? 20 : 24);
    });
  },
);

test.for(CASES.filter(([job]) => !job.startsWith("trunc")))(
  "a reader misses no record while a broker %s (%i bytes preallocated)",
  ([job, spareLogBytes]) => {
    atEveryMoment(job, spareLogBytes, (disk, pause) => {
      const partition = new PartitionView(FOLDER, disk, null, pause);
      const { startOffset, endOffset, warnings } = partition;
      const from = Math.max(11, startOffset);
      const offsets = readAll(partition).map(({ offset }) => offset);
      expect(endOffset).toBeGreaterThanOrEqual(24);
      expect(offsets.slice(offsets.indexOf(from))).toEqual(
        Array.from({ length: endOffset - from }, (_, place) => from + place),
      );
      expect(partition.offsetForTime(1023)).toBe(23);
      expect(warnings.filter((text) => !/preallocated|in place of/.test(text))).toEqual([]);
    });
  },
);

test.for(["10.log", "18.log", "14.index", "18.index"])(
  "damage in %s is found while the broker appends",
  (name) => {
    const disk = runningDisk();
    disk.flipBit(pathOf(name), name.endsWith("log") ? 70 : 6, 0);
    const steps = JOBS.appends(disk);
    const advance = () => void steps.next();
    const seen = [...inspectKafka(DIR, SCOPE, new FaultyDisk(disk, advance), advance)];
    expect(seen.filter(({ type }) => type === "damage")).toMatchObject([
      { file: pathOf(name), position: 0 },
    ]);
  },
);

test("bytes that no append explains, after an index's entries, are damage", () => {
  const disk = runningDisk();
  disk.flipBit(pathOf("18.index"), 4003, 0);
  expect([...inspectKafka(DIR, SCOPE, disk)].at(-1)).toMatchObject({ type: "damage" });
});

test.for([0, 40])(
  "a reader does not call it damage when a follower cuts its log and takes %i records",
  (count) => {
    const disk = runningDisk();
    const partition = view(disk);
    const offsets = Array.from({ length: count }, (_, place) => 20 + place);
    const log = [batch([18, 19]), ...(count > 0 ? [batch(offsets)] : [])];
    overwrite(disk, pathOf("18.log"), Buffer.concat(log));
    expect(() => partition.read(20)).toThrow(
      withCode("IO", /18\.log was .* since .* open it again/),
    );
  },
);

test("a partition that is deleted meanwhile does not stop the check of a broker's folder", () => {
  const disk = brokerDisk(segment(10, 2), runningDisk(), `${DIR}/events-1`);
  const seen = [];
  for (const each of inspectKafka(DIR, SCOPE, disk)) {
    if (seen.length === 0) disk.rename(`${DIR}/events-1`, `${DIR}/events-1.0a-delete`);
    seen.push(each);
  }
  expect(seen).toContainEqual({
    type: "note",
    text: expect.stringMatching(/events-1 was deleted/),
  });
});
