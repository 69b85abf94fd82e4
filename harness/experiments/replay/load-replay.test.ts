import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { batch } from "../../../engines/adapters/kafka-files/broker.fixture.ts";
import { refusal } from "../../../workloads/load.fixture.ts";
import { RecordSource } from "../../../workloads/operations/record-source.ts";
import { readSteps } from "../../../workloads/traffic/columns.ts";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { appendedBy, recordAt, replayOf, START, writePartition } from "./replay.fixture.ts";

const WEEK_MS = 7 * 86_400_000;
const steady = (count, stepMs) =>
  Array.from({ length: count }, (_, index) => [recordAt(index * stepMs)]);
const secondsOf = ({ produce }) => produce.records / produce.rate;

/** A batch for each list of timestamps. */
function stamped(batches, dir = writePartition([])) {
  const times = batches.flat();
  let next = 0;
  const log = batches.map((each) =>
    batch(
      each.map(() => next++),
      { timeOf: (offset) => times[offset] },
    ),
  );
  writeFileSync(join(dir, `${"0".repeat(20)}.log`), Buffer.concat(log));
  return dir;
}

describe("sizes", () => {
  const week = () => writePartition(steady(100, WEEK_MS / 100));

  test("a tiny partition is repeated, and its week takes seconds", () => {
    const { phase, summary } = replayOf(week());
    expect(phase("append").produce.records).toBe(50_000);
    expect(secondsOf(phase("recorded-pace"))).toBeCloseTo(3);
    expect(summary).toContain("100 records (1,000 bytes) in 100 batches, over 7 d");
    expect(summary).toContain("the traffic repeated 500 times");
    expect(summary).toContain("at 4,030,000× the recorded speed");
  });

  test("partitions end together, so that their rates stay in proportion", () => {
    const broker = scratchFolder();
    writePartition(steady(100, 1), { dir: join(broker, "busy-0") });
    writePartition(steady(100, 10), { dir: join(broker, "quiet-0") });
    writePartition([[recordAt(5000)]], { dir: join(broker, "recent-0") });
    const { workload, summary } = replayOf(broker, ["records=90"]);
    expect(workload.traffic.partitions.map(({ batchRecords }) => batchRecords)).toEqual([
      "1*30",
      "1*3",
    ]);
    expect(summary).toContain("having no records in that time: 1");
  });

  test("--duration chooses the speed, or with a speed the amount", () => {
    const short = replayOf(week(), [], 300);
    expect(secondsOf(short.phase("recorded-pace"))).toBeCloseTo(0.3);
    expect(short.phase("append").produce.records).toBe(5000);
    expect(short.scaled).toHaveLength(2);
    const cut = replayOf(week(), ["speed=6048x"], 10_000).phase("recorded-pace");
    expect(cut.produce.records).toBe(10);
    expect(secondsOf(cut)).toBeCloseTo(10);
  });

  test("a speed that would fill --duration with too many records is refused", () => {
    expect(refusal(() => replayOf(week(), ["speed=1e12"], WEEK_MS))).toContain("Lower either");
  });

  test("time is never stretched unasked", () => {
    expect(replayOf(writePartition(steady(100, 1)), [], 60_000).summary).toContain(
      "at 1× the recorded",
    );
  });
});

describe("unusual partitions", () => {
  test("one instant is played evenly, and has no speed", async () => {
    const dir = writePartition(steady(4, 0));
    const { workload, summary } = replayOf(dir, [], 4000);
    const { batches, timesMs } = await appendedBy(workload, ["recorded-pace"]);
    expect(timesMs.slice(0, 6)).toEqual([0, 2, 4, 6, 8, 10]);
    expect(batches.at(-1).records[0].timestamp).toBe(START);
    expect(summary).toContain("no pace of its own");
    expect(refusal(() => replayOf(dir, ["speed=2"]))).toContain("all batches have one timestamp");
  });

  test.each([
    [[-1, 5, -1, 9], [5, 5, 5, 9], "given that of the one before: 2"],
    [[-1, -1], [0, 0], "without a timestamp, given 0: 2"],
  ])("the timestamps %j become %j", (given, expected, note) => {
    const { workload, summary } = replayOf(stamped(given.map((timestamp) => [timestamp])));
    expect(readSteps(workload.traffic.partitions[0].timestampSteps)).toEqual(expected);
    expect(summary).toContain(note);
  });

  test("repeating never takes a timestamp out of range", () => {
    const batches = [0, 9e13].map((timestamp) => [{ timestamp, value: null }]);
    const source = new RecordSource(replayOf(writePartition(batches)).workload, 1);
    const times = source.batchAt(0, 0, 600).map(({ timestamp }) => timestamp);
    expect(times.filter((time) => Number.isSafeInteger(time) && time >= 0)).toHaveLength(600);
  });

  test.each([
    ["an earlier segment", 0, 2],
    ["the last segment", 3, 5],
  ])("damage in %s ends the traffic, with a warning", (_, segment, records) => {
    const dir = writePartition(steady(3, 1), { dir: writePartition(steady(3, 1)), from: 3 });
    const path = join(dir, `${String(segment).padStart(20, "0")}.log`);
    const bytes = readFileSync(path);
    bytes[bytes.length - 3] ^= 1;
    writeFileSync(path, bytes);
    const { workload, warnings } = replayOf(dir);
    expect(workload.traffic.records).toBe(records);
    expect(warnings).toContainEqual(expect.stringContaining(path));
  });

  test("a folder with nothing to replay is refused", () => {
    expect(refusal(() => replayOf(writePartition([])))).toContain("no records to replay");
    expect(refusal(() => replayOf(scratchFolder()))).toContain("not a Kafka partition");
    expect(refusal(() => replayOf(join(scratchFolder(), "gone")))).toContain("no such folder");
  });
});

describe("timestamps that are not milliseconds since 1970", () => {
  const columnsOf = ({ workload }, partition = 0) => {
    const { arrivalSteps, timestampSteps } = workload.traffic.partitions[partition];
    return { arrivals: readSteps(arrivalSteps), timestamps: readSteps(timestampSteps) };
  };
  const STEPS_MS = [0, 1000, 2000, 7000];
  const nanos = (timeMs) => BigInt(START + timeMs) * 1_000_000n;

  test.each([
    ["nanoseconds", nanos],
    ["microseconds", (timeMs) => (START + timeMs) * 1000],
    ["seconds", (timeMs) => (START + timeMs) / 1000],
  ])("%s keep their pace, with a warning", (unit, stamp) => {
    const replay = replayOf(stamped(STEPS_MS.map((timeMs) => [stamp(timeMs)])));
    expect(columnsOf(replay)).toEqual({
      arrivals: STEPS_MS,
      timestamps: STEPS_MS.map((timeMs) => START + timeMs),
    });
    expect(replay.warnings.join()).toMatch(new RegExp(`out of range.*look like ${unit}`));
    expect(replay.summary).toContain(`stamped in ${unit}`);
    expect(replay.summary).not.toMatch(/without a timestamp|one instant|no pace/);
  });

  test("units may be mixed with each other and with -1, even in one batch", () => {
    const replay = replayOf(
      stamped([[nanos(0), -1], [START + 1000], [-1, (START + 2000) * 1000], [nanos(7000) + 1n]]),
    );
    expect(columnsOf(replay).arrivals).toEqual(STEPS_MS);
    expect(replay.summary).toContain("given that of the one before: 2");
  });

  test("gaps of less than a millisecond stay", () => {
    const replay = replayOf(stamped([0n, 100_000n, 700_000n].map((gap) => [nanos(0) + gap])));
    expect(columnsOf(replay).arrivals).toEqual([0, 0.1, 0.7]);
  });

  test("times before 1970 keep their pace and their order", () => {
    const replay = replayOf(stamped(STEPS_MS.map((timeMs) => [timeMs - 3000])));
    expect(columnsOf(replay)).toEqual({ arrivals: STEPS_MS, timestamps: STEPS_MS });
    expect(replay.summary).toMatch(/before 1970.*: 3/);
    expect(replay.summary).not.toContain("without a timestamp");
  });

  test("traffic without any timestamp is not said to have come at one instant", () => {
    expect(replayOf(stamped([[-1], [-1]])).summary).not.toMatch(/one instant|the one before/);
  });

  test("a partition without timestamps does not cut the others short", () => {
    const broker = scratchFolder();
    const folder = (name) => writePartition([], { dir: join(broker, name) });
    stamped(
      Array.from({ length: 20 }, () => [-1]),
      folder("a-0"),
    );
    stamped(
      STEPS_MS.map((timeMs) => [START + timeMs]),
      folder("b-0"),
    );
    const replay = replayOf(broker, ["records=10"]);
    expect(columnsOf(replay, 1).arrivals).toEqual(STEPS_MS);
    expect(columnsOf(replay, 0).arrivals).toEqual([0, 1750, 3500, 5250, 7000]);
  });
});

describe("--set", () => {
  const dir = () => writePartition(steady(10, 1000));

  test("reaches what a replay shares with other workloads", () => {
    const { workload, phase } = replayOf(dir(), [
      "sync=batch",
      "phases.scan=none",
      "cacheBytes=8MiB",
    ]);
    expect(phase("recorded-pace").sync).toEqual({ kind: "batch" });
    expect(phase("scan")).toBeUndefined();
    expect(workload.cacheBytes).toBe(8 * 2 ** 20);
  });

  test.each([
    ["batch=5", "the recorded traffic decides this"],
    ["phases.append.produce.batch=5", "the recorded traffic decides this"],
    ["valueBytes.max=5", "the recorded traffic decides this"],
    ["rate=10k", "--set speed=N"],
    ["workers=2", "one thread"],
    ["sped=2", '"speed"'],
    ["speed=0", "more than 0"],
    ["speed=0.00000000001", "over the limit of 3,650 d"],
    ["phases.recorded-pace=none speed=2", "changes nothing"],
  ])("%s is refused", (set, message) => {
    expect(refusal(() => replayOf(dir(), set.split(" ")))).toContain(message);
  });
});

test("the workload follows from sizes and times alone", () => {
  const workloadOf = (value) =>
    replayOf(writePartition([[{ timestamp: START, value: Buffer.from(value) }]])).workload;
  expect(workloadOf("secret")).toEqual(workloadOf("public"));
  expect(workloadOf("secret")).not.toEqual(workloadOf("secrets"));
});
