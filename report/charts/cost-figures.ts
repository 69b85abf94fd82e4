// What a workload cost each engine: amplification, index, memory and the time to reopen; or, in a
// suite, the time of its one operation.

import { sum } from "simple-statistics";
import { type Metric, REOPEN_PHASE } from "../../results/metrics.ts";
import type { PhaseSummary, Suite } from "../../results/phase-summary.ts";
import { contenders, type StyledEngine } from "../engine-style.ts";
import { type Measure, read, suiteMeasures, timeOf } from "../measure.ts";
import { lineFigure } from "../sweep/lines.ts";
import { contestsIn } from "../ranking.ts";
import { type Comparison, comparisonFigures, LOWER } from "./comparison.ts";
import type { Figure } from "./figure.ts";
import { ranking } from "./phase-figures.ts";

/** Baselines keep no index and reopen nothing, so they are left out. */
export function costFigures(phases: PhaseSummary[], engines: readonly StyledEngine[]): Figure[] {
  const working = phases.filter(({ phase }) => phase.name !== REOPEN_PHASE);
  const changing = working.filter(({ operations }) =>
    operations.some((operation) => operation === "append" || operation === "retention"),
  );
  const byPhase = (summaries: PhaseSummary[], metric: Metric) =>
    summaries.map((summary) => ({ measure: whole(summary, metric), tag: summary.phase.name }));
  const charts: Comparison[] = [
    {
      title: "Write amplification",
      caption: "Bytes written to files for each byte of key and value appended, by phase.",
      axisTitle: "bytes written per byte appended",
      direction: LOWER,
      bars: byPhase(working, "write_amplification"),
    },
    {
      title: "Read amplification",
      caption:
        "Bytes read from files for each byte of key and value returned, by phase. " +
        "Below 1×, the engine's own cache answered.",
      axisTitle: "bytes read per byte returned",
      direction: LOWER,
      bars: byPhase(working, "read_amplification"),
    },
    {
      title: "Space amplification",
      caption: "Bytes on disk for each byte of key and value retained, at the end of a phase.",
      axisTitle: "bytes on disk per byte retained",
      direction: LOWER,
      bars: byPhase(changing.length > 0 ? changing : working.slice(-1), "space_amplification"),
    },
  ];
  const reopening = phases.filter((summary) => !working.includes(summary)).flatMap(contestsIn);
  const ofStore = [...sizes(working), ...reopening.map(ranking)];
  const storesDiffer = phases.some((summary) => summary.storesDiffer("live_bytes"));
  const qualified = storesDiffer ? ofStore.map(ofUnequalStores) : ofStore;
  return comparisonFigures([...charts, ...qualified], contenders(engines));
}

const CAPTIONS = {
  call: "All the time over all the calls, on seeded inputs that vary.",
  open: "The open is timed within a fresh process. The whole process, by hyperfine, adds starting Node and loading loglab.",
  process: "By hyperfine, from start to exit.",
};

/** The time by size, and then the engines side by side at the smallest size and at the largest. */
export function suiteFigures(
  { sizeName, sizes }: Suite,
  summaries: PhaseSummary[],
  engines: readonly StyledEngine[],
): Figure[] {
  const { workload, operations } = summaries[0]!;
  const kind = operations.find((one) => one === "call" || one === "open") ?? "process";
  const unit = { call: "time a call", open: "time to open", process: "time" }[kind];
  const ends = [...new Set([summaries[0]!, summaries.at(-1)!])].map((summary): Comparison => {
    const times = suiteMeasures(summary).filter(({ metric }) => metric === "duration");
    return {
      title: `${workload.name}: ${summary.phase.name}`,
      caption: `${workload.description} ${CAPTIONS[kind]}`,
      axisTitle: times.length > 1 ? "time" : unit,
      direction: LOWER,
      bars: times.map((measure) => ({ measure, tag: times.length > 1 ? measure.name : "" })),
    };
  });
  const bars = comparisonFigures(ends, engines);
  if (summaries.length === 1) return bars;

  const points = summaries.map((summary, index) => ({
    place: [index],
    measure: timeOf(summary),
    contest: null,
    isIncomplete: false,
  }));
  // The axis names the unit, so its labels need not.
  const values = summaries.map(({ phase }, index) => ({
    label: phase.name.replace(/ (records?|entries|keys)$/, ""),
    value: sizes[index]!,
  }));
  const topic = { title: workload.name, unit, isHigherBetter: false, ranks: false, points };
  const line = lineFigure(topic, { label: "", points }, [{ name: sizeName, values }, 0], engines);
  if (line === null) return bars;
  return [{ ...line, caption: `${workload.description} ${line.caption}`.trim() }, ...bars];
}

function ofUnequalStores(chart: Comparison): Comparison {
  const caption = `${chart.caption} The engines appended different amounts.`;
  return { ...chart, caption, direction: "not comparable" };
}

function sizes(phases: PhaseSummary[]): Comparison[] {
  if (phases.length === 0) return [];
  const index = atLargest(phases, "index_bytes");
  const engine = atLargest(phases, "engine_memory");
  const peak = atLargest(phases, "peak_memory");
  const phaseOf = ({ summary }: Measure) => `the phase “${summary.phase.name}”`;
  return [
    {
      title: "Index size",
      caption: `What the engine keeps to find records, after ${phaseOf(index)}.`,
      axisTitle: "size",
      direction: LOWER,
      bars: [{ measure: index, tag: "" }],
    },
    {
      title: "Memory",
      caption:
        `The engine's own structures after ${phaseOf(engine)}, and the peak of the whole ` +
        `process, Node included, during ${phaseOf(peak)}.`,
      axisTitle: "size",
      direction: LOWER,
      bars: [
        { measure: engine, tag: "engine" },
        { measure: peak, tag: "peak" },
      ],
    },
  ];
}

/** A size in one phase, the same for all engines: that in which it adds up to most. */
function atLargest(phases: PhaseSummary[], metric: Metric): Measure {
  const total = (measure: Measure) =>
    sum(measure.summary.engines.map((engine) => read(measure, engine)?.value ?? 0));
  return phases
    .map((summary) => whole(summary, metric))
    .reduce((best, next) => (total(next) > total(best) ? next : best));
}

function whole(summary: PhaseSummary, metric: Metric): Measure {
  return { summary, operation: null, metric };
}
