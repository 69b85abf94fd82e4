import assert from "node:assert/strict";
import type { EngineErrorCode } from "../../engines/contract.ts";
import { systemCode } from "../../engines/errors.ts";

/** The call throws, or rejects, with this code. */
export async function assertFails(code: EngineErrorCode, call: () => unknown): Promise<void> {
  await assert.rejects(async () => call(), { code }, `${String(call)} must fail with ${code}`);
}

/** Runs a call, and returns its error if that has one of the codes. Any other error is thrown. */
export async function tolerate(
  codes: readonly EngineErrorCode[],
  call: () => unknown,
): Promise<Error | null> {
  try {
    await call();
    return null;
  } catch (error) {
    if (codes.includes(systemCode(error) as EngineErrorCode)) return error as Error;
    throw error;
  }
}

/** Puts what is needed to repeat a failure in front of its message, and keeps its code. */
export async function during<Result>(
  circumstance: string,
  check: () => Promise<Result>,
): Promise<Result> {
  try {
    return await check();
  } catch (cause) {
    const problem = cause instanceof Error ? cause.message : String(cause);
    const failure = new Error(`${circumstance}: ${problem}`, { cause });
    throw Object.assign(failure, { code: systemCode(cause) });
  }
}
