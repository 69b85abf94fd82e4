// Invented runs, built from a few numbers for each engine.

import { findingsByWorkload } from "./findings.ts";
import { LatencyHistogram } from "../results/histogram.ts";
import type { Metric, Operation } from "../results/metrics.ts";
import {
  type PhaseResult,
  type Run,
  type RunEngine,
  type RunPhase,
  runSchema,
} from "../results/run.ts";

/** One number for all trials, which then wobble by a few percent, or a number for each. */
type PerTrial = number | number[];

interface Sketch {
  rate?: PerTrial;
  durable?: PerTrial;
  sustainable?: PerTrial;
  latencyMs?: PerTrial;
  durationMs?: PerTrial;
  samples?: number;
  liveBytes?: number;
  marks?: PhaseResult["marks"];
}

export interface PhaseSketch extends Partial<RunPhase> {
  name: string;
  operations?: Operation[];
  /** By engine id. An engine that no phase names has no trials. */
  engines: Record<string, Sketch>;
}

export function inventRun(phases: PhaseSketch[], { repeat = 5, name = "demo" } = {}): Run {
  const ids = [...new Set(phases.flatMap((phase) => Object.keys(phase.engines)))];
  const numbers = Array.from({ length: repeat }, (_, index) => index + 1);
  return runSchema.parse({
    formatVersion: 1,
    loglabVersion: "0.1.0",
    startedAt: "2030-01-02T03:04:05.000Z",
    status: "complete",
    command: `loglab run ${name} --seed 7`,
    commit: "0123abc",
    seed: 7,
    machine: {
      cpu: "Invented CPU",
      cores: 2,
      memoryBytes: 2 ** 33,
      kernel: "Linux 6.1",
      fileSystem: "ext4",
      node: "20.19.0",
    },
    engines: ids.map(inventEngine),
    workloads: [
      {
        name,
        baseName: name,
        device: { name: "real", simulation: null },
        parameters: {},
        workers: 1,
        repeat,
        description: "An invented workload.",
        fingerprint: "f",
        summary: ["8 partitions, 100-byte values"],
        scaled: [],
        phases: phases.map((phase) => ({
          load: "flat-out",
          rate: null,
          cache: "as-is",
          drains: false,
          ...phase,
        })),
        resolved: {},
        engineOptions: Object.fromEntries(ids.map((id) => [id, {}])),
      },
    ],
    sweep: null,
    trials: numbers.flatMap((number) =>
      ids.map((engine, index) => ({
        workload: name,
        engine,
        device: "real",
        number,
        status: "ok",
        reason: null,
        phases: phases
          .filter((phase) => engine in phase.engines)
          .map((phase) => inventResult(phase, engine, number, index)),
      })),
    ),
    warnings: [],
  });
}

export function inventEngine(id: string): RunEngine {
  const [design = id] = id.split(/[:#]/);
  const isBaseline = design === "raw-file" || design === "null";
  const naive = id.includes("splits=even") ? ["even splits"] : [];
  return { id, design, version: null, usesDisk: true, isBaseline, naive, terms: [] };
}

/** Every kind of phase, with engines far apart, a long id and both baselines. */
export function inventTour(): Run {
  const ids = ["segmented-log", "btree", "btree:pageBytes=8KiB:splits=even", "lsm"];
  const each = (sketch: (slowness: number) => Sketch) =>
    Object.fromEntries(ids.map((id, index) => [id, sketch(1 + index * 1.5)]));
  const appends = each((n) => ({ rate: 2e6 / n, durable: 1.5e6 / n, durationMs: 500 * n }));
  return inventRun([
    { name: "append", engines: { ...appends, "raw-file": { rate: 6e6 }, null: { rate: 1e8 } } },
    { name: "retention", engines: each((n) => ({ rate: 1e9 / n ** 4, latencyMs: n ** 4 / 100 })) },
    {
      name: "tail",
      load: "fixed-rate",
      rate: 50_000,
      operations: ["append", "scan", "end-to-end"],
      engines: each((n) => ({ rate: 50_000, latencyMs: n, marks: n > 5 ? ["saturated"] : [] })),
    },
    { name: "reopen", operations: ["open"], engines: each((n) => ({ durationMs: 3 * n })) },
  ]);
}

/** Users' text that means something to a path, a spreadsheet, XML, Markdown, Liquid or Hugo. */
export const AWKWARD = '=../<b>&amp; {{< x >}} {% y %} a|b *c* [d](e) `f` "g" \u0007\n# h';

/** Two engines and a workload, with `AWKWARD` wherever a user's text can stand. */
export function inventAwkwardRun(): Run {
  const engines = { [AWKWARD]: { rate: 9 }, lsm: { rate: 1 } };
  const run = inventRun([{ name: AWKWARD, operations: ["append"], engines }], {
    name: AWKWARD,
    repeat: 1,
  });
  run.engines[0]!.terms = [AWKWARD];
  run.workloads[0]!.description = `1. ${AWKWARD}`;
  return run;
}

function inventResult(
  phase: PhaseSketch,
  engine: string,
  trial: number,
  seat: number,
): PhaseResult {
  const sketch = phase.engines[engine]!;
  const pick = (value: PerTrial) =>
    Array.isArray(value) ? value[trial - 1]! : value * (1 + 0.03 * Math.sin(trial * (seat + 2)));
  const operations = phase.operations ?? [phase.name as Operation];
  const elapsedMs = pick(sketch.durationMs ?? 1000);
  const rate = pick(sketch.rate ?? 1000);
  const latencyMs = pick(sketch.latencyMs ?? 0.05 * (seat + 1));
  const histogram = new LatencyHistogram();
  const samples = sketch.samples ?? 400;
  for (let rank = 1; rank <= samples; rank++)
    histogram.record(latencyMs * Math.sqrt(samples / rank));

  const measured = (operation: Operation | null, metric: Metric, value?: PerTrial) =>
    value === undefined
      ? []
      : [{ operation, metric, value: pick(value), source: "measured" as const }];
  const counted = (metric: Metric, value: number) =>
    inventEngine(engine).isBaseline
      ? []
      : [{ operation: null, metric, value, source: "counted" as const }];
  const percentile = (percent: number) =>
    Array(trial).fill(histogram.percentileMicroseconds(percent));
  const intervals = Array.from({ length: Math.ceil(elapsedMs / 100) }, (_, index) => index);
  const wave = (level: number) => intervals.map((index) => level * (1 + 0.2 * Math.sin(index)));
  return {
    name: phase.name,
    elapsedMs,
    marks: sketch.marks ?? [],
    measurements: [
      ...operations.flatMap((operation) => [
        ...measured(operation, "throughput", sketch.rate),
        ...measured(operation, "throughput_durable", sketch.durable),
        ...measured(operation, "sustainable_rate", sketch.sustainable),
        ...measured(operation, "duration", operation === "open" ? sketch.durationMs : undefined),
        ...measured(operation, "latency_p50", percentile(50)),
        ...measured(operation, "latency_p99", percentile(99)),
      ]),
      ...measured(null, "duration", sketch.durationMs ?? 1000),
      ...measured(null, "peak_memory", 9e7 + seat * 2e7),
      ...(operations.includes("append") ? counted("write_amplification", 1.1 + seat) : []),
      ...(operations.includes("scan") ? counted("read_amplification", 1.05 * seat) : []),
      ...counted("space_amplification", 1.1 + seat / 5),
      ...counted("live_bytes_before", sketch.liveBytes ?? 1e8),
      ...counted("live_bytes", sketch.liveBytes ?? 1e8),
      ...counted("index_bytes", 2e4 * 8 ** seat),
      ...counted("engine_memory", 1e6 + seat * 1e7),
    ],
    latencies: operations.map((operation) => ({
      operation,
      latency: histogram.store(),
      service: null,
    })),
    timeline: {
      intervalMs: 100,
      operations: operations.map((operation) => ({
        operation,
        completed: intervals.map((index) => (rate * Math.min(100, elapsedMs - index * 100)) / 1000),
        meanLatencyMicroseconds: wave(latencyMs * 2000),
        maxLatencyMicroseconds: wave(latencyMs * 20_000),
      })),
      events: {
        [seat === 0 ? "roll" : "compaction"]: intervals.map((index) => Number(index % 3 === 2)),
      },
      consumerLag: operations.includes("end-to-end") ? wave(100 * seat) : [],
    },
    io: null,
    details: {},
  };
}

/** What was found of each workload, as plain sentences. */
export function findings(run) {
  return findingsByWorkload(run).map(({ workload, caveats, results, terms }) => ({
    workload: workload.name,
    sentences: [...caveats, ...results.map(({ topic, text }) => `${topic}: ${text}`), ...terms],
  }));
}
