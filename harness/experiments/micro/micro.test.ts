import { expect, test } from "vitest";
import { Random } from "../../../workloads/random.ts";
import { BENCHMARKS } from "./benchmarks/registry.ts";
import { planMicro } from "./micro.ts";
import { chooseByName } from "./suite.ts";

const CASES = BENCHMARKS.flatMap(({ name, sizes, implementations }) =>
  implementations.map((each) => ({ ...each, name, size: sizes[0] })),
);

test.each(CASES)("$name, $id: gives the right results", ({ name, size, prepare, whyMissing }) => {
  if (whyMissing) return;
  const { call, answers } = prepare(size, new Random(1));
  expect(answers.filter((answer, input) => call(input) !== answer)).toEqual([]);
  expect(new Set(answers).size).toBeGreaterThan(name === "bloom-probe" ? 0 : 5);
});

test("any part of a name chooses, and a part that no name has is refused", () => {
  const chosen = (...words) => chooseByName(BENCHMARKS, words).map(({ name }) => name);
  expect(chosen()).toHaveLength(BENCHMARKS.length);
  expect(chosen("Bloom, search", "page")).toEqual(["index-search", "page-search", "bloom-probe"]);
  expect(() => chosen("encode", "cheksum")).toThrow(/"cheksum".*Did you mean "checksum"/);
  expect(() => chosen("")).toThrow(/No benchmark has ""/);
});

test("a fingerprint follows the work, and not what ran beside it or for how long", () => {
  const prints = (...request) => planMicro(...request).workloads.map((each) => each.fingerprint);
  const all = prints(BENCHMARKS, 5, 100);
  expect(new Set(all).size).toBe(BENCHMARKS.length);
  expect(prints([BENCHMARKS[1]], 2, 900)).toEqual([all[1]]);
  expect(prints([{ ...BENCHMARKS[1], sizes: [8] }], 5, 100)).not.toEqual([all[1]]);
});
