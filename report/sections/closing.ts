// The end of the report: what to doubt, how to repeat the run, and how it was measured.

import { formatBytes } from "../../results/format.ts";
import { grouped } from "../../results/grouped.ts";
import { suiteNameOf } from "../../results/phase-summary.ts";
import type { Machine, Run, Warning } from "../../results/run.ts";
import type { Block, Entry, Section, Text } from "../article.ts";
import { counted, list } from "../prose.ts";

const MOST_PLACES = 24;

export function warningsSection({ warnings, trials, workloads }: Run): Section {
  // Warnings that differ only in their place are set together, so that each is said once.
  const wording = ({ kind, message, advice }: Warning) => JSON.stringify([kind, message, advice]);
  const groups = Array.from(grouped(warnings, wording).values(), (alike): Entry => {
    const { kind, message, advice } = alike[0]!;
    const places = alike.map((warning) => placeOf(warning, workloads.length > 1)).filter(Boolean);
    const more = places.length - MOST_PLACES;
    const named = places.slice(0, MOST_PLACES);
    if (more > 0) named.push(`and ${more} more, in run.json`);
    return {
      term: kind,
      paragraphs: [[message, " ", { emphasis: advice }], { aside: named.join("; ") }],
    };
  });
  const failures = trials
    .filter(({ status }) => status === "failed")
    .map(({ workload, engine, number, reason }) => {
      const place = `${workload}, ${engine}, trial ${number}`;
      return [{ aside: `${place}:` }, " ", reason ?? "no reason given"];
    });
  if (failures.length > 0) groups.unshift({ term: "failed", paragraphs: failures });
  const block: Block =
    groups.length === 0
      ? { kind: "paragraph", text: "None." }
      : { kind: "entries", style: "warnings", entries: groups };
  return { id: "warnings", title: "Warnings", blocks: [block] };
}

export function repeatSection(run: Run): Section {
  const { shardCount = 1, shards = [] } = run.sweep ?? {};
  const ofShards = shards.map(({ index, machine, commit }) => [
    `Shard ${index}/${shardCount}`,
    [hardwareOf(machine), systemOf(machine), commit].filter(Boolean).join("; "),
  ]);
  const facts = {
    ...(shardCount > 1
      ? (Object.fromEntries(ofShards) as Record<string, string>)
      : { Machine: hardwareOf(run.machine), System: systemOf(run.machine) }),
    Device: [
      ...new Set(
        run.workloads.map(({ device }) => device.name + (device.simulation ? " (simulated)" : "")),
      ),
    ].join(", "),
    ...(run.workloads.some(({ device }) => device.simulation === null) && {
      "Real disk": realDiskText(run.machine),
    }),
    Seed: String(run.seed),
    Commit: run.commit ?? "not in a git repository",
    Started: `${run.startedAt}, with loglab ${run.loglabVersion}`,
  };
  const entries = Object.entries(facts).map(([term, value]) => ({ term, paragraphs: [value] }));
  const blocks: Block[] = [
    { kind: "command", command: run.command },
    { kind: "entries", style: "facts", entries },
  ];
  return { id: "repeat", title: "Repeat this run", blocks };
}

const METHOD = [
  "Each trial is a fresh process. Engines take turns in rotating order, on the same " +
    "seeded operations, and every answer is checked.",
  "Values are geometric means over the trials, with 95% intervals. Two engines are " +
    "compared by the ratios of the trials that they ran side by side. Percentiles come " +
    "from merged histograms.",
  "An embedded engine gets one call at a time, so its producers and consumers take turns. " +
    "Calls overlap only where an engine's terms say so. With several workers, each thread has " +
    "clients, partitions and an engine of its own.",
  "An append's latency is its batch's, and a scan's is one fetch's. At a fixed rate, " +
    "latency counts from when the work was due.",
  "Throughput includes deferred work such as compaction and checkpoints. The durable " +
    "rate adds a final sync.",
  [
    { strong: "Measured" },
    " values come from a clock or the kernel, or are counts that depended on a clock. ",
    { strong: "Counted" },
    " values are exact and repeatable. ",
    { strong: "Simulated" },
    " values come from a model of a device that times the engine's real I/O. A lead that lies within the model's error names no winner.",
  ],
];

const SUITE_METHODS = {
  micro: [
    "Each trial is a fresh process, in which tinybench times one piece of the engines' code at every size.",
    "The clock is read around a whole round of seeded inputs, since reading it costs more than many " +
      "a call. A time is all the rounds' time over all their calls, stalls included.",
    "Every result is checked before timing, and their sum in every round.",
    "Calls run back to back on warm caches, so inside an engine they cost more.",
  ],
  startup: [
    "Each timed run is a fresh process on a fresh copy of the store. Engines take turns in rotating order.",
    [
      { strong: "Whole process" },
      " is hyperfine's time from start to exit. ",
      { strong: "Open" },
      " is timed within that process, after Node has started and loaded the engine's code.",
    ],
    "The crash is a SIGKILL after the last write returned. Each crashed store is recovered once to " +
      "compare every byte, and every timed run checks both ends of every partition.",
    "Cold files are evicted from the page cache, which the kernel must confirm. Directories, Node's " +
      "own files and the caches of a drive or a hypervisor stay warm.",
  ],
};

export function methodOf(run: Run): Text[] {
  const suite = suiteNameOf(run);
  if (suite === null) return METHOD;
  return [
    ...SUITE_METHODS[suite],
    "All values are measured, and are geometric means over the trials, with 95% intervals.",
  ];
}

export function methodSection(items: Text[], ...more: Block[]): Section {
  const blocks: Block[] = [{ kind: "list", style: "method", items }, ...more];
  return { id: "method", title: "Method", blocks };
}

export function realDiskText({ disk, fileSystem, isVirtual }: Machine): string {
  const what = disk === undefined ? `A disk with ${fileSystem}.` : `${disk}, with ${fileSystem}.`;
  return isVirtual
    ? `${what} The machine is virtual, so the hypervisor's cache may answer its cold reads and its syncs.`
    : what;
}

function hardwareOf({ cpu, cores, memoryBytes }: Machine): string {
  return `${cpu}, ${counted(cores, "core")}, ${formatBytes(memoryBytes)} of memory`;
}

function systemOf({ kernel, fileSystem, node }: Machine): string {
  return `${kernel}, ${fileSystem}, Node ${node}`;
}

/** "tour, append: btree and lsm". */
function placeOf({ workload, phase, engines }: Warning, namesWorkload: boolean): string {
  const where = [...new Set([namesWorkload ? workload : null, phase])].filter(Boolean).join(", ");
  return [where, list(engines)].filter(Boolean).join(": ");
}
