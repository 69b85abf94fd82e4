// Writes in order and at random: straight to the device one at a time, the same with a queue, and into
// the page cache with one sync at the end.

import * as fs from "node:fs";
import { dirname, join } from "node:path";
import type { Disk } from "../../../../engines/disk/disk.ts";
import { RealDisk } from "../../../../engines/disk/real-disk.ts";
import { systemCode } from "../../../../engines/errors.ts";
import type { PhaseResult } from "../../../../results/run.ts";
import { Random } from "../../../../workloads/random.ts";
import type { SlotOutcome } from "../../schedule.ts";
import { evictFiles } from "../../../trial/kernel.ts";
import { Device, newCounters, QUEUE_DEPTH } from "../../../devices/device.ts";
import { FreeSpace } from "../../../devices/inode.ts";
import { loadProfile, PROFILE_FILES } from "../../../devices/load-profile.ts";
import { type DeviceProfile, PAGE_BYTES, valuesOf } from "../../../devices/profile.ts";
import { SimulatedDisk } from "../../../devices/simulated-disk.ts";
import { VirtualClock } from "../../../devices/virtual-clock.ts";
import type { CustomTrial } from "../benchmark.ts";
import { randomChunk, type Transfer, transferPhase, writeFilledFile } from "./probe.ts";

export const PATTERNS = ["in order", "at random"] as const;
export type Pattern = (typeof PATTERNS)[number];

/** A trial on the real disk also writes pages to each of these, so that one figure has them all. */
export const MODELS = PROFILE_FILES.builtIn.names;
export const MEMORY = "memory";

export interface WritesTask {
  probe: "writes";
  fileBytes: number;
  writeBytes: number[];
  /** How long each pattern and size is written directly. */
  durationMs: number;
}

/** Of the file. With more, random pages would have neighbours to be merged with. */
export const CACHED_SHARE = 1 / 32;
/** The patterns take turns this often, so that a slow moment on the machine meets both. */
const TURNS = 10;

export const directPhase = (pattern: Pattern, bytes: number) => `${bytes} bytes ${pattern}`;
/** `way` is "cached", "queued", a model or the memory. */
export const pagesPhase = (pattern: Pattern, way: string) => `${way} pages ${pattern}`;

export function writePhases({ writeBytes }: WritesTask, isSimulated: boolean): string[] {
  const ways = ["cached", ...(isSimulated ? ["queued"] : [...MODELS, MEMORY])];
  return PATTERNS.flatMap((pattern) => [
    ...writeBytes.map((bytes) => directPhase(pattern, bytes)),
    ...ways.map((way) => pagesPhase(pattern, way)),
  ]);
}

/** Something that takes writes past any page cache. */
interface Target {
  now(): number;
  /** Hands them over together, and waits for all. */
  write(bytes: number, positions: number[]): void;
}

export function probeWrites(
  task: WritesTask,
  { dir, seed, profile }: CustomTrial,
  announce: (activity: string) => void,
): SlotOutcome {
  const path = join(dir, "probed");
  const chunk = randomChunk(seed);
  const target = profile ? new ModelTarget(task, profile, seed) : realTarget(path, task, chunk);
  if (target === null) {
    return { status: "unsupported", reason: "this file system has no direct I/O" };
  }
  const random = new Random(seed);
  const placeOf = (pattern: Pattern, bytes: number, turn: number) => {
    const places = Math.floor(task.fileBytes / bytes);
    return bytes * (pattern === "in order" ? turn % places : random.below(places));
  };

  const direct = (to: Target, bytes: number, together = 1): Transfer[] => {
    const transfers = PATTERNS.map(() => ({ bytes: 0, elapsedMs: 0 }));
    const turns = to instanceof ModelTarget ? 1 : TURNS;
    for (let turn = 0; turn < turns * PATTERNS.length; turn++) {
      const [pattern, transfer] = [PATTERNS[turn % 2]!, transfers[turn % 2]!];
      const next = (_: unknown, at: number) => placeOf(pattern, bytes, transfer.bytes / bytes + at);
      const startMs = to.now();
      // A model's first write must find the file, which only a long time makes up for.
      const durationMs = to instanceof ModelTarget ? to.durationMs : task.durationMs / TURNS;
      for (; to.now() - startMs < durationMs; transfer.bytes += together * bytes) {
        to.write(bytes, Array.from({ length: together }, next));
      }
      transfer.elapsedMs += to.now() - startMs;
    }
    return transfers;
  };
  const cached = (pattern: Pattern): Transfer => {
    const places = new Set<number>();
    const bytes = task.fileBytes * CACHED_SHARE;
    while (places.size * PAGE_BYTES < bytes) places.add(placeOf(pattern, PAGE_BYTES, places.size));
    const { disk, now } = cachedDisk(path, task, profile, seed);
    const file = disk.open(path, "write");
    // Otherwise this pattern's sync would pay for the writes before it.
    file.sync();
    const startMs = now();
    for (const place of places) file.write(chunk, 0, PAGE_BYTES, place);
    file.sync();
    const elapsedMs = now() - startMs;
    file.close();
    return { bytes, elapsedMs };
  };

  const phases: PhaseResult[] = [];
  const add = (nameOf: (pattern: Pattern) => string, isModel: boolean, transfers: Transfer[]) => {
    announce(nameOf(PATTERNS[0]));
    for (const [at, pattern] of PATTERNS.entries())
      phases.push(
        transferPhase(nameOf(pattern), transfers[at]!, isModel ? "simulated" : "measured"),
      );
  };
  const pages = (way: string) => (pattern: Pattern) => pagesPhase(pattern, way);
  for (const bytes of task.writeBytes) {
    add((pattern) => directPhase(pattern, bytes), profile !== null, direct(target, bytes));
  }
  add(pages("cached"), profile !== null, PATTERNS.map(cached));
  if (profile !== null) {
    add(pages("queued"), true, direct(target, PAGE_BYTES, QUEUE_DEPTH));
  } else {
    for (const name of MODELS)
      add(pages(name), true, direct(new ModelTarget(task, loadProfile(name), seed), PAGE_BYTES));
    add(pages(MEMORY), false, direct(memoryTarget(task, chunk), PAGE_BYTES, QUEUE_DEPTH));
  }
  return { status: "ok", phases };
}

/** Null without direct I/O, as on macOS. */
function realTarget(path: string, { fileBytes }: WritesTask, chunk: Uint8Array): Target | null {
  const { O_DIRECT, O_WRONLY } = fs.constants;
  if (O_DIRECT === undefined) return null;
  writeFilledFile(path, fileBytes, chunk);
  let descriptor: number;
  try {
    descriptor = fs.openSync(path, O_WRONLY | O_DIRECT);
  } catch (error) {
    if (systemCode(error) === "EINVAL") return null;
    throw error;
  }
  // A direct write must first drop its pages from the cache, which is no part of its cost on the device.
  evictFiles(dirname(path), () => {});
  return {
    now: () => performance.now(),
    write: (bytes, positions) =>
      positions.forEach((at) => fs.writeSync(descriptor, chunk, 0, bytes, at)),
  };
}

function memoryTarget({ fileBytes }: WritesTask, chunk: Uint8Array): Target {
  // Filled, so that no write is the first to touch its page.
  const memory = new Uint8Array(fileBytes).fill(1);
  const page = chunk.subarray(0, PAGE_BYTES);
  return {
    now: () => performance.now(),
    write: (_bytes, positions) => positions.forEach((at) => memory.set(page, at)),
  };
}

/** As many random writes as give a steady mean. */
const MODEL_WRITES = 500;

class ModelTarget implements Target {
  readonly durationMs: number;
  readonly #device: Device;
  readonly #firstPage: number;
  #nowMs = 0;

  constructor({ fileBytes }: WritesTask, profile: DeviceProfile, seed: number) {
    const [figures, space] = [valuesOf(profile), new FreeSpace()];
    this.durationMs = MODEL_WRITES * figures.writeLatencyMs;
    this.#firstPage = space.take(Math.ceil(fileBytes / PAGE_BYTES), null).diskPage;
    this.#device = new Device(figures, space, newCounters(), seed);
  }

  now(): number {
    return this.#nowMs;
  }

  write(bytes: number, positions: number[]): void {
    const pages = bytes / PAGE_BYTES;
    const runs = positions.map((at) => ({ diskPage: this.#firstPage + at / PAGE_BYTES, pages }));
    this.#nowMs = this.#device.enqueue("write", runs, this.#nowMs).at(-1)!.doneMs;
  }
}

function cachedDisk(
  path: string,
  { fileBytes }: WritesTask,
  profile: DeviceProfile | null,
  seed: number,
): { disk: Disk; now: () => number } {
  if (profile === null) return { disk: new RealDisk(), now: () => performance.now() };
  fs.writeFileSync(path, "");
  fs.truncateSync(path, fileBytes);
  const clock = new VirtualClock();
  const disk = new SimulatedDisk(new RealDisk(), {
    profile,
    pageCacheBytes: fileBytes,
    clock,
    seed,
  });
  return { disk, now: () => clock.now() };
}
