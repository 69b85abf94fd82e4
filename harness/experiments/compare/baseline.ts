// `--baseline FILE`: holds the present code to stored counts, and with `--accept` stores them.

import { existsSync, mkdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { dirname, join } from "node:path";
import { type Comparison, conclude, type Failure } from "../../../results/comparison/comparison.ts";
import { type Matchup, notesOn } from "../../../results/comparison/gating.ts";
import { judge } from "../../../results/comparison/judge.ts";
import { ROLES } from "../../../results/comparison/metric-roles.ts";
import { type Readings, readingsOf } from "../../../results/comparison/readings.ts";
import type { Metric } from "../../../results/metrics.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { single } from "../../cli/flag-values.ts";
import { shellCommand } from "../../../results/format.ts";
import { valuesOf } from "../../devices/profile.ts";
import { parseEngineChoices } from "../../trial/engine-choice.ts";
import { withStoresFolder } from "../../trial/stores-folder.ts";
import { hashOf } from "../describe-workload.ts";
import type { PlannedWorkload } from "../plan.ts";
import {
  type Baseline,
  BASELINE_FORMAT_VERSION,
  readBaseline,
  toCounts,
  toReadings,
  writeBaseline,
} from "./baseline-file.ts";
import { type CompareFlags, type CompareSettings, readCompareFlags } from "./compare-flags.ts";
import { type Contest, planContest, sideTask } from "./contest.ts";
import type { Watch } from "./gate.ts";
import { runSide } from "./pair.ts";

export async function compareWithBaseline(
  path: string,
  flags: CompareFlags,
  watch: Watch,
): Promise<{ comparison: Comparison; isAccepted: boolean }> {
  const stored = existsSync(path) ? readBaseline(path) : null;
  const acceptCommand = shellCommand(["loglab", "compare", "--baseline", path, "--accept"]);
  if (stored === null && !(flags.accept && flags.engine)) {
    throw new InputError(`${path} does not exist. Make it with: ${acceptCommand} --engine ENGINE`);
  }
  const merged = { ...stored?.flags, ...flags };
  const settings = readCompareFlags(merged);
  checkOnlyCountsAreNamed(settings);
  const contest = await planContest(parseEngineChoices(settings.engines), settings, LANES);
  const difference = stored && differenceFrom(stored, contest, settings.seed);
  if (difference !== null && !flags.accept) {
    throw new InputError(`${path} holds other work. ${difference}. To replace it, add --accept.`);
  }

  const { counted, failures } = await takeCounts(contest, settings, watch);
  const matchups = counted.flatMap((each) => matchupOf(each, stored, settings.seed));
  const changes = judge(matchups, settings.limits);
  const notes = [...contest.notices, ...notesOn(matchups, changes, settings.limits)];
  const isFinished = !watch.signal.aborted && failures.length === 0;
  const isAccepted = flags.accept === true && isFinished;
  if (isAccepted) {
    const baseline = baselineOf(counted, settings, single("--cache", merged.cache));
    mkdirSync(dirname(path), { recursive: true });
    writeBaseline(path, baseline);
    for (const entry of entriesOf(stored).filter((each) => !entriesOf(baseline).includes(each))) {
      watch.onProgress(`${path} no longer holds ${entry}.`);
    }
  } else if (isFinished && changes.some(({ base, head }) => base !== head)) {
    notes.push(`If these changes are meant, accept them with: ${acceptCommand}`);
  }
  const findings = { base: path, head: "the present code", pairs: null, changes, failures, notes };
  return { comparison: conclude(findings, { isFinished }), isAccepted };
}

function checkOnlyCountsAreNamed({ limits: { named } }: CompareSettings): void {
  for (const [metric, limit] of Object.entries(named)) {
    if (limit === null || ROLES[metric as Metric].kind === "cost") continue;
    throw new InputError(
      `--fail-over ${metric}: a baseline holds only bytes, calls and other costs.`,
    );
  }
}

/** Running only some of its engines or workloads is no difference. */
function differenceFrom(stored: Baseline, { workloads, engines }: Contest, seed: number) {
  if (stored.flags.seed !== String(seed)) return `Its seed is ${stored.flags.seed}, not ${seed}`;
  for (const workload of workloads) {
    const { name } = workload;
    const known = own(stored.workloads, name);
    if (known === undefined) {
      return `It has no workload "${name}", only ${Object.keys(stored.workloads).join(", ")}`;
    }
    if (known.fingerprint !== fingerprintOf(workload)) {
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

function matchupOf(counted: Counted, stored: Baseline | null, seed: number): Matchup[] {
  const { workload, engine, readings } = counted;
  const known = stored?.flags.seed === String(seed) && own(stored.workloads, workload.name);
  const counts =
    known && known.fingerprint === fingerprintOf(workload) && own(known.engines, engine);
  if (!counts) return [];
  return [
    {
      workload: workload.name,
      engine,
      phases: workload.phases,
      base: toReadings(counts),
      head: readings,
      timings: "not-comparable",
      isOneEngine: true,
    },
  ];
}

function baselineOf(counted: Counted[], settings: CompareSettings, cache: string | null): Baseline {
  const workloads = new Map<string, Baseline["workloads"][string]>();
  for (const { workload, engine, readings } of counted) {
    if (readings.size === 0) {
      throw new InputError(
        `${engine} gives no exact counts on ${workload.name}. That takes a workload sized in records, with no rate, duration or sync interval, and an engine that uses options.disk or reports its own counts.`,
      );
    }
    workloads.set(workload.name, {
      fingerprint: fingerprintOf(workload),
      summary: summaryOf(workload),
      engines: { ...workloads.get(workload.name)?.engines, [engine]: toCounts(readings) },
    });
  }
  return {
    formatVersion: BASELINE_FORMAT_VERSION,
    flags: {
      engine: settings.engines,
      workload: settings.workloads,
      device: settings.devices,
      ...(settings.set.length > 0 && { set: settings.set }),
      ...(cache !== null && { cache }),
      seed: String(settings.seed),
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

/** No real time is kept, so trials may run side by side. */
const LANES = Math.min(4, availableParallelism());
/** What a process with the usual 1,024 descriptors would get, whatever this machine allows. */
const OPEN_FILE_LIMIT = 512;
/** Digits beyond these tell nothing that the bytes beside them do not, and would clutter a diff. */
const RATIO_DIGITS = 7;

interface Counted {
  workload: PlannedWorkload;
  engine: string;
  /** Only the costs that are exact. */
  readings: Readings;
}

/** One trial of every engine on every workload. */
async function takeCounts(
  contest: Contest,
  { seed, timeoutMs }: CompareSettings,
  { signal, onProgress }: Watch,
): Promise<{ counted: Counted[]; failures: Failure[] }> {
  const slots = contest.workloads.flatMap((workload) =>
    contest.engines.map((engine) => ({ workload, engine })),
  );
  const counted: (Counted | undefined)[] = [];
  const failures: Failure[] = [];
  const waiting = slots.entries();
  const runLane = async (storesDir: string) => {
    for (const [at, { workload, engine }] of waiting) {
      if (signal.aborted) return;
      const site = { seed, dir: join(storesDir, `${at}`), freeBytes: contest.freeBytes };
      const task = { ...sideTask(workload, engine, site), takesTurns: false };
      const supervision = { timeoutMs, signal, onActivity() {} };
      const outcome = await runSide({ ...task, openFileLimit: OPEN_FILE_LIMIT }, supervision);
      if (signal.aborted) return;
      if (outcome.status === "ok") {
        const readings = exactCosts(readingsOf([outcome.phases]));
        counted[at] = { workload, engine: engine.id, readings };
      } else {
        const place = { side: "head" as const, workload: workload.name, engine: engine.id };
        failures.push({ ...place, reason: outcome.reason, isWrongAnswer: outcome.isFinding });
      }
      onProgress(`${workload.name}, ${engine.id}: ${outcome.status}`);
    }
  };
  await withStoresFolder(contest.dataDir, (storesDir) =>
    Promise.all(Array.from({ length: LANES }, () => runLane(storesDir))),
  );
  return { counted: counted.filter((each) => each !== undefined), failures };
}

/** Equal only for the same work on the same device, however a release words its description. */
export function fingerprintOf({ fingerprint, device: { simulation } }: PlannedWorkload): string {
  if (simulation === null) return fingerprint;
  return hashOf([fingerprint, valuesOf(simulation.profile), simulation.memoryBytes]);
}

function exactCosts(readings: Readings): Readings {
  const kept: Readings = new Map();
  for (const [key, reading] of readings) {
    const { metric, doubt } = reading;
    if (doubt !== null || ROLES[metric].kind !== "cost") continue;
    const value = Number.isInteger(reading.value)
      ? reading.value
      : Number(reading.value.toPrecision(RATIO_DIGITS));
    kept.set(key, { ...reading, values: [value], value });
  }
  return kept;
}
