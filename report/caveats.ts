// What a reader must know before any number: what did not finish, and who did not keep up.

import { engineLabel, formatCount } from "../results/format.ts";
import { absentShards } from "../results/merge.ts";
import { REOPEN_PHASE } from "../results/metrics.ts";
import { type PhaseSummary, summarize } from "../results/phase-summary.ts";
import {
  hasReachedEnd,
  type PhaseMark,
  type Run,
  type RunWorkload,
  type Source,
  type Trial,
} from "../results/run.ts";
import { capitalized, counted, list, shortened } from "./prose.ts";

const LONGEST_REASON = 160;

/** Each mark in a word or two, to stand beside a number. */
const MARK_LABELS: Record<PhaseMark, string> = {
  saturated: "saturated",
  "backlog-not-drained": "not drained",
  "cut-short": "cut short",
  "disk-budget": "out of disk budget",
  "records-skipped": "skipped records",
  "cold-unconfirmed": "cold cache unconfirmed",
  "server-not-cold": "not cold",
  "little-io": "almost no I/O",
  decoded: "batches decoded",
};

export function caveats(run: Run, workload: RunWorkload, phases: PhaseSummary[]): string[] {
  const trials = run.trials.filter((trial) => trial.workload === workload.name);
  return [
    ...simulationNote([workload]),
    ...unfinished(run, workload, trials),
    ...failures(run, trials),
    ...unsupportedPhases(run, phases),
    ...phases.flatMap((summary) => shortfalls(run, summary)),
  ];
}

export function sweepCaveats(run: Run): string[] {
  const { shardCount } = run.sweep!;
  const { missing, unfinished } = absentShards(run);
  const named = (shards: number[]) => list(shards.map((index) => `${index}/${shardCount}`));
  const stopped =
    shardCount === 1 ? "The sweep is unfinished." : `Unfinished shards: ${named(unfinished)}.`;
  const troubles = run.engines.flatMap(({ id }) =>
    (["failed", "unsupported"] as const).flatMap((status) => {
      const trials = run.trials.filter((trial) => trial.engine === id && trial.status === status);
      return trials.length === 0
        ? []
        : `${id} has ${counted(trials.length, `${status} trial`)}, first at ${trials[0]!.workload}.`;
    }),
  );
  return [
    ...simulationNote(run.workloads),
    ...(missing.length > 0
      ? [`Missing shards: ${named(missing)}. Their points have no data.`]
      : []),
    ...(unfinished.length > 0 ? [stopped] : []),
    ...troubles,
    ...new Set(unsupportedPhases(run, summarize(run))),
  ];
}

/** Stands wherever simulated numbers do. Empty for the real disk. */
function simulationNote(workloads: readonly RunWorkload[]): string[] {
  const devices = new Set(
    workloads.flatMap(({ device }) => (device.simulation ? device.name : [])),
  );
  if (devices.size === 0) return [];
  const times = chargesProcessor(workloads)
    ? "come from a model of the device, and from fitted prices for each design's CPU time"
    : "are those of I/O, and leave out the engine's CPU time";
  return [`Simulated on ${list([...devices])}: times ${times}.`];
}

/** False for a stored run whose model timed I/O alone. */
export function chargesProcessor(workloads: readonly RunWorkload[]): boolean {
  return workloads.some(({ device }) => device.simulation?.modelError !== undefined);
}

/** Where a chart's numbers come from, for its subtitle. */
export function sourceLabel(
  simulatedDevices: readonly string[],
  sources: readonly Source[],
): string {
  const simulated = `simulated ${[...new Set(simulatedDevices)].join(", ")}`;
  return [...new Set(sources)]
    .map((source) => (source === "simulated" ? simulated : source))
    .join(" and ");
}

/** The equal terms that an engine does not keep, as sentences to set beside its numbers. */
export function termsOf(engines: Run["engines"]): string[] {
  return engines
    .filter(({ terms }) => terms.length > 0)
    .map(
      ({ id, version, terms }) =>
        `Terms of ${id}${version ? ` (${version})` : ""}: ${terms.map(withoutFullStop).join("; ")}.`,
    );
}

/** A caption has no room for all of a server's terms. It gives those about syncs and decoding, which weigh most. */
export function captionTermsOf(engines: Run["engines"]): string[] {
  const weighsMost = (term: string) => /\bsync|page cache|decoded/.test(term);
  return termsOf(
    engines.map((each) => (each.server ? { ...each, terms: each.terms.filter(weighsMost) } : each)),
  );
}

/** The marks that an engine got in a phase, to stand beside its numbers. */
export function markLabels(summary: PhaseSummary, engine: string): string[] {
  return summary.marks(engine).map((mark) => MARK_LABELS[mark]);
}

/** The marks that engines got in a phase, as sentences for a caption. */
export function marksOf(summary: PhaseSummary, engines: Run["engines"]): string[] {
  return (Object.keys(MARK_LABELS) as PhaseMark[]).flatMap((mark) => {
    const marked = engines.filter(({ id }) => summary.marks(id).includes(mark)).map(engineLabel);
    return marked.length === 0 ? [] : [`${capitalized(MARK_LABELS[mark])}: ${list(marked)}.`];
  });
}

function unfinished(run: Run, workload: RunWorkload, trials: Trial[]): string[] {
  const finished = trials.filter((trial) => trial.status === "ok").length;
  const planned = counted(workload.repeat * Object.keys(workload.engineOptions).length, "trial");
  if (hasReachedEnd(run)) return finished === 0 ? ["No trial finished."] : [];
  const ending = run.status === "interrupted" ? "was interrupted" : "did not reach its end";
  return [`The run ${ending}: ${finished} of ${planned} finished.`];
}

function failures(run: Run, trials: Trial[]): string[] {
  return run.engines.flatMap((engine) => {
    const own = trials.filter((trial) => trial.engine === engine.id);
    const failed = own.filter((trial) => trial.status === "failed");
    const unsupported = own.find((trial) => trial.status === "unsupported");
    const name = engineLabel(engine);
    if (failed[0] !== undefined) {
      const share = `${failed.length} of ${counted(own.length, "trial")}`;
      return [`${name} failed ${share}${because(failed[0])}.`];
    }
    return unsupported ? [`${name} does not support this workload${because(unsupported)}.`] : [];
  });
}

/** Of the servers that ran the workload's other phases. */
function unsupportedPhases(run: Run, phases: PhaseSummary[]): string[] {
  return run.engines.flatMap((engine) =>
    phases.flatMap((summary) => {
      const { phase, workload } = summary;
      const reason = summary.whyUnsupported(engine.id);
      if (reason === null || phase.name === REOPEN_PHASE) return [];
      const hasRun = run.trials.some(
        (trial) =>
          trial.engine === engine.id && trial.workload === workload.name && trial.status === "ok",
      );
      return hasRun ? `${phase.name}: unsupported by ${engineLabel(engine)}, since ${reason}.` : [];
    }),
  );
}

function shortfalls(run: Run, summary: PhaseSummary): string[] {
  const { name, rate } = summary.phase;
  const load = rate === null ? "the load" : `${formatCount(rate)} records/s`;
  const wordings: [PhaseMark, string][] = [
    ["saturated", `could not keep up with ${load} (saturated)`],
    ["backlog-not-drained", "did not drain the backlog by the deadline"],
    ["cut-short", "did not finish the work by the deadline"],
    ["disk-budget", "stopped early, at the disk budget"],
    ["records-skipped", "lost records to retention before consumers read them"],
  ];
  return wordings.flatMap(([mark, wording]) => {
    const names = run.engines.flatMap((engine) => {
      const results = summary.results(engine.id);
      const marked = results.filter((result) => result.marks.includes(mark)).length;
      const share = marked < results.length ? ` (in ${marked} of ${results.length} trials)` : "";
      return marked === 0 ? [] : [engineLabel(engine) + share];
    });
    return names.length === 0 ? [] : [`${name}: ${list(names)} ${wording}.`];
  });
}

/** The start of the reason. The report gives all of it among the warnings. */
function because({ reason }: Trial): string {
  const [line = ""] = (reason ?? "").trim().split("\n");
  return line === "" ? "" : `: ${shortened(withoutFullStop(line), LONGEST_REASON)}`;
}

function withoutFullStop(text: string): string {
  return text.replace(/\.$/, "");
}
