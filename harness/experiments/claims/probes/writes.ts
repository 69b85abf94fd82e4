// Writes in order and at random, in two ways: each straight to the device and awaited, or all into
// the page cache with one sync at the end.

import * as fs from "node:fs";
import { dirname, join } from "node:path";
import type { Disk } from "../../../../engines/disk/disk.ts";
import { RealDisk } from "../../../../engines/disk/real-disk.ts";
import { systemCode } from "../../../../engines/errors.ts";
import { Random } from "../../../../workloads/random.ts";
import type { SlotOutcome } from "../../schedule.ts";
import { evictFiles } from "../../../trial/kernel.ts";
import { Device, newCounters } from "../../../devices/device.ts";
import { FreeSpace } from "../../../devices/inode.ts";
import { type DeviceProfile, PAGE_BYTES, valuesOf } from "../../../devices/profile.ts";
import { SimulatedDisk } from "../../../devices/simulated-disk.ts";
import { VirtualClock } from "../../../devices/virtual-clock.ts";
import type { CustomTrial } from "../benchmark.ts";
import { randomChunk, type Transfer, transferPhase, writeFilledFile } from "./probe.ts";

export const PATTERNS = ["in order", "at random"] as const;
type Pattern = (typeof PATTERNS)[number];

export interface WritesTask {
  probe: "writes";
  fileBytes: number;
  writeBytes: number[];
  /** How long each pattern and size is written directly. */
  durationMs: number;
}

/** Of the file. With more, random pages would have neighbours to be merged with. */
export const CACHED_SHARE = 1 / 32;

export const directPhase = (pattern: Pattern, bytes: number) => `${bytes} bytes ${pattern}`;
export const cachedPhase = (pattern: Pattern) => `cached pages ${pattern}`;

/** The file on a device, reached in both ways. */
interface Target {
  now(): number;
  writeDirectly(bytes: number, position: number): void;
  /** All the time so far that went to moving a head. */
  positioningMs: number;
  cached: Disk;
}

export function probeWrites(
  task: WritesTask,
  trial: CustomTrial,
  announce: (activity: string) => void,
): SlotOutcome {
  const { dir, seed, profile } = trial;
  const path = join(dir, "probed");
  const chunk = randomChunk(seed);
  const target =
    profile === null ? realTarget(path, task, chunk) : simulatedTarget(path, task, profile, seed);
  if (target === null) {
    return { status: "unsupported", reason: "this file system has no direct I/O" };
  }
  const random = new Random(seed);
  const placeOf = (pattern: Pattern, bytes: number, turn: number) =>
    bytes *
    (pattern === "in order"
      ? turn % (task.fileBytes / bytes)
      : random.below(task.fileBytes / bytes));

  const direct = (pattern: Pattern, bytes: number): Transfer => {
    const [startMs, positioningBeforeMs] = [target.now(), target.positioningMs];
    let writes = 0;
    while (target.now() - startMs < task.durationMs)
      target.writeDirectly(bytes, placeOf(pattern, bytes, writes++));
    const elapsedMs = target.now() - startMs;
    const positioningShare = (target.positioningMs - positioningBeforeMs) / elapsedMs;
    return { bytes: writes * bytes, elapsedMs, details: profile ? { positioningShare } : {} };
  };
  const cached = (pattern: Pattern): Transfer => {
    const places = new Set<number>();
    const bytes = task.fileBytes * CACHED_SHARE;
    while (places.size * PAGE_BYTES < bytes) places.add(placeOf(pattern, PAGE_BYTES, places.size));
    const file = target.cached.open(path, "write");
    // Otherwise this pattern's sync would pay for the writes before it.
    file.sync();
    const startMs = target.now();
    for (const place of places) file.write(chunk, 0, PAGE_BYTES, place);
    file.sync();
    const elapsedMs = target.now() - startMs;
    file.close();
    return { bytes, elapsedMs };
  };
  const phase = (name: string, transfer: () => Transfer) => {
    announce(name);
    return transferPhase(name, transfer(), profile ? "simulated" : "measured");
  };
  const phases = [
    ...task.writeBytes.flatMap((bytes) =>
      PATTERNS.map((pattern) => phase(directPhase(pattern, bytes), () => direct(pattern, bytes))),
    ),
    ...PATTERNS.map((pattern) => phase(cachedPhase(pattern), () => cached(pattern))),
  ];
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
    writeDirectly: (bytes, position) => void fs.writeSync(descriptor, chunk, 0, bytes, position),
    positioningMs: 0,
    cached: new RealDisk(),
  };
}

function simulatedTarget(
  path: string,
  { fileBytes }: WritesTask,
  profile: DeviceProfile,
  seed: number,
): Target {
  fs.writeFileSync(path, "");
  fs.truncateSync(path, fileBytes);
  const clock = new VirtualClock();
  const space = new FreeSpace();
  const { diskPage } = space.take(fileBytes / PAGE_BYTES, null);
  const device = new Device(valuesOf(profile), space, newCounters(), seed);
  const target: Target = {
    now: () => clock.now(),
    writeDirectly(bytes, position) {
      clock.waitUntil(
        device.submit("write", diskPage + position / PAGE_BYTES, bytes / PAGE_BYTES, clock.now()),
      );
    },
    positioningMs: 0,
    cached: new SimulatedDisk(new RealDisk(), { profile, pageCacheBytes: fileBytes, clock, seed }),
  };
  device.onRequest = ({ positioningMs }) => (target.positioningMs += positioningMs);
  return target;
}
