import assert from "node:assert/strict";
import type { EngineErrorCode } from "../../engines/contract.ts";
import { systemCode } from "../../engines/errors.ts";

/** The call throws, or rejects, with this code. */
export async function assertFails(code: EngineErrorCode, call: () => unknown): Promise<void> {
  await assert.rejects(async () => call(), { code }, `${String(call)} must fail with ${code}`);
}

/** Runs a call, and returns its error if that has the code. Any other error is thrown. */
export async function catchCode(code: EngineErrorCode, call: () => unknown): Promise<Error | null> {
  try {
    await call();
    return null;
  } catch (error) {
    if (systemCode(error) === code) return error as Error;
    throw error;
  }
}

/** Puts what is needed to repeat a failure in front of its message. */
export async function during<Result>(
  circumstance: string,
  check: () => Promise<Result>,
): Promise<Result> {
  try {
    return await check();
  } catch (cause) {
    const problem = cause instanceof Error ? cause.message : String(cause);
    throw new Error(`${circumstance}: ${problem}`, { cause });
  }
}
