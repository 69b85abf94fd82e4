// A check that must go on after damage yields its errors in place of throwing them.

import { caughtDamage, EngineError } from "../errors.ts";

/** A call's result, or the `CORRUPT` error that it threw. */
export function attempt<Result>(call: () => Result): Result | EngineError {
  try {
    return call();
  } catch (error) {
    return caughtDamage(error);
  }
}

export function isDamage(finding: unknown): finding is EngineError {
  return finding instanceof EngineError;
}
