import { describe, expect, test } from "vitest";
import { Random } from "../../workloads/random.ts";
import { boundsOf, decideInSequence, decideOnce, pairedLoss, unpairedLoss } from "./decision.ts";

const LIMIT = -Math.log(0.95);
const ONE = { limit: LIMIT, gatedTimings: 1 };
const ROUNDS = 400;

function normal(random) {
  return Math.sqrt(-2 * Math.log(1 - random.next())) * Math.cos(2 * Math.PI * random.next());
}

/** The share of comparisons that end in each verdict. Only the first timing has the loss. */
function rates({ loss, others = 0, spread, pairs = 24, timings = 1, stalls = 0 }) {
  const random = new Random(7);
  const stall = () => (random.next() < stalls ? (random.next() < 0.5 ? 0.6 : -0.6) : 0);
  const counts = { regressed: 0, passed: 0, undecided: 0 };
  for (let round = 0; round < ROUNDS; round++) {
    const verdicts = Array.from({ length: timings }, (_, timing) => {
      const center = timing === 0 ? loss : others;
      const losses = Array.from(
        { length: pairs },
        () => center + spread * normal(random) + stall(),
      );
      return decideInSequence(losses, { limit: LIMIT, gatedTimings: timings }, true).verdict;
    });
    counts[["regressed", "undecided", "passed"].find((each) => verdicts.includes(each))]++;
  }
  return Object.fromEntries(Object.entries(counts).map(([name, count]) => [name, count / ROUNDS]));
}

describe("on invented timings", () => {
  test("identical engines pass, and raise no alarm", () => {
    const { regressed, passed } = rates({ loss: 0, spread: 0.06 });
    expect(regressed).toBe(0);
    expect(passed).toBeGreaterThanOrEqual(0.9);
  });

  test("a slowdown of 15% is caught, and never passes", () => {
    const { regressed, passed } = rates({ loss: Math.log(1.15), spread: 0.08 });
    expect(regressed).toBeGreaterThanOrEqual(0.95);
    expect(passed).toBe(0);
  });

  test("a change right at the limit gets each verdict at most 1 time in 20, over all looks", () => {
    const { regressed, passed } = rates({ loss: LIMIT, spread: 0.05, pairs: 70 });
    expect(regressed).toBeLessThanOrEqual(0.05);
    expect(passed).toBeLessThanOrEqual(0.05);
  });

  test("nor do ten timings at the limit raise more alarms than one", () => {
    const { regressed } = rates({ loss: LIMIT, others: LIMIT, spread: 0.05, timings: 10 });
    expect(regressed).toBeLessThanOrEqual(0.05);
  });

  test("a machine that stalls in one pair of twenty still lets it decide", () => {
    const noise = { spread: 0.04, stalls: 0.05 };
    expect(rates({ loss: 0, ...noise }).passed).toBeGreaterThanOrEqual(0.9);
    expect(rates({ loss: Math.log(1.15), ...noise }).regressed).toBeGreaterThanOrEqual(0.9);
  });

  test("too much noise is inconclusive, and neither a pass nor an alarm", () => {
    expect(rates({ loss: 0, spread: 0.4, pairs: 8 }).undecided).toBeGreaterThanOrEqual(0.9);
  });
});

describe("a sequence", () => {
  const slow = [0.2, 0.21, 0.19, 0.2];

  test("waits for three fresh pairs to confirm an alarm", () => {
    const verdictAfter = (fresh) => decideInSequence([...slow, ...fresh], ONE, false).verdict;
    expect(verdictAfter([])).toBe("undecided");
    expect(verdictAfter([0.2, 0.2])).toBe("undecided");
    expect(verdictAfter([0.2, 0, 0.2])).toBe("regressed");
    expect(verdictAfter([0, 0.2, 0])).toBe("undecided");
  });

  test("raises no unconfirmed alarm when the budget ends", () => {
    expect(decideInSequence(slow, ONE, true).verdict).toBe("undecided");
    expect(decideInSequence([...slow, 0.2], ONE, true).verdict).toBe("regressed");
  });

  test("decides only at its looks", () => {
    const same = [0.001, -0.001, 0, 0.002];
    expect(decideInSequence(same.slice(0, 3), ONE, false).verdict).toBe("undecided");
    expect(decideInSequence(same, ONE, false).verdict).toBe("passed");
  });

  test("has no interval from one pair", () => {
    expect(decideInSequence([0], ONE, true)).toMatchObject({ verdict: "undecided", bounds: null });
  });
});

describe("an interval", () => {
  const risks = { low: 0.025, high: 0.025 };

  test("of a few pairs is Student's", () => {
    const { low, high } = boundsOf(pairedLoss([1, 2, 3, 4, 5]), risks);
    expect(low).toBeCloseTo(3 - (2.7764 * Math.sqrt(2.5)) / Math.sqrt(5), 3);
    expect(high).toBeCloseTo(6 - low, 9);
  });

  test("of trimmed pairs covers the truth 19 times in 20", () => {
    const random = new Random(3);
    const covered = Array.from({ length: 2000 }, () => {
      const losses = Array.from({ length: 19 }, () => normal(random));
      const { low, high } = boundsOf(pairedLoss(losses), risks);
      return low < 0 && high > 0;
    });
    expect(covered.filter(Boolean).length / 2000).toBeCloseTo(0.95, 1.5);
  });

  test("of trials that ran apart has Welch's degrees of freedom", () => {
    const loss = unpairedLoss([10, 20, 30], [1, 2, 3, 4, 5]);
    expect(loss).toMatchObject({ center: 17, degreesOfFreedom: 2 });
    expect(loss.standardError).toBeCloseTo(Math.sqrt(100 / 3 + 2.5 / 5), 9);
    expect(decideOnce(unpairedLoss([9], [1, 2]), ONE).verdict).toBe("undecided");
  });
});
