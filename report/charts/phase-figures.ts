// Which figures a workload gets: those of each phase, and those of what it cost each engine. A suite
// gets the time of its one operation instead.

import { sum } from "simple-statistics";
import { formatCount } from "../../results/format.ts";
import { type Metric, type Operation, REOPEN_PHASE } from "../../results/metrics.ts";
import type { PhaseSummary, Suite } from "../../results/phase-summary.ts";
import { type StyledEngine, withoutBaselines } from "../engine-style.ts";
import {
  hasData,
  type Measure,
  rateUnit,
  read,
  suiteMeasures,
  timeOf,
  titled,
} from "../measure.ts";
import { type Criterion, criteriaIn, leadingOperations } from "../ranking.ts";
import { lineFigure } from "./sweep-figures.ts";
import { type Comparison, comparisonFigures, HIGHER, LOWER } from "./bars.ts";
import type { Figure } from "./figure.ts";
import { ioMapFigure } from "./io-map.ts";
import { percentileFigure } from "./percentiles.ts";
import { timelineFigure } from "./timeline.ts";

export function phaseFigures(summary: PhaseSummary, engines: readonly StyledEngine[]): Figure[] {
  const leading = leadingOperations(summary);
  const criteria = criteriaIn(summary);
  // The operation that ranks the engines comes first, beside the figure that ranks them.
  const featured = leading.length === 1 ? [criteria[0]?.operation ?? leading[0]!] : leading;
  const others = summary.operations.filter((operation) => !featured.includes(operation));
  const present = engines.filter(
    ({ id, isBaseline }) => !isBaseline || summary.engines.includes(id),
  );
  const percentiles = (operation: Operation) =>
    percentileFigure(summary, operation, titled(summary, operation, "latency"), present);
  const timeline = (operation: Operation) =>
    timelineFigure(
      summary,
      operation,
      titled(summary, operation, "over time"),
      withoutBaselines(present),
    );
  const rankings = comparisonFigures(criteria.map(criterionChart), present);
  const isFixedRate = summary.phase.load === "fixed-rate";
  const achieved = isFixedRate ? leading.map((one) => throughput(summary, one)) : [];
  return [
    ...leading.flatMap((operation, index) => [
      rankings[index] ?? null,
      percentiles(featured[index]!),
      timeline(operation),
    ]),
    ...rankings.slice(leading.length),
    ...(criteria[0]?.kind === "expiry" ? comparisonFigures(expiryCosts(summary), present) : []),
    ...others.map(percentiles),
    ...comparisonFigures(achieved, present),
    ioMapFigure(summary, present),
  ].filter((figure) => figure !== null);
}

function criterionChart(criterion: Criterion): Comparison {
  const { kind, summary, operation } = criterion;
  const alone = [{ measure: criterion, tag: "" }];
  switch (kind) {
    case "throughput":
      return throughput(summary, operation!);
    case "expiry":
      return {
        title: titled(summary, operation, "by the space given back"),
        caption: "What the files shrank by, over the time with deferred work and a final sync.",
        axisTitle: "space freed a second",
        direction: HIGHER,
        bars: alone,
      };
    case "search":
      return {
        title: titled(summary, null, "highest sustainable rate"),
        caption: "The highest fixed rate that the search found each engine able to keep up.",
        axisTitle: "records/s",
        direction: HIGHER,
        bars: alone,
      };
    case "latency":
      return {
        title: titled(summary, operation, "latency, median and p99"),
        caption: "Counted from when the work was due, over all trials merged.",
        axisTitle: "latency",
        direction: LOWER,
        bars: [
          { measure: { ...criterion, metric: "latency_p99" }, tag: "p99" },
          { measure: { ...criterion, metric: "latency_p50" }, tag: "median" },
        ],
      };
    case "drain":
      return {
        title: titled(summary, null, "time to drain the backlog"),
        caption: "An engine that did not drain it shows the time at which it was stopped.",
        axisTitle: "time",
        direction: LOWER,
        bars: alone,
      };
    case "reopen":
      return {
        title: "Reopen time",
        caption: "After a clean close, with warm files, until every partition has given a record.",
        axisTitle: "time",
        direction: LOWER,
        bars: alone,
      };
  }
}

function expiryCosts(summary: PhaseSummary): Comparison[] {
  const chart = (what: string, caption: string, axisTitle: string, bars: Comparison["bars"]) => ({
    title: titled(summary, "retention", what),
    direction: bars.length > 1 ? "less written and more freed is better" : LOWER,
    ...{ caption, axisTitle, bars },
  });
  return [
    chart("in bytes", "A design that must move what survives writes in order to delete.", "size", [
      { measure: whole(summary, "bytes_freed"), tag: "freed" },
      { measure: whole(summary, "bytes_written"), tag: "written" },
    ]),
    chart("syncs", "Of files and directories, the final one included.", "syncs", [
      { measure: whole(summary, "sync_calls"), tag: "" },
    ]),
    chart("stall", "The longest call, or step of deferred work.", "time", [
      { measure: { summary, operation: "retention", metric: "stall" }, tag: "" },
    ]),
  ];
}

function throughput(summary: PhaseSummary, operation: Operation): Comparison {
  const plain: Measure = { summary, operation, metric: "throughput" };
  const durable: Measure = { ...plain, metric: "throughput_durable" };
  const piped: Measure = { ...plain, metric: "throughput_with_pipe" };
  const { load, rate } = summary.phase;
  const offered = rate === null ? "a fixed rate" : `${formatCount(rate)} records/s`;
  const caption = [
    load === "flat-out" ? "Flat out, deferred work included." : `The load was ${offered}.`,
    hasData(durable) ? "The durable rate also counts a final sync." : "",
    hasData(piped)
      ? "For a child program, the rate with the pipe is the one that the harness saw."
      : "",
  ];
  return {
    title: titled(summary, operation, "throughput"),
    caption: caption.join(" "),
    axisTitle: rateUnit(plain)!,
    direction: load === "flat-out" ? HIGHER : "set by the load, so no ranking",
    bars: [
      { measure: plain, tag: "" },
      { measure: durable, tag: "durable" },
      { measure: piped, tag: "with the pipe", isOptional: true },
    ],
  };
}

/** Baselines keep no index and reopen nothing, so they are left out. */
export function costFigures(phases: PhaseSummary[], engines: readonly StyledEngine[]): Figure[] {
  const working = phases.filter(({ phase }) => phase.name !== REOPEN_PHASE);
  const changing = working.filter(({ operations }) =>
    operations.some((operation) => operation === "append" || operation === "retention"),
  );
  const byPhase = (summaries: PhaseSummary[], metric: Metric) =>
    summaries.map((summary) => ({ measure: whole(summary, metric), tag: summary.phase.name }));
  const ofServers: Comparison[] = [
    {
      title: "Server's CPU time",
      caption:
        "Of all its processes and threads, by phase. The kernel counts it in steps of 10 ms.",
      axisTitle: "time",
      direction: LOWER,
      bars: byPhase(working, "server_cpu_time"),
    },
    {
      title: "Client's CPU time",
      caption: "Of loglab and the system's client library, by phase.",
      axisTitle: "time",
      direction: LOWER,
      bars: byPhase(working, "client_cpu_time"),
    },
    {
      title: "Server's memory",
      caption:
        "The peak resident size of its main process, by phase. It leaves out files that the kernel caches.",
      axisTitle: "size",
      direction: LOWER,
      bars: byPhase(working, "server_memory"),
    },
  ];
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
  const reopening = phases.filter((summary) => !working.includes(summary)).flatMap(criteriaIn);
  const ofStore = [...ofServers, ...sizes(working), ...reopening.map(criterionChart)];
  const storesDiffer = phases.some((summary) => summary.storesDiffer("live_bytes"));
  const qualified = storesDiffer ? ofStore.map(ofUnequalStores) : ofStore;
  return comparisonFigures([...charts, ...qualified], withoutBaselines(engines));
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
    criterion: null,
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
