// How a check expects, tolerates and describes a failure.

import assert from "node:assert/strict";
import { inspect } from "node:util";
import type { EngineErrorCode, NewRecord } from "../../engines/contract.ts";
import { systemCode } from "../../engines/errors.ts";
import { plural } from "../../workloads/quantity-text.ts";
import { payloadBytes } from "./records.ts";

/** The call throws, or rejects, with this code. */
export async function assertFails(code: EngineErrorCode, call: () => unknown): Promise<void> {
  await assert.rejects(async () => call(), { code }, `${String(call)} must fail with ${code}`);
}

/** Runs a call, and returns its error if that has one of the codes. Any other error is thrown. */
export async function tolerate(
  codes: readonly string[],
  call: () => unknown,
): Promise<Error | null> {
  try {
    await call();
    return null;
  } catch (error) {
    if (codes.includes(String(systemCode(error)))) return error as Error;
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
    const failure = new Error(`${circumstance}: ${messageOf(cause)}`, { cause });
    throw Object.assign(failure, { code: systemCode(cause) });
  }
}

/** A failure at the end of a sequence of steps, which a shrinker can therefore shorten. */
export class SequenceFailure extends Error {
  /** The operations up to the failure, one a line. */
  readonly operations: readonly string[];
  readonly stepCount: number;
  /** What was done to the engine, or null if it failed on a sound disk. */
  readonly fault: string | null;

  constructor(
    cause: unknown,
    operations: readonly string[],
    stepCount: number,
    fault: string | null,
  ) {
    const circumstance = `step ${stepCount} (${operations.at(-1)})${fault === null ? "" : `, ${fault}`}`;
    super(`${circumstance}: ${messageOf(cause)}`, { cause });
    this.operations = operations;
    this.stepCount = stepCount;
    this.fault = fault;
  }
}

/** A plug-in may throw anything. */
export function messageOf(error: unknown): string {
  if (error instanceof Error) return error.message;
  return typeof error === "string" ? error : inspect(error, { breakLength: Infinity });
}

/** The error that `during` and `SequenceFailure` have wrapped. */
export function firstError(error: unknown): unknown {
  const isWrapper = error instanceof Error && error.message.endsWith(`: ${messageOf(error.cause)}`);
  return isWrapper && error.cause !== undefined ? firstError(error.cause) : error;
}

const LISTED_RECORDS = 3;

/** An append in words, as one of the operations of a `SequenceFailure`. */
export function appendText(records: readonly NewRecord[], offset: number): string {
  if (records.length <= LISTED_RECORDS) {
    return `append at ${offset}: ${records.map(recordText).join(" ")}`;
  }
  const bytes = records.reduce((total, record) => total + payloadBytes(record), 0);
  return `append at ${offset}: ${records.length} records, ${plural(bytes, "byte")} in all`;
}

function recordText({ timestamp, key, value, headers = [] }: NewRecord): string {
  const parts = [`time ${timestamp}`];
  if (key) parts.push(`key ${key.length} B`);
  parts.push(value === null ? "value null" : `value ${value.length} B`);
  if (headers.length > 0) parts.push(plural(headers.length, "header"));
  return `[${parts.join(", ")}]`;
}
