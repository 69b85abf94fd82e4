// The steps of a calibration: probe, fit, ask fio, and try the result on engines.

import { loadavg, totalmem } from "node:os";
import type { Machine } from "../../../results/run.ts";
import { runWarning } from "../../../results/warnings.ts";
import { describeMachine, machineWarnings } from "../machine.ts";
import { hostFigures, loadProfile } from "../../devices/load-profile.ts";
import { type DeviceProfile, valuesOf } from "../../devices/profile.ts";
import { PAGE_CACHE_BYTES } from "../../devices/simulated-disk.ts";
import { type CrossCheck, crossCheck, fioOn } from "./fio.ts";
import { fitFigures } from "./fit.ts";
import { kernelSettings, RealDiskUnderTest } from "./disk-under-test.ts";
import { Probes, type Timings } from "./probes.ts";
import { type Validation, validate } from "./validate.ts";

export const PROBE_SIZES = { rounds: 5, fileBytes: 256 * 2 ** 20, probeMs: 250 };

/** Rounds whose middle ones differ by more than this leave the figures in doubt. */
const NOISY_RATIO = 1.5;

/** Runnable programs for each core. */
const BUSY_LOAD = 0.75;
const QUIET_ADVICE = "Stop other programs, and calibrate again.";
const BUSY_MACHINE: Doubt = {
  kind: "busy-machine",
  message: "The machine was busy, so the figures include time spent waiting for a processor.",
  advice: QUIET_ADVICE,
};

export interface Doubt {
  kind: string;
  message: string;
  advice: string;
}

export interface Calibration {
  profile: DeviceProfile;
  machine: Machine;
  crossCheck: CrossCheck;
  validation: Validation;
  warnings: Doubt[];
}

/** `dir` is an empty folder, which the caller removes. Throws once `signal` is aborted. */
export async function calibrate(
  name: string,
  dir: string,
  signal: AbortSignal,
  onActivity: (activity: string) => void,
): Promise<Calibration> {
  const machine = describeMachine(dir);
  const isBusy = loadavg()[0]! > BUSY_LOAD * machine.cores;
  const target = new RealDiskUnderTest(dir, signal, onActivity);
  const probes = new Probes(target, PROBE_SIZES);
  const rounds = await probes.run();
  const profile = {
    name,
    description: `Calibrated on ${machine.fileSystem}, ${machine.kernel}, ${machine.cpu}`,
    figures: {
      largestRequestBytes: loadProfile("nvme").figures.largestRequestBytes,
      ...hostFigures(),
      ...kernelSettings(dir),
      ...fitFigures(rounds),
    },
  } as DeviceProfile;

  const pageCacheBytes = Math.min(totalmem(), PAGE_CACHE_BYTES.most);
  const validation = await validate(target, profile, { rounds: 3, scale: 1, pageCacheBytes });
  // Last, since a device may take a while to recover from fio's writes.
  await target.pause("cross-checking with fio");
  const checked = await crossCheck(valuesOf(profile), fioOn(probes.path, signal));
  signal.throwIfAborted();

  const warnings: Doubt[] = [
    ...machineWarnings(machine).filter(({ kind }) => kind === "memory-file-system"),
    ...(target.isColdConfirmed ? [] : [runWarning("cold-unconfirmed")]),
    ...(isBusy ? [BUSY_MACHINE] : []),
    ...noiseWarnings(rounds),
  ].map(({ kind, message, advice }) => ({ kind, message, advice }));
  return { profile, machine, crossCheck: checked, validation, warnings };
}

export function noiseWarnings(rounds: readonly Timings[]): Doubt[] {
  const probes = {
    "random reads": rounds.map((round) => round.randomReadMs),
    "sequential reads": rounds.map((round) => round.streamReadBytesPerSecond),
    "small syncs": rounds.map((round) => round.appendSyncMs),
    "large syncs": rounds.map((round) => round.largeSyncMs),
  };
  const noisy = Object.entries(probes).flatMap(([name, values]) => {
    const middle = values.sort((left, right) => left - right).slice(1, -1);
    return middle.at(-1)! > NOISY_RATIO * middle[0]! ? name : [];
  });
  if (noisy.length === 0) return [];
  const message = `These probes varied widely from round to round: ${noisy.join(", ")}.`;
  return [{ kind: "noisy", message, advice: QUIET_ADVICE }];
}
