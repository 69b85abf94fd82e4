// `--device` and `--cache`: what times the I/O, and how much memory each engine gets on it.

import { existsSync } from "node:fs";
import { CACHE_BYTES } from "../../engines/options.ts";
import { formatBytes } from "../../results/format.ts";
import type { RunDevice, RunWorkload } from "../../results/run.ts";
import { InputError } from "../../workloads/input-error.ts";
import { LIMITS } from "../../workloads/limits.ts";
import { parseBounded, parseBytes } from "../../workloads/quantity-text.ts";
import type { Workload } from "../../workloads/workload.ts";
import { describeProfile, loadProfile } from "../devices/load-profile.ts";
import type { DeviceProfile } from "../devices/profile.ts";
import { uniqueNamer } from "../trial/engine-choice.ts";

export const REAL = "real";
export const DEFAULT_PAGE_CACHE_BYTES = 256 * 2 ** 20;

export interface DeviceChoice {
  /** Unique among the choices. */
  name: string;
  /** Null for the real disk. */
  profile: DeviceProfile | null;
}

export interface PlannedDevice extends RunDevice {
  simulation: (NonNullable<RunDevice["simulation"]> & { profile: DeviceProfile }) | null;
}

/** Each text is one `--device` flag's value: names or files, with commas between them. */
export function parseDeviceChoices(texts: readonly string[]): DeviceChoice[] {
  const unique = uniqueNamer();
  return texts
    .flatMap((text) => (existsSync(text) ? text : text.split(",").map((part) => part.trim())))
    .map((text) => {
      const profile = text.toLowerCase() === REAL ? null : loadProfile(text);
      // A simulation must never pass for the real thing.
      const given = profile?.name.toLowerCase() === REAL ? `simulated ${REAL}` : profile?.name;
      return { name: unique(given ?? REAL), profile };
    });
}

export function parsePageCache(place: string, text: string): number {
  const bytes = parseBounded(place, text, parseBytes, 0);
  if (bytes >= LIMITS.leastPageCacheBytes && bytes <= LIMITS.pageCacheBytes) return bytes;
  const range = [LIMITS.leastPageCacheBytes, LIMITS.pageCacheBytes].map(formatBytes).join(" to ");
  throw new InputError(`${place} ${text}: it must be from ${range}.`);
}

export function checkCacheIsUsed(
  cells: readonly { device: DeviceChoice; pageCacheBytes: number | null }[],
): void {
  const isUnused = cells.every(
    ({ device, pageCacheBytes }) => pageCacheBytes !== null && device.profile === null,
  );
  if (!isUnused) return;
  throw new InputError(
    "--cache sizes the page cache of a simulated device; the real one is the kernel's. Add --device hdd, or leave it out.",
  );
}

/** An engine that takes more `cacheBytes` than the workload's gets that much less page cache. */
export function planDevice(
  { name, profile }: DeviceChoice,
  pageCacheBytes: number,
  workload: Workload,
  engineOptions: RunWorkload["engineOptions"],
): PlannedDevice {
  if (profile === null) return { name, simulation: null };
  if (workload.workers > 1) {
    throw new InputError(
      `--device ${name}: a simulation has one processor, and so cannot run several workers. Use one worker, or --device real.`,
    );
  }
  const memoryBytes = pageCacheBytes + (workload.cacheBytes ?? CACHE_BYTES.default);
  const shares = Object.entries(engineOptions).map(([id, { cacheBytes = 0 }]) => {
    const restBytes = memoryBytes - Number(cacheBytes);
    if (restBytes >= LIMITS.leastPageCacheBytes) return [id, restBytes] as const;
    throw new InputError(
      `--engine ${id}: every engine has ${formatBytes(memoryBytes)} for its cacheBytes and the page cache together, ` +
        `and a cacheBytes of ${formatBytes(Number(cacheBytes))} leaves too little. Lower it, or raise --cache.`,
    );
  });
  const summary = [
    ...describeProfile(profile),
    `${formatBytes(pageCacheBytes)} of page cache; with cacheBytes, every engine has ${formatBytes(memoryBytes)}`,
  ];
  return {
    name,
    simulation: {
      profile,
      summary,
      memoryBytes,
      pageCacheBytes: Object.fromEntries(shares),
      modelError: profile.figures.modelError.value,
    },
  };
}
