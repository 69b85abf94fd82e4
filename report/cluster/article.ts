// The report of a simulated cluster.

import { hasReachedEnd, type Run } from "../../results/run.ts";
import type { Article, Block, Section } from "../article.ts";
import { withCaptions } from "../charts/caption.ts";
import { counted, list } from "../prose.ts";
import { methodSection, repeatSection, warningsSection } from "../sections/closing.ts";
import { describeTopics } from "./describe-topics.ts";
import {
  type ClusterTrial,
  READINGS,
  clusterTrials,
  clusterWarnings,
  eventLines,
  findingOf,
} from "./outcomes.ts";
import { clusterTimeline } from "./timeline.ts";

const MOST_NAMED_SCENARIOS = 3;

const METHOD = [
  "Every number is simulated. Each broker runs a real engine on a model of a device, and the " +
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

export function clusterArticle(run: Run): Article {
  const trials = clusterTrials(run);
  const names = [...new Set(run.workloads.map(({ baseName }) => baseName))];
  const what =
    names.length > MOST_NAMED_SCENARIOS ? counted(names.length, "scenario") : list(names);
  const facts = [
    run.startedAt.slice(0, 10),
    list(run.engines.map(({ id }) => id)),
    `seed ${run.seed}`,
    ...(hasReachedEnd(run) ? [] : ["the run did not finish"]),
  ];
  return {
    title: `A simulated cluster: ${what}`,
    date: run.startedAt,
    opening: [{ kind: "paragraph", style: "muted", text: facts.join(" · ") }],
    sections: [
      findingsSection(run, trials),
      ...trials.map(trialSection),
      warningsSection({ ...run, warnings: clusterWarnings(run) }),
      repeatSection(run),
      methodSection(METHOD),
    ],
  };
}

function findingsSection(run: Run, trials: readonly ClusterTrial[]): Section {
  const entries = trials.map((trial) => ({ term: trial.title, paragraphs: [findingOf(trial)] }));
  const rows = READINGS.map(({ head, read }) => ({
    head,
    cells: trials.map((trial) => ({ text: read(trial) })),
  }));
  const figures = trials.flatMap((trial) =>
    trial.story
      ? withCaptions([clusterTimeline(trial, trial.story)], run, trial.workload.name)
      : [],
  );
  const columns = trials.map(({ title }) => title);
  const blocks: Block[] = [
    { kind: "entries", style: "findings", entries },
    { kind: "table", corner: "simulated", columns, groups: [{ rows }] },
    { kind: "heading", text: "Over time" },
    { kind: "figures", figures },
  ];
  return { id: "findings", title: "What was found", blocks };
}

function trialSection({ title, workload, story }: ClusterTrial, index: number): Section {
  const blocks: Block[] = [
    { kind: "paragraph", text: workload.description },
    { kind: "list", style: "understood", items: workload.summary },
  ];
  if (story !== undefined) {
    const events = eventLines(story);
    blocks.push(
      { kind: "heading", text: "What happened" },
      { kind: "list", style: "method", items: events.length > 0 ? events : ["Nothing failed."] },
      { kind: "heading", text: "Placement before" },
      { kind: "command", command: describeTopics(story.before, story.minInSync) },
      { kind: "heading", text: "Placement after" },
      { kind: "command", command: describeTopics(story.after, story.minInSync) },
    );
  }
  const device = workload.device.simulation?.summary ?? [];
  blocks.push({
    kind: "details",
    summary: "Each broker's device",
    blocks: [{ kind: "list", style: "understood", items: device }],
  });
  return { id: `scenario-${index + 1}`, title, blocks };
}
