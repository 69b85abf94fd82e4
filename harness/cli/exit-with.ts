// How a program of ours ends: with a message, and an exit code that can be trusted.

import { Console } from "node:console";
import { fstatSync, writeFileSync } from "node:fs";
import { Writable } from "node:stream";
import { describeFailure } from "../experiments/failure.ts";
import { EXIT } from "./exit-codes.ts";

/** Runs a program, and turns what it returns or throws into a message and an exit code. */
export async function exitWith(program: () => Promise<number | void>): Promise<void> {
  guardConsole();
  try {
    process.exitCode = (await program()) ?? process.exitCode;
  } catch (error) {
    const { isBadInput, message } = describeFailure(error);
    // Loaded only now, so that `--help` stays light.
    const { escapeText } = await import("../../results/format.ts");
    console.error("loglab:", message.split("\n").map(escapeText).join("\n"));
    process.exitCode = isBadInput ? EXIT.badInput : EXIT.couldNotFinish;
  }
}

/**
 * Lets a command go on when it cannot print, so that no run is lost, but never lets output that was
 * cut short, as by a full disk, end in success. So all output must go through `console`.
 */
function guardConsole(): void {
  // Without `bigint`, the stat of a pipe stays in a buffer that makes Node's realpath stop following links.
  const stdout = fstatSync(1, { bigint: true }).isFile() ? wholeWrites(1) : process.stdout;
  globalThis.console = new Console(stdout, process.stderr);
  let failure: Error | null = null;
  process.stderr.on("error", () => {});
  stdout.on("error", (error: NodeJS.ErrnoException) => {
    // A reader that leaves early, as `head` does, has all that it wants.
    if (error.code !== "EPIPE") failure ??= error;
  });
  process.once("exit", (code) => {
    if (failure === null) return;
    console.error(`loglab: the output is cut short: ${failure.message}`);
    if (code === EXIT.done) process.exitCode = EXIT.couldNotFinish;
  });
}

/** `process.stdout` takes a short write to a file for a whole one, and `writeFileSync` does not. */
function wholeWrites(descriptor: number): Writable {
  return new Writable({
    write(chunk: Buffer, _encoding, done) {
      try {
        writeFileSync(descriptor, chunk);
        done();
      } catch (error) {
        done(error as Error);
      }
    },
  });
}
