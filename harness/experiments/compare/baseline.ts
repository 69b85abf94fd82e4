// `--baseline FILE`: holds the present code to stored counts, and with `--accept` stores them.

import { mkdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { dirname, join } from "node:path";
import { failureOf } from "../../../results/comparison/compare-runs.ts";
import { conclude, PRESENT_CODE } from "../../../results/comparison/comparison.ts";
import { type ComparedWorkload, notesOn } from "../../../results/comparison/gating.ts";
import { judge } from "../../../results/comparison/judge.ts";
import { ROLES } from "../../../results/comparison/metric-roles.ts";
import { type Readings, readingsOf } from "../../../results/comparison/readings.ts";
import { isBlind, uncheckedIn } from "../../../results/comparison/unchecked.ts";
import { shellCommand } from "../../../results/format.ts";
import type { Metric } from "../../../results/metrics.ts";
import type { Run, Trial } from "../../../results/run.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { valuesOf } from "../../devices/profile.ts";
import { parseEngineChoices } from "../../trial/engine-choice.ts";
import { hashOf } from "../plan.ts";
import { type Experiment, emptyRun } from "../experiment.ts";
import type { Plan, PlannedWorkload } from "../plan.ts";
import { scheduleTrials } from "../schedule.ts";
import {
  BASELINE_FORMAT_VERSION,
  type Baseline,
  toCounts,
  toReadings,
  writeBaseline,
} from "./baseline-file.ts";
import {
  needsTrace,
  type Observation,
  observeWrites,
  whyUnobservable,
  withObserved,
} from "./observe.ts";
import { superviseSide } from "./pair.ts";
import {
  type Compared,
  type CompareOptions,
  type CompareWatch,
  conductComparison,
  planComparison,
} from "./plan.ts";

const SIMULATION_LANES = Math.min(4, availableParallelism());
/** What a process with the usual 1,024 descriptors would get, whatever this machine allows. */
const OPEN_FILE_LIMIT = 512;
/** Digits beyond these tell nothing that the bytes beside them do not, and would clutter a diff. */
const RATIO_DIGITS = 7;

export interface BaselineOptions extends CompareOptions {
  path: string;
  /** What that file holds, if it exists. */
  stored: Baseline | null;
  accept: boolean;
  /** `pageCacheBytes` as it was written, for the file. */
  cache: string | null;
}

interface Counted {
  workload: PlannedWorkload;
  engine: string;
  /** Only the costs that are exact. */
  readings: Readings;
}

export async function compareWithBaseline(
  options: BaselineOptions,
  watch: CompareWatch,
): Promise<Compared & { isAccepted: boolean }> {
  const { path, stored, accept, seed, limits, timeoutMs } = options;
  const acceptCommand = shellCommand(["loglab", "compare", "--baseline", path, "--accept"]);
  if (stored === null && !(accept && options.engines.length > 0)) {
    throw new InputError(`${path} does not exist. Make it with: ${acceptCommand} --engine ENGINE`);
  }
  checkOnlyCountsAreNamed(options);
  const plan = await planComparison(parseEngineChoices(options.engines), options, SIMULATION_LANES);
  const difference = stored && differenceFrom(stored, plan, seed);
  if (difference !== null && !accept) {
    throw new InputError(`${path} holds other work. ${difference}. To replace it, add --accept.`);
  }

  const run = emptyRun(plan, options, plan.places);
  const traces: Observation[] = [];
  const experiment: Experiment = {
    run,
    places: plan.places,
    timeoutMs,
    slots: scheduleTrials(plan),
    simulationLanes: SIMULATION_LANES,
    async runTrial(plain, supervision) {
      const task = { ...plain, takesTurns: false, plant: null, openFileLimit: OPEN_FILE_LIMIT };
      const outcome = await superviseSide(task, supervision);
      if (outcome.status !== "ok" || !needsTrace(task) || whyUnobservable(task)) return outcome;
      // The second shows which counts repeat.
      const trace = () => observeWrites({ ...task, dir: join(task.dir, "traced") }, supervision);
      const passes = [await trace(), await trace()];
      traces.push(passes[0]!);
      return { ...outcome, phases: withObserved(outcome.phases, passes) };
    },
  };
  const onTrial = ({ workload, engine, status }: Trial) =>
    watch.onProgress?.(`${workload}, ${engine}: ${status}`);
  const result = await conductComparison(experiment, { ...watch, onTrial }, () => {
    const compared = countsIn(run, plan).flatMap((each) => besideStored(each, stored, seed));
    const changes = judge(compared, limits);
    const failures = run.trials.flatMap((trial) =>
      trial.status === "failed" ? failureOf("head", trial) : [],
    );
    const remarks = traces.flatMap((trace) => trace.notes.map((note) => `An engine: ${note}.`));
    const notes = [...plan.notices, ...new Set(remarks), ...notesOn(compared, changes, limits)];
    for (const workload of accept ? [] : plan.workloads) {
      const known = stored && own(stored.workloads, workload.name);
      if (!known || !hasOtherModel(known, workload)) continue;
      notes.push(
        `The model of ${workload.device.name} has changed since ${path} was made, so the device's counts in "${workload.name}" were not compared. To gate them again: ${acceptCommand}`,
      );
    }
    const isFinished = run.status === "complete";
    if (isFinished && !accept && changes.some(({ base, head }) => base !== head)) {
      notes.push(`If these changes are meant, accept them with: ${acceptCommand}`);
    }
    const sides = { base: path, head: PRESENT_CODE };
    const blindSpots = traces.flatMap((trace) => trace.blindSpots);
    const unchecked = uncheckedIn(blindSpots, changes, limits);
    return conclude(
      { ...sides, pairs: null, changes, failures, unchecked, notes },
      { isFinished, isBlind: isBlind(blindSpots, limits) },
    );
  });

  const isAccepted = accept && run.status === "complete";
  if (isAccepted) {
    const baseline = baselineOf(countsIn(run, plan), options);
    mkdirSync(dirname(path), { recursive: true });
    writeBaseline(path, baseline);
    for (const entry of entriesOf(stored).filter((each) => !entriesOf(baseline).includes(each))) {
      watch.onProgress?.(`${path} no longer holds ${entry}.`);
    }
  }
  return { ...result, isAccepted };
}

/** In the order of the plan, however the trials ended, so that the file diffs well. */
function countsIn({ trials }: Run, plan: Plan): Counted[] {
  return scheduleTrials(plan).flatMap(({ workload, engine: { id } }) => {
    const trial = trials.find((each) => each.workload === workload.name && each.engine === id);
    return trial?.status === "ok"
      ? { workload, engine: id, readings: exactCosts(readingsOf([trial])) }
      : [];
  });
}

function checkOnlyCountsAreNamed({ limits: { named } }: CompareOptions): void {
  for (const [name, limit] of Object.entries(named)) {
    const metric = name.split(".").at(-1) as Metric;
    if (limit === null || (ROLES[metric].kind === "cost" && metric !== "instructions")) continue;
    throw new InputError(
      `--fail-over ${name}: a baseline holds only bytes, calls and other costs.`,
    );
  }
}

/** Running only some of its engines or workloads is no difference. */
function differenceFrom(stored: Baseline, { workloads, engines }: Plan, seed: number) {
  if (stored.flags.seed !== String(seed)) return `Its seed is ${stored.flags.seed}, not ${seed}`;
  for (const workload of workloads) {
    const { name } = workload;
    const known = own(stored.workloads, name);
    if (known === undefined) {
      return `It has no workload "${name}", only ${Object.keys(stored.workloads).join(", ")}`;
    }
    if (known.fingerprint !== fingerprintOf(workload) && !hasOtherModel(known, workload)) {
      const summary = summaryOf(workload);
      const at = [...summary, ""].findIndex((line, index) => line !== (known.summary[index] ?? ""));
      if (at < 0) return `A setting of "${name}" has changed, and with it its fingerprint`;
      return `Its "${name}" has "${known.summary[at] ?? ""}", where this has "${summary[at] ?? ""}"`;
    }
    const stranger = engines.find(({ id }) => own(known.engines, id) === undefined);
    if (stranger !== undefined) return `It has no engine "${stranger.id}"`;
  }
  return null;
}

function besideStored(counted: Counted, stored: Baseline | null, seed: number): ComparedWorkload[] {
  const { workload, engine, readings } = counted;
  const known = stored?.flags.seed === String(seed) && own(stored.workloads, workload.name);
  if (!known) return [];
  const isModelOther = hasOtherModel(known, workload);
  const counts = own(known.engines, engine);
  if (!counts || !(isModelOther || known.fingerprint === fingerprintOf(workload))) return [];
  const comparable = (all: Readings): Readings =>
    new Map([...all].filter(([, { metric }]) => !(isModelOther && isOfDevice(metric))));
  return [
    {
      workload: workload.name,
      engine,
      phases: workload.phases,
      base: comparable(toReadings(counts)),
      head: comparable(readings),
      timings: "not-comparable",
      isOneEngine: true,
    },
  ];
}

/**
 * Whether it is the same work on the same device, as a release with another model of it simulated that.
 * The engine's own counts then still compare. The first baselines know their work only by its summary.
 */
function hasOtherModel(known: Baseline["workloads"][string], workload: PlannedWorkload): boolean {
  const facts = (lines: string[]) =>
    lines.filter((line) => !/^(Measured|Assumed):|^No figure/.test(line)).join("\n");
  return (
    workload.device.simulation !== null &&
    known.fingerprint !== fingerprintOf(workload) &&
    (known.work ?? workload.fingerprint) === workload.fingerprint &&
    facts(known.summary) === facts(summaryOf(workload))
  );
}

function isOfDevice(metric: Metric): boolean {
  return metric === "seeks" || metric.startsWith("device_");
}

function baselineOf(counted: Counted[], options: BaselineOptions): Baseline {
  const { cache } = options;
  const workloads = new Map<string, Baseline["workloads"][string]>();
  for (const { workload, engine, readings } of counted) {
    if (readings.size === 0) {
      throw new InputError(
        `${engine} gives no exact counts on ${workload.name}. That takes a workload sized in records, with no rate, duration or sync interval, and an engine that uses options.disk or reports its own counts.`,
      );
    }
    workloads.set(workload.name, {
      fingerprint: fingerprintOf(workload),
      ...(workload.device.simulation && { work: workload.fingerprint }),
      summary: summaryOf(workload),
      engines: { ...workloads.get(workload.name)?.engines, [engine]: toCounts(readings) },
    });
  }
  return {
    formatVersion: BASELINE_FORMAT_VERSION,
    flags: {
      engine: options.engines,
      workload: options.workloads,
      device: options.devices,
      ...(options.set.length > 0 && { set: options.set }),
      ...(cache !== null && { cache }),
      seed: String(options.seed),
    },
    workloads: Object.fromEntries(workloads),
  };
}

function entriesOf(baseline: Baseline | null): string[] {
  return Object.entries(baseline?.workloads ?? {}).flatMap(([workload, { engines }]) =>
    Object.keys(engines).map((engine) => `${engine} on ${workload}`),
  );
}

function summaryOf({ summary, device }: PlannedWorkload): string[] {
  return [...summary, ...(device.simulation?.summary ?? [])];
}

function own<Value>(record: Record<string, Value>, key: string): Value | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}

/** Equal only for the same work on the same device, however a release words its description. */
export function fingerprintOf({ fingerprint, device: { simulation } }: PlannedWorkload): string {
  if (simulation === null) return fingerprint;
  const { profile, memoryBytes } = simulation;
  return hashOf([fingerprint, valuesOf(profile), profile.processor, memoryBytes]);
}

function exactCosts(readings: Readings): Readings {
  const kept: Readings = new Map();
  for (const [key, reading] of readings) {
    const { metric, doubt } = reading;
    if (doubt !== null || ROLES[metric].kind !== "cost") continue;
    const value = Number.isInteger(reading.value)
      ? reading.value
      : Number(reading.value.toPrecision(RATIO_DIGITS));
    kept.set(key, { ...reading, value });
  }
  return kept;
}
