import { expect, test } from "vitest";
import { loadText, refusal } from "./load.fixture.ts";
import { loadWorkload } from "./load.ts";
import { estimateVolume } from "./size.ts";

/** Nominally 10 s of warm-up, 30 s of paced records and 60 s of everything. */
const MIXED = `
phases:
  - { name: fill, measured: false, produce: 1M }
  - { name: warm-up, measured: false, duration: 10s, produce: { rate: 1k } }
  - { name: paced, produce: { records: 30k, rate: 1k } }
  - name: all
    duration: 60s
    produce: { rate: 1k }
    consume: { rewind: 20 }
    lookup: { by: time, count: 500 }
    retention: { age: 20s, bytes: 1000, keep: 50% }
`;

test("shortening shrinks every time and amount by one factor", () => {
  const { workload, scaled } = loadText(MIXED, { durationMs: 10_000 });
  expect(workload.phases).toMatchObject([
    { produce: { records: 100_000 } },
    { durationMs: 1000 },
    { produce: { records: 3000, rate: 1000 } },
    {
      durationMs: 6000,
      consume: [{ rewind: { times: 2 } }],
      lookups: [{ count: 50 }],
      retention: { ageMs: 2000, bytes: 100, keep: 0.5, everyRecords: 1000 },
    },
  ]);
  expect(scaled).toHaveLength(9);
  expect(scaled).toContain("warm-up: duration 10 s → 1 s");
});

test("lengthening stretches times and paced counts, and nothing else", () => {
  expect(loadText(MIXED, { durationMs: 200_000 }).scaled).toEqual([
    "warm-up: duration 10 s → 20 s",
    "paced: records 30,000 → 60,000",
    "all: duration 1 min → 2 min",
  ]);
});

test("nothing shrinks to zero", () => {
  const { phases } = loadText(MIXED, { durationMs: 1 }).workload;
  expect(phases[1]?.durationMs).toBe(1);
  expect(phases[3]).toMatchObject({ lookups: [{ count: 1 }], retention: { ageMs: 1, bytes: 1 } });
});

test("a phase with both bounds counts for the one that it reaches first", () => {
  const text = "phases: { name: p, duration: 1h, produce: { records: 10k, rate: 1k } }";
  expect(loadText(text, { durationMs: 5000 }).workload.phases[0]?.produce?.records).toBe(5000);
});

test("without any planned time, measured phases share the duration as a cap", () => {
  const { workload, scaled } = loadWorkload("lookup", { durationMs: 3000 });
  expect(workload.phases.map((phase) => phase.durationMs)).toEqual([null, 1500, 1500]);
  expect(scaled[0]).toBe("offset-lookup: stops after at most 1.5 s");
});

test.each([0, -1, Number.NaN, Infinity])("a duration of %d is refused", (durationMs) => {
  expect(refusal(() => loadWorkload("tail", { durationMs }))).toContain("--duration");
});

function volumeOf(...phases: string[]) {
  const list = phases.map((phase, index) => `  - { name: p${index}, ${phase} }`).join("\n");
  const data = "partitions: 2\nvalueBytes: 90\nkeys: { bytes: 10 }";
  return estimateVolume(loadText(`${data}\nphases:\n${list}`).workload);
}

test.each([
  [["produce: 1k", "produce: 2k"], 3000],
  [["duration: 2s, produce: { rate: 1k }"], 2000],
  [["duration: 2s, produce: { rate: 1k, records: 500 }"], 500],
  [["produce: 1k", "retention: { keep: 10% }", "produce: 500"], 1000],
  [["produce: 1k", "retention: { keep: 10% }", "produce: 2k"], 2100],
  [["produce: 1M, retention: { bytes: 50kB, everyRecords: 10 }"], 1010],
  [["produce: { records: 1M, rate: 1k }, retention: { age: 3s, everyRecords: 10 }"], 3010],
  [["produce: 5k", "produce: 1M, retention: { bytes: 100, everyRecords: 10 }"], 5010],
])("%j holds at most %d records", (phases, records) => {
  expect(volumeOf(...phases)).toEqual({
    peakRecords: records,
    peakBytes: records * 100,
    isOpenEnded: false,
  });
});

test.each(["max", "search"])("a timed phase at rate %s is open-ended", (rate) => {
  expect(volumeOf("produce: 5", `duration: 1h, produce: { rate: ${rate} }`)).toEqual({
    peakRecords: 5,
    peakBytes: 500,
    isOpenEnded: true,
  });
});
