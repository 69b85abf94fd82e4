import { expect, test } from "vitest";
import { healthOf, outagesOf } from "./outages.ts";

const wait = (partition, fromMs, untilMs) => ({ partition, fromMs, untilMs });

test("a silence is an outage, and a backlog that is being answered is not", () => {
  const waits = [wait(0, 0, 10), wait(0, 5, 1000), wait(1, 6, 20), wait(0, 20, 1100)];
  expect(outagesOf(waits, 250, 2000)).toEqual([wait(0, 10, 1000)]);
});

test("an outage that never ends counts once, unless it had only just begun", () => {
  const waits = [wait(0, 500, Infinity), wait(0, 600, Infinity), wait(1, 1900, Infinity)];
  expect(outagesOf(waits, 250, 2000)).toEqual([wait(0, 500, Infinity)]);
});

test("health counts the outages that overlap", () => {
  const states = [
    { atMs: 0, brokers: ["in-sync"] },
    { atMs: 8, brokers: ["down"] },
  ];
  const health = healthOf(states, [wait(0, 10, 30), wait(1, 20, Infinity)]);
  expect(health.map(({ atMs, unavailable, brokers }) => [atMs, unavailable, ...brokers])).toEqual([
    [0, 0, "in-sync"],
    [8, 0, "down"],
    [10, 1, "down"],
    [20, 2, "down"],
    [30, 1, "down"],
  ]);
});
