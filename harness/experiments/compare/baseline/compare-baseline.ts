// `--baseline FILE`: holds the present code to stored counts, and with `--accept` stores them.

import { existsSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { type Comparison, conclude } from "../../../../results/comparison/comparison.ts";
import type { Matchup } from "../../../../results/comparison/gating.ts";
import { judge } from "../../../../results/comparison/judge.ts";
import { ROLES } from "../../../../results/comparison/metric-roles.ts";
import { notesOn } from "../../../../results/comparison/notes.ts";
import type { Metric } from "../../../../results/metrics.ts";
import { InputError } from "../../../../workloads/input-error.ts";
import { shellCommand, single } from "../../../cli/flag-values.ts";
import { parseEngineChoices } from "../../../trial/engine-choice.ts";
import type { PlannedWorkload } from "../../plan.ts";
import { type CompareFlags, type CompareSettings, readCompareFlags } from "../compare-flags.ts";
import { type Contest, planContest } from "../contest.ts";
import type { Watch } from "../gate.ts";
import {
  BASELINE_FORMAT_VERSION,
  type Baseline,
  readBaseline,
  toCounts,
  toReadings,
  writeBaseline,
} from "./baseline-file.ts";
import { type Counted, fingerprintOf, LANES, takeCounts } from "./take-counts.ts";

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
