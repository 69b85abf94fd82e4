// When the gate stops, on invented pairs that take an invented time.

import { afterEach, expect, test, vi } from "vitest";
import { timedPhase } from "../micro/benchmark.ts";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { readCompareFlags } from "../../cli/compare.ts";
import { compareEngines } from "./engines.ts";
import { LiveSides } from "./pair.ts";

vi.mock("./pair.ts");
afterEach(() => vi.useRealTimers());

/** In each pair the head takes the next of `slowdowns` times as long as the base, round and round. */
async function gateOn(slowdowns, pairSeconds) {
  const settings = readCompareFlags({
    dataDir: scratchFolder(),
    budget: "60s",
    failOver: ["5%,instructions=off"],
  });
  const rated = (value) => ({
    status: "ok",
    phases: [timedPhase("append", 1, [{ operation: "append", metric: "throughput", value }])],
  });
  let pairs = 0;
  vi.useFakeTimers({ toFake: ["performance"] });
  vi.spyOn(LiveSides.prototype, "end").mockResolvedValue([]);
  vi.spyOn(LiveSides.prototype, "runPair").mockImplementation(async () => {
    vi.advanceTimersByTime(1000 * pairSeconds);
    return [rated(1000), rated(1000 / slowdowns[pairs++ % slowdowns.length])];
  });
  const watch = { signal: new AbortController().signal };
  return (await compareEngines({ ...settings, base: "lsm", head: "btree" }, watch)).comparison;
}

test.each([
  ["an equal head passes at the first look", [1, 1.001], 5, "passed", 4],
  ["a slow head is confirmed by three more pairs", [1.2, 1.201], 5, "regressed", 7],
  ["noise goes on until the budget ends", [0.7, 1.4], 5, "inconclusive", 12],
  ["long pairs end with the budget too", [1.2, 1.3], 25, "inconclusive", 2],
  ["a far slower head cannot get away by using it up", [1.8, 1.9], 25, "regressed", 7],
  ["clear evidence needs no more pairs", [9, 11], 25, "regressed", 3],
  ["one stall overruns it only until it is outweighed", [2, 1, 1, 1], 70, "inconclusive", 2],
  ["no overrun goes past the first alarm", [0.5, 40], 25, "inconclusive", 7],
])("%s", async (_, slowdowns, pairSeconds, verdict, pairs) => {
  expect(await gateOn(slowdowns, pairSeconds)).toMatchObject({ verdict, pairs });
});
