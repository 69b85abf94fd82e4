import { expect, test } from "vitest";
import { withShortGaps } from "./io-map.ts";

const sampleAt = (positionBytes) => ({ positionBytes, lengthBytes: positionBytes.map(() => 100) });

test("a stream keeps its shape, however far away the journal lies", () => {
  const stream = Array.from({ length: 50 }, (_, index) => 5e9 + index * 100);
  const [journal, ...starts] = withShortGaps(sampleAt([1000, ...stream]));
  expect(journal).toBe(0);
  expect(starts[0]).toBeLessThan(1000);
  expect(starts.map((start) => start - starts[0])).toEqual(stream.map((at) => at - 5e9));
});

test("a cloud keeps its spread", () => {
  const cloud = Array.from({ length: 200 }, (_, index) => ((index * 7919) % 200) * 1e6);
  expect(withShortGaps(sampleAt(cloud))).toEqual(cloud);
});
