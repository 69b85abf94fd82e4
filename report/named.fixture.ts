// A small run of each kind, with one name in every place where a user's text can stand.

import { entryOf } from "../results/history/entry.ts";
import { trendsOf } from "../results/history/trends.ts";
import { runSchema } from "../results/run.ts";
import { runWarning } from "../results/warnings.ts";
import { inventRun } from "./run.fixture.ts";

export const RUNS_NAMED = {
  run: plainRun,
  sweep: sweepRun,
  claims: claimsRun,
  cluster: clusterRun,
};

/** Two commits, with a step between them. */
export function trendsNamed(name: string) {
  const entries = [1, 2].map((number) => {
    const run = { ...plainRun(name), startedAt: `2030-01-0${number}T00:00:00Z` };
    for (const { phases } of run.trials) {
      for (const { measurements } of phases) measurements.at(-1).value = number;
    }
    const commit = { name: number === 1 ? name : "next", committedAt: null, ancestors: null };
    return entryOf(run, { ...commit, isDirty: false }, new Date(0));
  });
  return trendsOf(entries, ["amplification"]);
}

function plainRun(name: string) {
  const engines = { [name]: { rate: [9, 9] }, lsm: { rate: [1, 1] } };
  const run = inventRun([{ name, operations: ["append"], engines }], { name, repeat: 2 });
  const simulation = { profile: {}, summary: [name], memoryBytes: 1, pageCacheBytes: {} };
  Object.assign(run, { commit: name, machine: { ...run.machine, cpu: name } });
  Object.assign(run.engines[0], { design: "./plug-in.ts", terms: [name] });
  Object.assign(run.workloads[0], { description: name, summary: [name] });
  run.workloads[0].device = { name, simulation };
  for (const trial of run.trials) {
    const [phase] = trial.phases;
    trial.device = name;
    // Each further metric would be one more figure of the same kind to draw.
    phase.measurements = phase.measurements.filter(({ metric }) => /^(thr|write)/.test(metric));
    const request = { atMs: [1], transferMs: [1], positionBytes: [9], lengthBytes: [9] };
    phase.io = { requests: 1, ...request, isWrite: [true] };
  }
  // The findings quote only the first line of a plug-in's message.
  const reason = name.replaceAll("\n", " ");
  Object.assign(run.trials[2], { status: "failed", reason, phases: [] });
  run.warnings = [{ ...runWarning("saturated"), workload: name, phase: name, engines: [name] }];
  return runSchema.parse(run);
}

function sweepRun(name: string) {
  const run = plainRun(name);
  const values = [name, -1].map((value) => ({ label: String(value), value }));
  const { machine, commit, startedAt } = run;
  const axis = `${name}:option`;
  return runSchema.parse({
    ...run,
    workloads: values.map(({ label, value }) => ({
      ...run.workloads[0],
      name: label,
      parameters: { [axis]: value },
    })),
    trials: values.flatMap(({ label }) => run.trials.map((one) => ({ ...one, workload: label }))),
    sweep: {
      axes: [{ name: axis, values }],
      shardCount: 1,
      shardOfPoint: [1, 1],
      shards: [{ index: 1, machine, commit, startedAt }],
    },
  });
}

function claimsRun(name: string) {
  const found = { value: 2, interval: null, trials: 1, source: "simulated" };
  const point = { workload: name, engine: name, phase: name, metric: null, found };
  const charts = ["bars", "lines", "scatter"].map((kind) => ({
    kind,
    title: kind,
    caption: "",
    better: null,
    valueTitle: name,
    stepTitle: name,
    steps: [1, 2].map((at) => ({ label: name, at, unit: "ratio" })),
    series: [{ label: name, values: [point, point] }],
  }));
  const verdict = "holds";
  const threshold = { direction: "at-least", value: 1 };
  const words = { statement: "It is so.", measure: "A ratio", result: name, sentence: "It is." };
  const parts = [{ ...words, verdict, unit: "ratio", threshold, found }];
  const findings = [{ device: name, verdict, parts, notes: [], charts, workloads: [name] }];
  const about = { title: "A claim", experiment: "Try it.", reason: "It was.", command: "loglab" };
  const results = [{ id: "a-claim", kind: "claim", ...words, ...about, findings }];
  const devices = [{ name, isSimulated: true }];
  const claims = { isQuick: false, hasBroker: false, devices, results };
  return runSchema.parse({ ...plainRun(name), claims });
}

function clusterRun(name: string) {
  const run = plainRun(name);
  const placement = [{ topic: "topic", partition: 0, leader: 0, replicas: [0], inSync: [0] }];
  const history = {
    workload: name,
    engine: name,
    minInSync: 1,
    before: placement,
    after: placement,
    events: [{ atMs: 1, text: name }],
    health: [{ atMs: 0, unavailable: 0, brokers: ["in-sync"] }],
  };
  const trials = [run.trials[0], run.trials[2]];
  return runSchema.parse({ ...run, trials, cluster: { stories: [history] } });
}
