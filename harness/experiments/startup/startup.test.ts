import { expect, test } from "vitest";
import { readSizes } from "../../cli/commands/startup.ts";
import { checkPlaces } from "../folders.ts";
import { describeEnds } from "./opening.ts";
import { labelOf, PARTITIONS, planStartup, SCENARIOS } from "./startup.ts";
import { checkAnswer, WrongContents } from "./steps.ts";

const places = checkPlaces(null, null);
const plan = (changes) =>
  planStartup({
    scenarios: SCENARIOS,
    engines: ["lsm"],
    sizes: [8],
    repeat: 2,
    places,
    ...changes,
  });

test("sizes come in any order and spelling, and no two share a name", () => {
  const sizes = readSizes(["1M, 1000001", "10k,10000,1001k"], PARTITIONS);
  expect(sizes).toEqual([10_000, 1_000_000, 1_000_001, 1_001_000]);
  expect(new Set(sizes.map(labelOf)).size).toBe(4);
  for (const bad of ["3", "0", "many", "10k,", "4.5"]) {
    expect(() => readSizes([bad], PARTITIONS)).toThrow(/--records/);
  }
});

test.each([
  [{ engines: ["raw-file"] }, /keeps no store/],
  [{ engines: ["lsm:label=node"] }, /another label/],
  [{ engines: ["lsm:pageBytes=1"] }, /no option "pageBytes"/],
  [{ sizes: [1e13] }, /Lower --records/],
])("refuses %j", async (changes, message) => {
  await expect(plan(changes)).rejects.toThrow(message);
});

test("a fingerprint follows the sizes, and not the engines or the other scenarios", async () => {
  const print = async (changes) => (await plan(changes)).workloads.at(-1).fingerprint;
  const alone = { scenarios: SCENARIOS.slice(-1), engines: ["btree"], repeat: 1 };
  expect(await print(alone)).toBe(await print({}));
  expect(await print({ sizes: [9] })).not.toBe(await print({}));
});

test("a timed open that lost or changed a record gives no time", () => {
  const ends = (endOffset, byte) =>
    describeEnds(0, endOffset, [{ offset: 0, timestamp: 1, value: Uint8Array.of(byte) }]);
  const check = (...partitions) => checkAnswer({ openMs: 3, partitions }, [ends(5, 1), ends(5, 2)]);
  expect(check(ends(5, 1), ends(5, 2))).toBe(3);
  expect(() => check(ends(5, 1), ends(4, 2))).toThrow(/topic0-1: it holds offsets 0 to 4, not/);
  expect(() => check(ends(5, 9), ends(5, 2))).toThrow(WrongContents);
  expect(() => checkAnswer({ problem: "torn", isCorrupt: true }, [])).toThrow(WrongContents);
});
