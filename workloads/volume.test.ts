import { expect, test } from "vitest";
import { loadText } from "./load.fixture.ts";
import { estimateVolume } from "./volume.ts";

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
