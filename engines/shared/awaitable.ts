// Lets one piece of logic serve callees that answer at once and those that answer later, without
// making a promise for the first kind.

import type { Awaitable } from "../contract.ts";

/** Like `then`, but what is synchronous stays so. */
export function after<Value, Result>(
  value: Awaitable<Value>,
  next: (value: Value) => Awaitable<Result>,
): Awaitable<Result> {
  return value instanceof Promise ? value.then(next) : next(value);
}

/** Calls `step` until it answers false. */
export function repeat(step: () => Awaitable<boolean>): Awaitable<void> {
  for (;;) {
    const goesOn = step();
    if (goesOn instanceof Promise) return repeatLater(goesOn, step);
    if (!goesOn) return;
  }
}

async function repeatLater(first: Promise<boolean>, step: () => Awaitable<boolean>): Promise<void> {
  for (let goesOn = await first; goesOn; ) goesOn = await step();
}
