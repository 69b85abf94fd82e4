import { expect, test } from "vitest";
import { Random } from "../../workloads/random.ts";
import { Receipts } from "./receipts.ts";

test.each([1, 2, 3])("receipts agree with a plain set of offsets, for seed %i", (seed) => {
  const random = new Random(seed);
  const receipts = new Receipts(0);
  const had = new Set();
  const below = (end) => Array.from({ length: end }, (_, offset) => offset);
  for (let step = 0; step < 600; step++) {
    const offset = random.below(100);
    expect(receipts.add(offset)).toBe(!had.has(offset));
    had.add(offset);
    if (step % 50 === 49) {
      receipts.skipTo(offset >> 1);
      for (const skipped of below(offset >> 1)) had.add(skipped);
    }
    expect(receipts.next).toBe(below(101).find((each) => !had.has(each)));
    expect(receipts.end).toBe(Math.max(...had) + 1);
    expect(receipts.missingBefore(offset)).toBe(
      below(offset).filter((each) => !had.has(each)).length,
    );
  }
});
