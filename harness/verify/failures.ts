// How a check expects, tolerates and describes a failure, and how a failing sequence is shrunk.

import assert from "node:assert/strict";
import { inspect } from "node:util";
import type { EngineErrorCode, NewRecord } from "../../engines/contract.ts";
import { systemCode } from "../../engines/errors.ts";
import { plural } from "../../workloads/quantity-text.ts";
import type { Encoding } from "./encoded.ts";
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
  /** The engine's system calls up to the fault, if it was traced. */
  calls?: readonly string[];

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
export function appendText(
  records: readonly NewRecord[],
  offset: number,
  encoding?: Encoding,
): string {
  const call = `${encoding === undefined ? "append" : `appendEncoded ${encoding}`} at ${offset}`;
  return `${call}: ${batchText(records)}`;
}

export function batchText(records: readonly NewRecord[]): string {
  if (records.length <= LISTED_RECORDS) return records.map(recordText).join(" ");
  const bytes = records.reduce((total, record) => total + payloadBytes(record), 0);
  return `${records.length} records, ${plural(bytes, "byte")} in all`;
}

function recordText({ timestamp, key, value, headers = [] }: NewRecord): string {
  const parts = [`time ${timestamp}`];
  if (key) parts.push(`key ${key.length} B`);
  parts.push(value === null ? "value null" : `value ${value.length} B`);
  if (headers.length > 0) parts.push(plural(headers.length, "header"));
  return `[${parts.join(", ")}]`;
}

interface Shrinkable<Step> {
  steps: readonly Step[];
  /** Throws a `SequenceFailure` if these steps still fail. */
  retry: (steps: readonly Step[]) => Promise<unknown>;
  /** Makes steps that have lost some of their number valid again. */
  mend: (steps: readonly Step[]) => readonly Step[];
  attempts: number;
}

/**
 * Makes a failing sequence short by trying it again without ever smaller parts of it. The effort is
 * bounded by attempts and not by time, so that the same failure always shrinks to the same sequence.
 */
export async function shrink<Step extends object>(
  { steps, retry, mend, attempts }: Shrinkable<Step>,
  first: SequenceFailure,
): Promise<SequenceFailure> {
  let failure = first;
  let best = steps.slice(0, first.stepCount);
  let attemptsLeft = attempts;

  const stillFails = async (candidate: readonly Step[]): Promise<boolean> => {
    attemptsLeft--;
    try {
      await retry(candidate);
    } catch (error) {
      if (!(error instanceof SequenceFailure)) return false;
      failure = error;
      best = candidate.slice(0, error.stepCount);
      return true;
    }
    return false;
  };

  const dropRuns = async (length: number) => {
    for (
      let end = best.length;
      end > 0 && attemptsLeft > 0;
      end = Math.min(best.length, end - length)
    ) {
      const candidate = mend([...best.slice(0, Math.max(0, end - length)), ...best.slice(end)]);
      if (candidate.length > 0 && candidate.length < best.length) await stillFails(candidate);
    }
  };

  const simplifyBatches = async () => {
    for (let index = 0; index < best.length; index++) {
      const step = best[index]!;
      for (const records of "records" in step ? simpler(step.records as NewRecord[]) : []) {
        if (attemptsLeft <= 0) return;
        if (!(await stillFails(best.with(index, { ...step, records })))) continue;
        index--;
        break;
      }
    }
  };

  for (let length = best.length >> 1; length > 1; length >>= 1) await dropRuns(length);
  for (let before: unknown; before !== best; ) {
    before = best;
    await dropRuns(1);
    await simplifyBatches();
  }
  return failure;
}

/** Each has fewer records or fewer parts than the batch, so simplifying comes to an end. */
function simpler(records: readonly NewRecord[]): NewRecord[][] {
  const half = records.length >> 1;
  const halves = half === 0 ? [] : [records.slice(0, half), records.slice(half)];
  const isPlain = records.every((record) => !("key" in record || "headers" in record));
  return isPlain
    ? halves
    : [...halves, records.map(({ timestamp, value }) => ({ timestamp, value }))];
}
