import { expect, test } from "vitest";
import { Random } from "../../../workloads/random.ts";
import { allowedCores, Side, takeTurns } from "./pair.ts";
import { TurnClock } from "./turn-clock.ts";

/** Two sides whose operations take these times. Returns each turn as [side, from, to]. */
async function turnsOf(operationMs, operations = [400, 400]) {
  const turns = [];
  const sides = [new Side(), new Side()];
  const act = async (each, side) => {
    let turn = await each.onHalt({ kind: "meeting", isTimed: true });
    for (let done = 0; ; ) {
      const { forMs = Infinity, untilOperations = Infinity } = turn;
      const from = done;
      done = Math.min(
        operations[side],
        untilOperations,
        done + Math.ceil(forMs / operationMs[side]),
      );
      turns.push([side, from, done]);
      if (done === operations[side]) break;
      turn = await each.onHalt({ kind: "pause", operations: done });
    }
    await each.onHalt({ kind: "meeting", isTimed: false });
    turns.push("free");
    each.onEnd();
  };
  await Promise.all([takeTurns(sides, new Random(1)), ...sides.map(act)]);
  return turns;
}

test("both sides do the same operations in each round, and either may lead", async () => {
  const turns = (await turnsOf([1, 3])).slice(0, -2);
  const rounds = Array.from({ length: turns.length / 2 }, (_, at) =>
    turns.slice(2 * at, 2 * at + 2),
  );
  for (const [[leader, ...stretch], follower] of rounds) {
    expect(follower).toEqual([1 - leader, ...stretch]);
  }
  const ledByBase = rounds.filter(([[leader]]) => leader === 0).length;
  expect(rounds.length).toBeGreaterThan(10);
  expect(ledByBase / rounds.length).toBeGreaterThan(0.25);
  expect(ledByBase / rounds.length).toBeLessThan(0.75);
});

test("nobody does untimed work while the other side is still being timed", async () => {
  const turns = await turnsOf([1, 1], [25, 400]);
  expect(turns.slice(-3)).toEqual([[1, expect.any(Number), 400], "free", "free"]);
});

test("a side's clock leaves out the other's turns, and ends its own by time or by count", () => {
  let realMs = 0;
  const halts = [];
  const turns = [{ forMs: 3 }, { untilOperations: 5 }, {}];
  const inner = { now: () => realMs, waitUntil: (timeMs) => (realMs = timeMs), spunMs: 0 };
  const clock = new TurnClock(inner, (halt) => {
    realMs += 1000;
    return turns[halts.push(halt) - 1];
  });
  clock.meet(true);
  for (let operation = 0; operation < 9; operation++) {
    clock.beforeOperation();
    realMs++;
    clock.now();
  }
  expect(halts.map(({ operations }) => operations)).toEqual([undefined, 3, 5]);
  expect(clock.now()).toBe(9);
  clock.waitUntil(20);
  expect(clock.now()).toBe(20);
});

test("the allowed cores are read from ranges and single numbers", () => {
  expect(allowedCores("Cpus_allowed:\tff\nCpus_allowed_list:\t0-2,7\n")).toEqual([0, 1, 2, 7]);
  expect(allowedCores("Name:\tnode\n")).toEqual([]);
});
