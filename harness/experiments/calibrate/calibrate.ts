// The steps of a calibration: probe the disk, time the engines, fit both, try the result, and ask fio.

import * as fs from "node:fs";
import { loadavg } from "node:os";
import { dirname } from "node:path";
import { ENGINES } from "../../../engines/registry.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { bytesText } from "../../../workloads/quantity-text.ts";
import { freeBytesIn } from "../../trial/kernel.ts";
import { clearLeftovers, withStoresFolder } from "../../trial/stores-folder.ts";
import type { Machine } from "../../../results/run.ts";
import { runWarning } from "../../../results/warnings.ts";
import type { Slot } from "../schedule.ts";
import { describeMachine, machineWarnings } from "../machine.ts";
import { clampFigure, hostFigures, loadProfile, profileText } from "../../devices/load-profile.ts";
import { type DeviceProfile, valuesOf } from "../../devices/profile.ts";
import { NO_COSTS } from "../../devices/processor.ts";
import { runEngines, type Workloads } from "./engine-trials.ts";
import { type CrossCheck, crossCheck, fioOn } from "./fio.ts";
import { fitFigures } from "./fit.ts";
import { kernelSettings, RealDiskUnderTest } from "./disk-under-test.ts";
import { Probes, type Timings } from "./probes.ts";
import { FITTING, fitProcessor } from "./processor-fit.ts";
import { UNSEEN, type Validation, validate } from "./validate.ts";

const PROBE_SIZES = { fileBytes: 256 * 2 ** 20, probeMs: 250 };
const NEEDED_BYTES = 2 ** 30;

/** Rounds whose middle ones differ by more than this leave the figures in doubt. */
const NOISY_RATIO = 1.5;

/** Runnable programs for each core. */
const BUSY_LOAD = 0.75;
const QUIET_ADVICE = "Stop other programs, and calibrate again.";
const BUSY_MACHINE: Warning = {
  kind: "busy-machine",
  message: "The machine was busy, so the figures include time spent waiting for a processor.",
  advice: QUIET_ADVICE,
};

interface Warning {
  kind: string;
  message: string;
  advice: string;
}

export interface Calibration {
  profile: DeviceProfile;
  machine: Machine;
  crossCheck: CrossCheck;
  validation: Validation;
  warnings: Warning[];
}

export interface CalibrateOptions {
  /** The profile's. */
  name: string;
  /** A folder on the disk. It is left as it was found. */
  dataDir: string;
  /** Of the engines' trials. */
  rounds: number;
}

export interface CalibrateWatch {
  /** Once it is aborted, the calibration throws. */
  signal: AbortSignal;
  onStart: () => void;
  onActivity: (activity: string) => void;
}

export async function calibrate(
  options: CalibrateOptions,
  watch: CalibrateWatch,
): Promise<Calibration> {
  const { dataDir } = options;
  checkFolder(`--data-dir ${dataDir}`, dataDir);
  clearLeftovers([dataDir]);
  if (freeBytesIn(dataDir) < NEEDED_BYTES) {
    throw new InputError(
      `--data-dir ${dataDir}: calibrating needs ${bytesText(NEEDED_BYTES)}, and ` +
        `${bytesText(freeBytesIn(dataDir))} is free. Make room, or name another folder.`,
    );
  }
  watch.onStart();
  return withStoresFolder(dataDir, (dir) => measure(options, dir, watch));
}

async function measure(
  { name, rounds }: CalibrateOptions,
  dir: string,
  { signal, onActivity }: CalibrateWatch,
): Promise<Calibration> {
  const machine = describeMachine(dir);
  const isBusy = loadavg()[0]! > BUSY_LOAD * machine.cores;
  const target = new RealDiskUnderTest(dir, signal, onActivity);
  const probes = new Probes(target, PROBE_SIZES);
  await probes.prepare();
  const timings: Timings[] = [];
  // A shared machine's speed drifts, so the probes and the engines take turns.
  const beforeTrial = async ({ workload, number }: Slot) => {
    if (workload.name in UNSEEN)
      timings.push(
        await probes.round(`timing the disk and the engines, round ${number} of ${rounds}`),
      );
  };
  const measured = await runEngines(
    { ...FITTING, ...UNSEEN },
    { profile: null, rounds, dir, beforeTrial },
    signal,
  );
  const unpriced = {
    name,
    description: `Calibrated on ${machine.fileSystem}, ${machine.kernel}, ${machine.cpu}`,
    figures: {
      largestRequestBytes: loadProfile("nvme").figures.largestRequestBytes,
      ...hostFigures(),
      ...kernelSettings(dir),
      ...fitFigures(timings),
    },
    processor: Object.fromEntries(ENGINES.map((engine) => [engine.name, NO_COSTS])),
  } as DeviceProfile;

  await target.pause("simulating the engines");
  const run = (workloads: Workloads, model: DeviceProfile) =>
    runEngines(workloads, { profile: model, rounds, dir }, signal);
  const phasesOf = (some: Workloads) => measured.filter(({ workload }) => workload.name in some);
  const processor = fitProcessor(phasesOf(FITTING), await run(FITTING, unpriced));
  const profile = { ...unpriced, processor };
  const validation = validate(phasesOf(UNSEEN), await run(UNSEEN, profile));
  profile.figures.modelError = {
    value: clampFigure("modelError", Number(validation.medianError.toFixed(2))),
    basis: "measured",
    note: "The median over the four designs, on work that nothing was fitted to",
  };
  // Last, since a device may take a while to recover from fio's writes.
  await target.pause("cross-checking with fio");
  const checked = await crossCheck(valuesOf(profile), fioOn(probes.path, signal));
  signal.throwIfAborted();

  const warnings: Warning[] = [
    ...machineWarnings(machine).filter(({ kind }) => kind === "memory-file-system"),
    ...(target.isColdConfirmed ? [] : [runWarning("cold-unconfirmed")]),
    ...(isBusy ? [BUSY_MACHINE] : []),
    ...noiseWarnings(timings),
  ].map(({ kind, message, advice }) => ({ kind, message, advice }));
  return { profile, machine, crossCheck: checked, validation, warnings };
}

export function noiseWarnings(rounds: readonly Timings[]): Warning[] {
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

/** Where the profile will go. It is settled first, so that no calibration is made in vain. */
export function profilePath(out: string | null, mayOverwrite: boolean): string {
  let path = out ?? "calibrated.yaml";
  for (let attempt = 2; out === null && isTaken(path); attempt++) {
    path = `calibrated-${attempt}.yaml`;
  }
  checkFolder(`--out ${path}`, dirname(path));
  if (path.endsWith("/") || fs.statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    throw new InputError(`--out ${path}: this is a folder. Name a file, such as my-disk.yaml.`);
  }
  if (isTaken(path) && !mayOverwrite) {
    throw new InputError(`--out ${path}: the file exists. Name a new one, or add --force.`);
  }
  return path;
}

export function saveProfile(path: string, profile: DeviceProfile, mayOverwrite: boolean): void {
  const text = profileText(profile, /\.json$/i.test(path) ? "json" : "yaml");
  fs.writeFileSync(path, text, { flag: mayOverwrite ? "w" : "wx" });
}

/** A link to nothing also takes up its name. */
function isTaken(path: string): boolean {
  return fs.lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}

function checkFolder(place: string, folder: string): void {
  if (!fs.existsSync(folder) || !fs.statSync(folder).isDirectory()) {
    throw new InputError(`${place}: there is no folder ${folder}. Create it, or name another.`);
  }
  try {
    fs.accessSync(folder, fs.constants.W_OK);
  } catch {
    throw new InputError(`${place}: ${folder} cannot be written to. Name another folder.`);
  }
}
