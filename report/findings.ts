// What a run found, in sentences computed from its data. The terminal prints them too, so nothing
// here may load Vega.

import { engineLabel } from "../results/format.ts";
import { type PhaseSummary, type Suite, suiteOf, summarize } from "../results/phase-summary.ts";
import type { Run, RunEngine, RunWorkload } from "../results/run.ts";
import { sweepCaveats, sweepFindings } from "./sweep/findings.ts";
import { topicsOf } from "./sweep/topics.ts";
import { caveats, termsOf } from "./caveats.ts";
import { contestsIn, isUnrankable, judge, leadingOperations } from "./ranking.ts";
import {
  baselineSentence,
  growthSentence,
  quickestSentence,
  verdictSentence,
} from "./sentences.ts";

export interface Finding {
  /** The phase, and the operation if several rank it. */
  topic: string;
  text: string;
  winner: RunEngine | null;
}

export interface WorkloadFindings {
  workload: RunWorkload;
  phases: PhaseSummary[];
  caveats: string[];
  results: Finding[];
  terms: string[];
}

export function findings(run: Run): { workload: string; sentences: string[] }[] {
  return findingsByWorkload(run).map(({ workload, caveats, results, terms }) => ({
    workload: workload.name,
    sentences: [...caveats, ...results.map(({ topic, text }) => `${topic}: ${text}`), ...terms],
  }));
}

/** A sweep's points are too many to tell one by one, so it has one entry. */
export function findingsByWorkload(run: Run): WorkloadFindings[] {
  if (run.sweep !== null) {
    const results = sweepFindings(run, topicsOf(run));
    return [
      {
        workload: run.workloads[0]!,
        phases: [],
        caveats: sweepCaveats(run),
        results,
        terms: termsOf(run.engines),
      },
    ];
  }
  const summaries = summarize(run);
  return run.workloads.map((workload) => {
    const phases = summaries.filter((summary) => summary.workload === workload);
    const ranked = run.engines.filter(
      ({ id, isBaseline }) => !isBaseline && phases.some(({ engines }) => engines.includes(id)),
    );
    const suite = suiteOf(workload);
    return {
      workload,
      phases,
      caveats: caveats(run, workload, phases),
      results: suite
        ? suiteFindings(suite, phases, run.engines)
        : phases.flatMap((summary) => phaseFindings(summary, run.engines)),
      terms: termsOf(ranked),
    };
  });
}

function phaseFindings(summary: PhaseSummary, engines: readonly RunEngine[]): Finding[] {
  const { name } = summary.phase;
  if (isUnrankable(summary)) {
    const text = "the engines began with different amounts of data, so none is ranked.";
    return [{ topic: name, text, winner: null }];
  }
  const hasSeveral = leadingOperations(summary).length > 1;
  return contestsIn(summary).flatMap((contest) => {
    const topic = hasSeveral && contest.operation ? `${name} (${contest.operation})` : name;
    const verdict = verdictSentence(contest, engines);
    const baselines = baselineSentence(contest, engines);
    const winner = judge(contest, engines)?.winner ?? null;
    return [
      ...(verdict === null ? [] : [{ topic, text: verdict, winner }]),
      ...(baselines === null
        ? []
        : [{ topic: `${topic}, baselines`, text: baselines, winner: null }]),
    ];
  });
}

/** Only rivals are compared with each other. All others are compared with themselves, by size. */
function suiteFindings(
  { areRivals }: Suite,
  sizes: readonly PhaseSummary[],
  engines: readonly RunEngine[],
): Finding[] {
  const said = (topic: string, text: string | null) =>
    text === null ? [] : [{ topic, text, winner: null }];
  return [
    ...said("ranking", areRivals ? quickestSentence(sizes, engines) : null),
    ...engines.flatMap((engine) => said(engineLabel(engine), growthSentence(sizes, engine))),
  ];
}
