// Benchmarks that are no workload of a log, such as those of the machine itself, and what they share.

import { closeSync, fdatasyncSync, openSync, writeSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { PhaseResult } from "../../../../results/run.ts";
import { Random } from "../../../../workloads/random.ts";
import { supervise } from "../../../trial/supervise.ts";
import { bareEngine, barePhase, type SlotOutcome } from "../../schedule.ts";
import type { CustomBenchmark } from "../benchmark.ts";

const PROGRAM = fileURLToPath(new URL("./probe-process.js", import.meta.url));

export const MACHINE = "machine";

export function probeBenchmark(
  own: Omit<CustomBenchmark, "engines" | "perform">,
  engines = [bareEngine(MACHINE)],
): CustomBenchmark {
  return {
    ...own,
    engines,
    perform: (trial, supervision) => supervise<SlotOutcome>(PROGRAM, trial, supervision),
  };
}

export interface Transfer {
  bytes: number;
  elapsedMs: number;
  details?: PhaseResult["details"];
}

export function transferPhase(
  name: string,
  transfer: Transfer,
  source: "measured" | "simulated",
): PhaseResult {
  const { bytes, elapsedMs, details = {} } = transfer;
  const value = Math.round((1000 * bytes) / elapsedMs);
  const measurement = { operation: null, metric: "bandwidth", value, source } as const;
  return { ...barePhase(name, details), elapsedMs, measurements: [measurement] };
}

export const CHUNK_BYTES = 2 ** 20;
const WEB_ASSEMBLY_PAGE_BYTES = 2 ** 16;

/** Random, since some devices compress or skip zeros. WebAssembly's memory is aligned as direct I/O needs. */
export function randomChunk(seed: number): Uint8Array<ArrayBuffer> {
  const { buffer } = new WebAssembly.Memory({ initial: CHUNK_BYTES / WEB_ASSEMBLY_PAGE_BYTES });
  const chunk = new Uint8Array(buffer);
  new Random(seed).fill(chunk);
  return chunk;
}

/** Every block is written, so that no later write pays for allocating it and no read finds a hole. */
export function writeFilledFile(path: string, sizeBytes: number, chunk: Uint8Array): void {
  const descriptor = openSync(path, "w");
  try {
    for (let done = 0; done < sizeBytes; ) done += writeSync(descriptor, chunk);
    fdatasyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
