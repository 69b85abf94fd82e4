// Whether a store may still be used, which every call asks first.
//
//   open ──a write fails──▶ read-only ──▶ closed
//
// After any failed write the store refuses all others. A failed sync may have marked lost pages as
// clean, so only recovery can tell what is on the disk.

import { EngineError } from "../../errors.ts";

export class StoreState {
  isClosed = false;
  protected failure: Error | null = null;
  protected hasUnsyncedWrites = false;
  readonly #path: string;

  constructor(path: string) {
    this.#path = path;
  }

  checkOpen(): void {
    if (this.isClosed) throw new EngineError("CLOSED", `${this.#path} is closed`);
  }

  checkWritable(): void {
    this.checkOpen();
    if (this.failure !== null) throw this.refusal("takes no writes until it is reopened");
  }

  /** Makes a change, whose failure stops all further writes. */
  change<Result>(work: () => Result): Result {
    this.checkWritable();
    try {
      return work();
    } catch (error) {
      throw this.fail(error);
    }
  }

  /** Notes a change that the caller has been told of, and that a power cut could still take. */
  acknowledge(): void {
    this.hasUnsyncedWrites = true;
  }

  markSynced(): void {
    this.hasUnsyncedWrites = false;
  }

  /** Stops all further writes. Returns the error, to be thrown. */
  fail(error: unknown): Error {
    const failure = error instanceof Error ? error : new Error(String(error));
    this.failure ??= failure;
    return failure;
  }

  protected refusal(consequence: string): EngineError {
    const message = `${this.#path} ${consequence}, after an earlier failure: ${this.failure?.message}`;
    return new EngineError("IO", message, { cause: this.failure });
  }
}
