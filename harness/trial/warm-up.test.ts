import { expect, test } from "vitest";
import { WarmUp } from "./warm-up.ts";

/** Rounds of 100 ms, with the rates of their phases. */
function endOf(ratesAt: (elapsedMs: number) => number[]) {
  const warmUp = new WarmUp();
  for (let elapsedMs = 100; ; elapsedMs += 100) {
    warmUp.noteRound(elapsedMs, ratesAt(elapsedMs));
    if (warmUp.isOver) return elapsedMs;
  }
}

test("a program that starts at its full rate needs two rounds, whatever the noise", () => {
  expect(endOf((ms) => [ms === 100 ? 100 : 108, Number.NaN])).toBe(200);
});

test("a pause between two gains is waited out, in any phase", () => {
  const rate = (ms: number) => (ms < 1000 ? 2 ** (ms / 100) : ms < 1900 ? 1024 : 5000);
  expect(endOf((ms) => [100, rate(ms)])).toBe(3800);
});

test("a program that never settles is measured all the same", () => {
  expect(endOf((ms) => [2 ** (ms / 100)])).toBe(15_000);
});
