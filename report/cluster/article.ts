// The report of a simulated cluster, with any real brokers beside it, and the part of it that a terminal shows.

import {
  type ClusterHistory,
  clusterWarnings,
  type PartitionPlacement,
  spansOf,
} from "../../results/cluster.ts";
import {
  formatCount,
  formatMicroseconds,
  formatMilliseconds,
  formatWhole,
} from "../../results/format.ts";
import type { Metric, Operation } from "../../results/metrics.ts";
import { valueIn } from "../../results/phase-summary.ts";
import { hasReachedEnd, type Run, type RunWorkload } from "../../results/run.ts";
import type { Article, Block, Section } from "../article.ts";
import { withCaptions } from "../charts/caption.ts";
import { styleEngines } from "../engine-style.ts";
import { counted, list } from "../prose.ts";
import { methodSection, repeatSection, warningsSection } from "../sections/closing.ts";
import { clusterTimeline, type ClusterTrial } from "./timeline.ts";

const MOST_NAMED_SCENARIOS = 3;
const MOST_EVENTS = 40;

const METHOD = [
  "Every number of the model is simulated. Each broker runs a real engine on a model of a device, and the " +
    "engine's CPU time is left out. One seed gives the same numbers.",
  "Latency is a batch's, from when it was due until it was acknowledged. A batch that never was " +
    "counts with the time that it had waited.",
  "Time unavailable is the time in which at least one partition could acknowledge nothing. It " +
    "follows mostly from the scenario's own times for detection and election. An outage that " +
    "outlasts the run counts only until its end.",
  "A record is lost if it was acknowledged, and at the end cannot be read from its partition's " +
    "leader, or from the only broker that could become it.",
  "A power cut takes everything that was not synced, which is the worst case.",
];

const REAL_METHOD = [
  "Real brokers are Apache Kafka's, on this machine, with a controller apart that is never killed. " +
    "They are warmed first, and get the model's placement, batches and events. A kill is SIGKILL.",
  "Their time unavailable is what a producer saw: from when a partition left a batch unanswered " +
    "until its next acknowledgement. So it includes the producer's search for the new leader.",
  "A real restart also starts a JVM, which takes seconds that the model leaves out.",
  "Their losses are counted once every broker is back, by reading each partition from its leader.",
  "Each is one trial, and depends on where the kill falls between two heartbeats and two fetches. " +
    "The brokers share this machine's cores with each other and with the producer.",
];

export function clusterArticle(run: Run): Article {
  const trials = clusterTrials(run);
  const hasReal = trials.some(({ isReal }) => isReal);
  const names = [...new Set(run.workloads.map(({ baseName }) => baseName))];
  const what =
    names.length > MOST_NAMED_SCENARIOS ? counted(names.length, "scenario") : list(names);
  const facts = [
    run.startedAt.slice(0, 10),
    list(run.engines.map(({ id }) => id)),
    `seed ${run.seed}`,
    ...(hasReachedEnd(run) ? [] : ["the run did not finish"]),
  ];
  const figures = trials.flatMap((trial) =>
    trial.history
      ? withCaptions([clusterTimeline(trial, trial.history)], run, trial.workload.name)
      : [],
  );
  const rows = READINGS.map(({ head, read }) => ({
    head,
    cells: trials.map((trial) => ({ text: read(trial) })),
  }));
  const columns = trials.map(({ title }) => title);
  const findings = findingsSection(trials, [
    { kind: "table", corner: cornerOf(trials), columns, groups: [{ rows }] },
    { kind: "heading", text: "Over time" },
    { kind: "figures", figures },
  ]);
  return {
    title: `${hasReal ? "The model and real brokers" : "A simulated cluster"}: ${what}`,
    date: run.startedAt,
    opening: [{ kind: "paragraph", style: "muted", text: facts.join(" · ") }],
    sections: [
      findings,
      ...trials.map(trialSection),
      warningsSection({ ...run, warnings: clusterWarnings(run.warnings) }),
      repeatSection(run),
      methodSection(hasReal ? [...METHOD, ...REAL_METHOD] : METHOD),
    ],
  };
}

/** A terminal is read from its end, and cannot scroll sideways: the findings come last, a trial to a row. */
export function clusterSummary(run: Run): Pick<Article, "opening" | "sections"> {
  const trials = clusterTrials(run);
  const rows = trials.map((trial) => ({
    head: trial.title,
    cells: READINGS.map(({ read }) => ({ text: read(trial) })),
  }));
  const columns = READINGS.map(({ head }) => head);
  const table: Block = { kind: "table", corner: cornerOf(trials), columns, groups: [{ rows }] };
  const findings = trials.length > 0 ? [findingsSection(trials, [table])] : [];
  return {
    opening: [],
    sections: [...trials.map(trialSection), ...findings, warningsSection(run)],
  };
}

function cornerOf(trials: readonly ClusterTrial[]): string {
  return trials.some(({ isReal }) => isReal) ? "simulated, or real" : "simulated";
}

function findingsSection(trials: readonly ClusterTrial[], more: Block[]): Section {
  const entries = trials.map((trial) => ({ term: trial.title, paragraphs: [findingOf(trial)] }));
  const blocks: Block[] = [{ kind: "entries", style: "findings", entries }, ...more];
  return { id: "findings", title: "What was found", blocks };
}

function trialSection(trial: ClusterTrial, index: number): Section {
  const { title, workload, engine, history, isReal } = trial;
  const hardware = isReal
    ? `Each broker is Apache Kafka ${engine.version}, on this machine's disk`
    : `Each broker runs ${engine.label} on a simulated ${workload.device.name}`;
  const blocks: Block[] = [
    { kind: "paragraph", text: workload.description },
    { kind: "list", style: "understood", items: [...workload.summary, hardware] },
  ];
  if (history !== undefined) {
    const events = eventLines(history);
    blocks.push(
      { kind: "heading", text: "What happened" },
      { kind: "list", style: "method", items: events.length > 0 ? events : ["Nothing failed."] },
      { kind: "heading", text: "Placement before" },
      { kind: "tabbed", lines: describeTopics(history.before, history.minInSync) },
      { kind: "heading", text: "Placement after" },
      { kind: "tabbed", lines: describeTopics(history.after, history.minInSync) },
    );
  }
  const device = workload.device.simulation?.summary ?? [];
  if (!isReal)
    blocks.push({
      kind: "details",
      summary: "Each broker's device",
      blocks: [{ kind: "list", style: "understood", items: device }],
    });
  return { id: `scenario-${index + 1}`, title, blocks };
}

function clusterTrials(run: Run): ClusterTrial[] {
  const engines = styleEngines(run.engines);
  const isReal = ({ device }: RunWorkload) => device.simulation === null;
  const hasReal = run.workloads.some(isReal);
  const simulatedEngines = engines.length - Number(hasReal);
  const trials = run.trials.flatMap(({ workload: name, engine: id, phases: [result] }) => {
    const workload = run.workloads.find((each) => each.name === name);
    const engine = engines.find((each) => each.id === id);
    if (result === undefined || workload === undefined || engine === undefined) return [];
    const history = run.cluster?.stories.find(
      (each) => each.workload === name && each.engine === id,
    );
    const model = simulatedEngines > 1 ? `${name}, ${engine.label}` : name;
    const title = isReal(workload)
      ? `${workload.baseName}, real`
      : hasReal
        ? `${model}, model`
        : model;
    return [{ title, workload, engine, result, history, isReal: isReal(workload) }];
  });
  // A scenario's real brokers stand beside its model.
  const place = ({ workload }: ClusterTrial) =>
    run.workloads.findIndex(({ baseName }) => baseName === workload.baseName);
  return trials.toSorted((left, right) => place(left) - place(right));
}

function reader(operation: Operation | null, metric: Metric, format: (value: number) => string) {
  return ({ result }: ClusterTrial): string => {
    const value = valueIn(result, operation, metric);
    return value === null ? "no data" : format(value);
  };
}

const acknowledged = reader(null, "records_acknowledged", formatWhole);
const lost = reader(null, "records_lost", formatWhole);
const timeUnavailable = reader(null, "unavailable_time", (ms) =>
  ms === 0 ? "0" : formatMilliseconds(ms),
);

function endsUnavailable({ result }: ClusterTrial): boolean {
  return (result.details.unavailablePartitionsAtEnd ?? 0) > 0;
}

function unavailable(trial: ClusterTrial): string {
  return `${endsUnavailable(trial) ? "at least " : ""}${timeUnavailable(trial)}`;
}

const READINGS: readonly { head: string; read: (trial: ClusterTrial) => string }[] = [
  { head: "records/s", read: reader("append", "throughput", formatCount) },
  { head: "latency p50", read: reader("append", "latency_p50", formatMicroseconds) },
  { head: "p99", read: reader("append", "latency_p99", formatMicroseconds) },
  { head: "max", read: reader("append", "latency_max", formatMicroseconds) },
  { head: "unavailable", read: unavailable },
  { head: "acknowledged", read: acknowledged },
  { head: "lost", read: lost },
];

function findingOf(trial: ClusterTrial): string {
  const { mostUnavailablePartitions: most = 0, unacknowledgedRecords = 0 } = trial.result.details;
  const all = trial.history?.before.length;
  const share =
    all === undefined ? counted(most, "partition") : `${most} of ${counted(all, "partition")}`;
  const loss = lost(trial) === "0" ? "None" : lost(trial);
  const ending = endsUnavailable(trial) ? "; still unavailable at the end" : "";
  return [
    `${loss} of ${acknowledged(trial)} acknowledged records ${loss === "1" ? "was" : "were"} lost.`,
    most === 0
      ? "Every partition took records throughout."
      : `For ${unavailable(trial)}, up to ${share} took no records${ending}.`,
    ...(unacknowledgedRecords > 0
      ? [`${formatWhole(unacknowledgedRecords)} more were never acknowledged.`]
      : []),
    ...(trial.isReal && stalledUnprovoked(trial)
      ? [
          "Partitions stalled while no broker had been killed, so this machine was too busy for the times to mean much.",
        ]
      : []),
  ].join(" ");
}

function stalledUnprovoked({ history }: ClusterTrial): boolean {
  const health = history?.health ?? [];
  const firstDeathMs = health.find(({ brokers }) => brokers.includes("down"))?.atMs ?? Infinity;
  // Only a stall that ended counts: the death's own begins with the last batch sent before it.
  return spansOf(health, firstDeathMs).some(
    (span, at, spans) => span.unavailable > (spans[at + 1]?.unavailable ?? Infinity),
  );
}

function eventLines({ events }: ClusterHistory): string[] {
  const lines = events.map(({ atMs, text }) => `${(atMs / 1000).toFixed(3)} s: ${text}`);
  if (lines.length <= MOST_EVENTS) return lines;
  return [...lines.slice(0, MOST_EVENTS), `and ${lines.length - MOST_EVENTS} more, in run.json`];
}

/** The fields of each line of `kafka-topics --describe`, for topics that have no id. */
export function describeTopics(
  placement: readonly PartitionPlacement[],
  minInSync: number,
): string[][] {
  return placement.flatMap(({ topic, partition, leader, replicas, inSync }) => {
    const line = [
      "",
      `Topic: ${topic}`,
      `Partition: ${partition}`,
      `Leader: ${leader ?? "none"}`,
      `Replicas: ${replicas.join(",")}`,
      `Isr: ${inSync.join(",")}`,
    ];
    if (partition > 0) return [line];
    const heading = [
      `Topic: ${topic}`,
      `PartitionCount: ${placement.filter((other) => other.topic === topic).length}`,
      `ReplicationFactor: ${replicas.length}`,
      `Configs: min.insync.replicas=${minInSync}`,
    ];
    return [heading, line];
  });
}
