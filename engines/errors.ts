// How an engine fails. Every failure is an `EngineError`, and damage is one with the code `CORRUPT`.

import type { EngineErrorCode } from "./contract.ts";

/** Every failure of an engine. Programs branch on `code`; the message is for people. */
export class EngineError extends Error {
  override readonly name = "EngineError";
  readonly code: EngineErrorCode;
  /** For `CORRUPT`: the damaged file, and the byte at which the damaged unit starts. */
  readonly file: string | undefined;
  readonly position: number | undefined;

  constructor(
    code: EngineErrorCode,
    message: string,
    details: { cause?: unknown; file?: string; position?: number } = {},
  ) {
    super(message, "cause" in details ? { cause: details.cause } : undefined);
    this.code = code;
    this.file = details.file;
    this.position = details.position;
  }
}

/** The disk had no room for a write. Unlike a failed sync, that can safely be tried again. */
export class OutOfSpace extends EngineError {}

export function corrupt(file: string, position: number, problem: string): EngineError {
  return new EngineError("CORRUPT", placeOfDamage(file, position) + problem, { file, position });
}

export function isCorrupt(error: unknown): error is EngineError {
  return error instanceof EngineError && error.code === "CORRUPT";
}

export interface Corruption {
  file: string;
  position: number;
  problem: string;
}

/** What `corrupt` was given. Any other error is thrown on. */
export function corruptionOf(error: unknown): Corruption {
  const { file = "", position = 0, message } = caughtDamage(error);
  return { file, position, problem: message.replace(placeOfDamage(file, position), "") };
}

/** Throws any error on but a `CORRUPT` one. */
export function caughtDamage(error: unknown): EngineError {
  if (isCorrupt(error)) return error;
  throw error;
}

function placeOfDamage(file: string, position: number): string {
  return `${file} is damaged at byte ${position}: `;
}

export function invalid(message: string): EngineError {
  return new EngineError("INVALID", message);
}

/** For a file that has one of the store's own names, but that the store did not write. */
export function notOurs(path: string): EngineError {
  return invalid(
    `${path} is named like one of the store's own files, but the store did not write it; move it elsewhere`,
  );
}

/** Says how much room a piece of work needs. */
export function needsRoom(work: string, neededBytes: number, error: OutOfSpace): EngineError {
  const room = `${Math.ceil(neededBytes / 2 ** 20)} MiB`;
  const message = `${work} needs ${room} of free space, and the disk has less; nothing has been lost (${error.message})`;
  return new EngineError("IO", message, { cause: error.cause });
}

export function ioFailure(action: string, path: string, cause: unknown): EngineError {
  if (cause instanceof EngineError) return cause;
  const isFull = action !== "sync" && ["ENOSPC", "EDQUOT"].includes(String(systemCode(cause)));
  const Failure = isFull ? OutOfSpace : EngineError;
  return new Failure("IO", `cannot ${action} ${path}: ${messageOf(cause)}`, { cause });
}

export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}

/** The `code` of an operating system error, such as `ENOENT`. */
export function systemCode(error: unknown): unknown {
  return error instanceof Error && "code" in error ? error.code : undefined;
}

/** An error as the operating system would raise it, for disks that have none behind them. */
export function systemError(code: string, path: string): Error {
  return Object.assign(new Error(`${code}: ${path}`), { code });
}

// For code that must go on after damage: recovery, a rebuild, or a check that reports all it finds.
// Any error but `CORRUPT` is thrown on.

/** The result of `work`, or the `CORRUPT` error that it threw. */
export function attempt<Result>(work: () => Result): Result | EngineError {
  try {
    return work();
  } catch (error) {
    return caughtDamage(error);
  }
}

export function isDamage(finding: unknown): finding is EngineError {
  return finding instanceof EngineError;
}

/** The result of `work`, or null if it meets damage. */
export function unlessCorrupt<Result>(work: () => Result): Result | null {
  const result = attempt(work);
  return isDamage(result) ? null : result;
}
