import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Socket } from "node:net";
import type { EngineErrorCode } from "../../contract.ts";
import { EngineError } from "../../errors.ts";
import { descendsFrom, killChild, killTree } from "./process-tree.ts";
import { FrameCollector, strayOutput } from "./wire.ts";

const KEPT_ERROR_CHARACTERS = 4000;
const SHOWN_ERROR_LINES = 12;
/** An exit, the end of the output and the last words on standard error arrive in any order. */
const SETTLE_MS = 1000;
const SHELL_COMPLAINTS: Readonly<Record<number, string>> = {
  126: "could not be executed",
  127: "was not found",
};

interface AwaitedFrame {
  maxBodyBytes: number;
  resolve(frame: Buffer): void;
  reject(failure: Promise<never>): void;
}

/** A program that answers frames with frames. Its first fault ends it, and fails every later call. */
export class Child {
  /** Completes a sentence about a failure, as "during append" does. */
  moment = "before its greeting";
  readonly #command: string;
  readonly #shell: ChildProcessWithoutNullStreams;
  readonly #output: Socket;
  readonly #collector = new FrameCollector();
  readonly #closed: Promise<void>;
  #enginePid: number | null = null;
  #errorText = "";
  #awaited: AwaitedFrame | null = null;
  #failure: Promise<never> | null = null;

  constructor(command: string) {
    this.#command = command;
    // It stays in the group of the supervised process that opens it, and so ends with that.
    const shell = spawn("/bin/sh", ["-c", command]);
    this.#shell = shell;
    this.#output = shell.stdout as Socket;
    this.#closed = new Promise((resolve) => shell.on("close", () => resolve()));
    shell.on("error", (error) => void this.fail(`could not be started (${error.message})`));
    shell.on("exit", () => void this.#noticeEnd());
    shell.stdout.on("end", () => void this.#noticeEnd());
    shell.stdin.on("error", () => void this.#noticeEnd());
    shell.stdout.on("error", () => void this.#noticeEnd());
    shell.stdout.on("data", (chunk: Buffer) => this.#receive(chunk));
    shell.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.#errorText = (this.#errorText + text).slice(-KEPT_ERROR_CHARACTERS);
    });
    // Its number may go to a stranger.
    shell.on("close", () => (this.#enginePid = null));
    // Only a call in progress keeps us running, so an engine that nobody closes holds nobody up.
    for (const part of [shell, shell.stdin, shell.stdout, shell.stderr]) (part as Socket).unref();
  }

  /** Returns whether the process is ours. A number from a container means another one here. */
  adopt(pid: number): boolean {
    if (!descendsFrom(pid, this.#shell.pid!)) return false;
    if (pid !== this.#shell.pid) this.#enginePid = pid;
    return true;
  }

  /** Sends a request, if there is one, and waits for the next frame. */
  exchange(request: Buffer | null, maxBodyBytes: number): Promise<Buffer> {
    if (this.#failure !== null) return this.#failure;
    return new Promise((resolve, reject) => {
      this.#awaited = { maxBodyBytes, resolve, reject: (failure) => void failure.catch(reject) };
      this.#output.ref();
      if (request !== null) this.#shell.stdin.write(request);
    });
  }

  /** Closes the program's input, and rejects unless it then ends well. It is gone either way. */
  async end(patienceMs: number): Promise<void> {
    this.#shell.stdin.end();
    if (!(await this.#closesWithin(patienceMs))) {
      return this.fail(`was killed, as it did not end within ${patienceMs / 1000} s`);
    }
    if (this.#shell.exitCode !== 0) return this.fail(this.#ending());
    if (this.#failure !== null) return this.#failure;
  }

  /** Kills the program, and rejects with `problem`, or an earlier one, once it has gone. */
  fail(problem: string, code: EngineErrorCode = "IO"): Promise<never> {
    if (this.#failure === null) {
      this.#failure = this.#kill(`exec:${this.#command} ${this.moment}: it ${problem}`, code);
      // Between calls nobody is listening; the next call will hear of it.
      this.#failure.catch(() => {});
    }
    this.#awaited?.reject(this.#failure);
    this.#awaited = null;
    return this.#failure;
  }

  #receive(chunk: Buffer): void {
    try {
      const awaited = this.#awaited;
      if (awaited === null) throw strayOutput(chunk);
      const frame = this.#collector.add(chunk, awaited.maxBodyBytes);
      if (frame === null) return;
      this.#awaited = null;
      this.#output.unref();
      awaited.resolve(frame);
    } catch (error) {
      void this.fail((error as Error).message);
    }
  }

  async #noticeEnd(): Promise<void> {
    await this.#closesWithin(SETTLE_MS);
    // An end that we asked for is judged by `end`.
    if (this.#shell.stdin.writableEnded) return;
    const isMistyped = this.#shell.exitCode! in SHELL_COMPLAINTS;
    void this.fail(this.#ending(), isMistyped ? "INVALID" : "IO");
  }

  #ending(): string {
    const { exitCode, signalCode } = this.#shell;
    if (signalCode !== null) return `was killed by ${signalCode}`;
    if (exitCode === null) return "closed its standard input or output";
    return SHELL_COMPLAINTS[exitCode] ?? `exited with code ${exitCode}`;
  }

  async #kill(message: string, code: EngineErrorCode): Promise<never> {
    killChild(this.#shell);
    if (this.#enginePid !== null) killTree(this.#enginePid);
    await this.#closesWithin(SETTLE_MS);
    for (const pipe of this.#shell.stdio) pipe?.destroy();
    const lines = this.#errorText.trimEnd().split("\n").slice(-SHOWN_ERROR_LINES).join("\n  ");
    const lastWords = lines === "" ? "" : `. Its standard error ends:\n  ${lines}`;
    throw new EngineError(code, message + lastWords);
  }

  #closesWithin(waitMs: number): Promise<boolean> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, waitMs, false);
      void this.#closed.then(() => {
        clearTimeout(timer);
        resolve(true);
      });
    });
  }
}
