// Calls on one store of a child program, one at a time, with each call's time split between it and the pipe.

import type { EngineErrorCode } from "../../contract.ts";
import { EngineError, invalid } from "../../errors.ts";
import type { Child } from "./child.ts";
import { FrameReader, FrameWriter, PROTOCOL_VERSION, type RequestName } from "./wire.ts";

export interface ExecMeters {
  /** Sum of the child's own service times. */
  serviceMs: number;
  /** All the rest of every call, encoding and decoding included. Updated before each call's promise resolves. */
  pipeMs: number;
  /** Running totals, or null where the child does not report them. */
  bytesWritten: number | null;
  bytesRead: number | null;
  syncs: number | null;
  /**
   * For the kernel's counters: the engine's own process, which may not be the shell. NaN unless it
   * is known to descend from the command, which one in a container does not.
   */
  pid: number;
  /** Protocol bytes each way, to subtract from the kernel's counts. */
  bytesToChild: number;
  bytesFromChild: number;
}

export interface Patience {
  greetingMs: number;
  /** From the reply to `close` until the program ends. */
  exitMs: number;
}

/** A reply's status is 0, or a place in this list counted from 1. */
const ERROR_CODES: readonly EngineErrorCode[] = [
  "IO",
  "CORRUPT",
  "LOCKED",
  "INVALID",
  "TOO_LARGE",
  "OFFSET_OUT_OF_RANGE",
];
const MAX_REPLY_BYTES = 2 ** 20;
const MAX_READ_REPLY_BYTES = 2 ** 30;
/** Two clocks may run at slightly different rates. */
const CLOCK_TOLERANCE = 1.001;

export class Connection {
  readonly meters: ExecMeters = {
    serviceMs: 0,
    pipeMs: 0,
    bytesWritten: null,
    bytesRead: null,
    syncs: null,
    pid: Number.NaN,
    bytesToChild: 0,
    bytesFromChild: 0,
  };
  readonly #child: Child;
  readonly #patience: Patience;
  readonly #writer = new FrameWriter();
  #isBusy = false;
  #isClosed = false;

  constructor(child: Child, patience: Patience) {
    this.#child = child;
    this.#patience = patience;
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  /** Runs one call of the contract, and books to the pipe all that the child does not claim. */
  async metered<Result>(call: () => Result | Promise<Result>): Promise<Result> {
    if (this.#isClosed) throw new EngineError("CLOSED", "the engine is closed");
    if (this.#isBusy) throw invalid("a call was made before the one before it had finished");
    const { meters } = this;
    const startedAt = performance.now();
    const serviceBefore = meters.serviceMs;
    this.#isBusy = true;
    try {
      return await call();
    } finally {
      this.#isBusy = false;
      meters.pipeMs += performance.now() - startedAt - (meters.serviceMs - serviceBefore);
    }
  }

  async awaitGreeting(): Promise<void> {
    const { greetingMs } = this.#patience;
    const silence = `sent nothing for ${greetingMs / 1000} s; it must write first, and flush`;
    const timer = setTimeout(() => void this.#child.fail(silence), greetingMs);
    const frame = await this.#child
      .exchange(null, MAX_REPLY_BYTES)
      .finally(() => clearTimeout(timer));
    await this.#decode(frame, (greeting) => {
      const version = greeting.u32();
      if (version !== PROTOCOL_VERSION) {
        const problem = `speaks version ${version} of the protocol, and this loglab speaks ${PROTOCOL_VERSION}`;
        return this.#child.fail(problem, "INVALID");
      }
      const pid = greeting.u32();
      greeting.finish();
      if (this.#child.adopt(pid)) this.meters.pid = pid;
      return undefined;
    });
  }

  async ask<Result>(
    name: RequestName,
    write: (request: FrameWriter) => unknown,
    read: (reply: FrameReader) => Result,
  ): Promise<Result> {
    this.#writer.begin(name);
    write(this.#writer);
    const request = this.#writer.finish();
    this.meters.bytesToChild += request.length;
    this.#child.moment = `during ${name}`;
    const sentAt = performance.now();
    const maxBytes = name === "read" || name === "fetch" ? MAX_READ_REPLY_BYTES : MAX_REPLY_BYTES;
    const frame = await this.#child.exchange(request, maxBytes);
    const roundTripMs = performance.now() - sentAt;
    const outcome = await this.#decode(frame, (reply) => {
      const status = reply.u8();
      this.#readMeters(reply, roundTripMs);
      const answer = status === 0 ? read(reply) : readError(status, reply);
      reply.finish();
      return answer;
    });
    this.#child.moment = `after ${name}`;
    if (outcome instanceof EngineError) throw outcome;
    return outcome;
  }

  /** Leaves the program running. No call can follow but on the result, whose meters start from zero. */
  handOver(): Connection {
    this.#isClosed = true;
    const next = new Connection(this.#child, this.#patience);
    next.meters.pid = this.meters.pid;
    return next;
  }

  /** Ends the program. No call can follow. */
  end(): Promise<void> {
    this.#isClosed = true;
    return this.#child.end(this.#patience.exitMs);
  }

  #decode<Result>(frame: Buffer, read: (fields: FrameReader) => Result): Result | Promise<never> {
    this.meters.bytesFromChild += frame.length;
    try {
      return read(new FrameReader(frame));
    } catch (error) {
      return this.#child.fail(`sent a frame that cannot be right: ${(error as Error).message}`);
    }
  }

  #readMeters(reply: FrameReader, roundTripMs: number): void {
    const serviceMs = reply.i64() / 1e6;
    if (serviceMs > roundTripMs * CLOCK_TOLERANCE) {
      throw new RangeError(
        `a service time of ${serviceMs} ms is longer than the round trip of ${roundTripMs.toFixed(3)} ms; count nanoseconds, from when the request has arrived`,
      );
    }
    const { meters } = this;
    meters.serviceMs += Math.min(serviceMs, roundTripMs);
    meters.bytesWritten = readTotal(reply, "bytes written", meters.bytesWritten);
    meters.bytesRead = readTotal(reply, "bytes read", meters.bytesRead);
    meters.syncs = readTotal(reply, "syncs", meters.syncs);
  }
}

function readTotal(reply: FrameReader, name: string, before: number | null): number | null {
  const total = reply.i64OrNone();
  if (before !== null && (total ?? -1) < before) {
    throw new RangeError(`the running total of ${name} fell from ${before} to ${total ?? -1}`);
  }
  return total;
}

function readError(status: number, reply: FrameReader): EngineError {
  const code = ERROR_CODES[status - 1];
  if (code === undefined) throw new RangeError(`there is no status ${status}`);
  const [message, file, position] = [reply.text(), reply.text(), reply.i64OrNone()];
  return new EngineError(code, message, {
    file: file || undefined,
    position: position ?? undefined,
  });
}
