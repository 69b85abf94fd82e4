// Reads numbers of 8 bytes from a cold file in order, and from memory in order and at random.

import { closeSync, openSync, readSync } from "node:fs";
import { join } from "node:path";
import { RealDisk } from "../../../../engines/disk/real-disk.ts";
import { loadProfile } from "../../../devices/load-profile.ts";
import { SimulatedDisk } from "../../../devices/simulated-disk.ts";
import { VirtualClock } from "../../../devices/virtual-clock.ts";
import type { SlotOutcome } from "../../schedule.ts";
import { evictFiles } from "../../../trial/kernel.ts";
import type { CustomTrial } from "../benchmark.ts";
import {
  CHUNK_BYTES,
  randomChunk,
  type Transfer,
  transferPhase,
  writeFilledFile,
} from "./probe.ts";

export interface ReadsTask {
  probe: "reads";
  fileBytes: number;
  /** A power of two. */
  arrayBytes: number;
  /** The least time of each timing. */
  durationMs: number;
}

export const READ_PHASES = {
  disk: "disk in order",
  random: "memory at random",
  ordered: "memory in order",
  hardDisk: "simulated hdd in order",
};
export const ITEM_BYTES = 8;
export const CACHE_LINE_BYTES = 64;

const ITEMS_IN_LINE = CACHE_LINE_BYTES / ITEM_BYTES;
const DEPENDENT_LOADS = 1_000_000;

export function probeReads(
  { fileBytes, arrayBytes, durationMs }: ReadsTask,
  { dir, seed }: CustomTrial,
  announce: (activity: string) => void,
): SlotOutcome {
  announce(READ_PHASES.disk);
  const path = join(dir, "probed");
  const chunk = randomChunk(seed);
  // Any bits may be NaN, and no sum of those could be checked.
  const items = new Float64Array(chunk.buffer).map((_, index) => chunk[index]! + index / 3);
  writeFilledFile(path, fileBytes, new Uint8Array(items.buffer));
  const chunkSum = sum(items);
  let isCold = true;
  const scans = repeated(durationMs, () => {
    isCold &&= evictFiles(dir, () => announce(READ_PHASES.disk));
    return scanFile(path, chunkSum);
  });
  const disk = transferPhase(READ_PHASES.disk, scans, "measured");
  if (!isCold) disk.marks.push("cold-unconfirmed");

  announce(READ_PHASES.random);
  const array = linkedLines(arrayBytes);
  let place = 0;
  const random = repeated(durationMs, () =>
    timed(DEPENDENT_LOADS * ITEM_BYTES, () => (place = chase(array, place))),
  );
  const ordered = repeated(durationMs, () => timed(arrayBytes, () => sum(array)));
  return {
    status: "ok",
    phases: [
      disk,
      transferPhase(READ_PHASES.random, random, "measured"),
      transferPhase(READ_PHASES.ordered, ordered, "measured"),
      transferPhase(READ_PHASES.hardDisk, scanHardDisk(path, fileBytes, seed), "simulated"),
    ],
  };
}

function repeated(durationMs: number, once: () => Transfer): Transfer {
  let total = once();
  while (total.elapsedMs < durationMs) {
    const { bytes, elapsedMs } = once();
    total = { ...total, bytes: total.bytes + bytes, elapsedMs: total.elapsedMs + elapsedMs };
  }
  return total;
}

function scanHardDisk(path: string, bytes: number, seed: number): Transfer {
  const clock = new VirtualClock();
  const options = { profile: loadProfile("hdd"), pageCacheBytes: 16 * CHUNK_BYTES, clock, seed };
  const file = new SimulatedDisk(new RealDisk(), options).open(path, "read");
  const chunk = new Uint8Array(CHUNK_BYTES);
  for (let at = 0; at < bytes; ) at += file.read(chunk, 0, CHUNK_BYTES, at);
  file.close();
  return { bytes, elapsedMs: clock.now() };
}

function scanFile(path: string, chunkSum: number): Transfer {
  const items = new Float64Array(CHUNK_BYTES / ITEM_BYTES);
  const descriptor = openSync(path, "r");
  const startMs = performance.now();
  let bytes = 0;
  for (; readSync(descriptor, items) > 0; bytes += CHUNK_BYTES) {
    if (sum(items) !== chunkSum) throw new Error(`the file read back wrongly near byte ${bytes}`);
  }
  const elapsedMs = performance.now() - startMs;
  closeSync(descriptor);
  return { bytes, elapsedMs };
}

/** Each cache line names the next, in one cycle through them all that no prefetcher can follow. */
function linkedLines(arrayBytes: number): Float64Array {
  const array = new Float64Array(arrayBytes / ITEM_BYTES);
  const lines = arrayBytes / CACHE_LINE_BYTES;
  for (let line = 0; line < lines; line++) {
    // Modulo a power of two, a multiplier of 4k + 1 and an odd increment give the full period.
    const next = (Math.imul(line, 1_664_525) + 1_013_904_223) & (lines - 1);
    array[line * ITEMS_IN_LINE] = next * ITEMS_IN_LINE;
  }
  return array;
}

function chase(array: Float64Array, from: number): number {
  let place = from;
  for (let load = 0; load < DEPENDENT_LOADS; load++) place = array[place]!;
  return place;
}

function sum(items: Float64Array): number {
  let total = 0;
  for (let index = 0; index < items.length; index++) total += items[index]!;
  return total;
}

/** The result is kept, so that the compiler cannot drop the work. */
function timed(bytes: number, work: () => number): Transfer {
  const startMs = performance.now();
  const result = work();
  return { bytes, elapsedMs: performance.now() - startMs, details: { result } };
}
