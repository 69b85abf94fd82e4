// A check that must go on after damage yields its errors in place of throwing them.

import { EngineError } from "../errors.ts";
import type { Damage } from "../inspection.ts";

/** A call's result, or the `CORRUPT` error that it threw. */
export function attempt<Result>(call: () => Result): Result | EngineError {
  try {
    return call();
  } catch (error) {
    return caughtDamage(error);
  }
}

/** Throws any other error on. */
export function caughtDamage(error: unknown): EngineError {
  if (error instanceof EngineError && error.code === "CORRUPT") return error;
  throw error;
}

export function isDamage(finding: unknown): finding is EngineError {
  return finding instanceof EngineError;
}

export function damageOf({ file = "", position = 0, message }: EngineError): Damage {
  const problem = message.replace(`${file} is damaged at byte ${position}: `, "");
  return { type: "damage", file, position, problem };
}
