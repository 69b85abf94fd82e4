// `loglab cluster`: scenarios as the workloads and trials of an ordinary run. The model's run in this
// process, and touch no file. With `--real`, each scenario also gets a trial on Kafka's brokers (real/).

import { fileURLToPath } from "node:url";
import { max, sum } from "simple-statistics";
import { kafkaVersion } from "../../../engines/adapters/servers/kafka/brokers.ts";
import { systemCode } from "../../../engines/errors.ts";
import { ENGINES } from "../../../engines/registry.ts";
import {
  CLUSTER_PHASE,
  type ClusterHistory,
  clusterWarnings,
  spansOf,
} from "../../../results/cluster.ts";
import { LatencyHistogram } from "../../../results/histogram.ts";
import type { Operation } from "../../../results/metrics.ts";
import type {
  Measurement,
  PhaseResult,
  Run,
  RunEngine,
  RunWorkload,
} from "../../../results/run.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { defineWorkload } from "../../../workloads/load.ts";
import { timeText } from "../../../workloads/quantity-text.ts";
import { TimelineBuilder } from "../../load/recorder.ts";
import { type EngineChoice, parseEngineChoices, uniqueNamer } from "../../trial/engine-choice.ts";
import { type Supervision, supervise } from "../../trial/supervise.ts";
import { entriesOf } from "../../trial/tally.ts";
import type { Figures } from "../../trial/testbed.ts";
import { hashOf } from "../plan.ts";
import { DEFAULT_PAGE_CACHE_BYTES, parseDeviceChoices, planDevice, REAL } from "../devices.ts";
import { optionsFor } from "../engine-options.ts";
import { conduct, emptyRun, type Finished, type Watch } from "../experiment.ts";
import { checkPlaces } from "../folders.ts";
import type { RunOptions } from "../plan.ts";
import type { CustomSlot, SlotOutcome } from "../schedule.ts";
import { describeEngine } from "../terms.ts";
import type { Loss } from "./model/audit.ts";
import { type Outcome, simulate } from "./model/simulate.ts";
import type { Hardware, Scenario } from "./model/world.ts";
import type { RealOutcome } from "./real/brokers-process.ts";
import type { RealTask } from "./real/enact.ts";
import { checkCanBeReal, describeSettings } from "./real/settings.ts";
import { describeLoad, describeScenario, loadScenario } from "./scenario.ts";

const BROKERS_PROGRAM = fileURLToPath(new URL("./real/brokers-process.js", import.meta.url));
/** Longer than any one wait for the brokers, each of which fails with a reason of its own. */
const REAL_TIMEOUT_MS = 300_000;

/** With no engines or devices, `segmented-log` runs on `nvme`. */
export interface ClusterOptions
  extends Pick<RunOptions, "engines" | "devices" | "set" | "seed" | "out" | "command"> {
  /** Presets or files. */
  scenarios: readonly string[];
  /** Whether to run each on real brokers too. */
  real?: boolean;
}

/** Lost records are a result of the scenario, and not a failure. */
export async function runCluster(options: ClusterOptions, watch: Watch): Promise<Finished> {
  const places = checkPlaces(options.out, null);
  const scenarios = options.scenarios.map((source) => loadScenario(source, options.set));
  const { slots, cluster, ...plan } = await planCluster({ ...options, scenarios });
  const run = { ...emptyRun(plan, options, places), cluster };
  const conclude = () => (run.warnings = clusterWarnings(run.warnings));
  return conduct({ run, slots, places, timeoutMs: REAL_TIMEOUT_MS, conclude }, watch);
}

/** Its `cluster` gains each trial's history as that ends. Bad input throws an `InputError`. */
export async function planCluster(request: {
  scenarios: readonly Scenario[];
  engines?: readonly string[];
  devices?: readonly string[];
  real?: boolean;
}) {
  if (request.real) checkCanBeReal(request.scenarios);
  const choices = parseEngineChoices(request.engines?.length ? request.engines : ["segmented-log"]);
  const devices = parseDeviceChoices(request.devices?.length ? request.devices : ["nvme"]);
  choices.forEach(checkIsOurs);
  if (devices.some(({ profile }) => profile === null)) {
    throw new InputError("--device real: a cluster runs on simulated devices only, such as nvme.");
  }
  // A scenario sets no engine options, so any workload that sets none gives the same.
  const plain = defineWorkload("cluster", { phases: [{ name: "any", produce: 1 }] });
  const engineOptions: RunWorkload["engineOptions"] = {};
  for (const choice of choices) engineOptions[choice.id] = await optionsFor(choice, plain);

  const unique = uniqueNamer();
  const scenarios = request.scenarios.map((each) => ({ ...each, name: unique(each.name) }));
  const cells = scenarios.flatMap((scenario) =>
    devices.map((choice) => {
      const device = planDevice(choice, DEFAULT_PAGE_CACHE_BYTES, plain.workload, engineOptions);
      const name = devices.length > 1 ? `${scenario.name} on ${device.name}` : scenario.name;
      return { ...describeForRun(scenario), name, device, engineOptions };
    }),
  );
  const probed = { usesDisk: true, failure: null };
  const engines = choices.map((choice) => describeEngine(choice, probed, cells));
  const cluster: NonNullable<Run["cluster"]> = { stories: [] };
  const slots = cells.flatMap((workload) =>
    engines.map((engine): CustomSlot => {
      const { resolved: scenario, device } = workload;
      const hardware: Hardware = {
        design: engine.design,
        options: engineOptions[engine.id]!,
        profile: device.simulation!.profile,
        pageCacheBytes: device.simulation!.pageCacheBytes[engine.id]!,
      };
      const keep = (history: ClusterHistory) =>
        cluster.stories.push({ workload: workload.name, engine: engine.id, ...history });
      return {
        workload,
        engine,
        number: 1,
        perform: ({ seed }, supervision) =>
          runScenario(scenario, hardware, seed, supervision, keep),
      };
    }),
  );
  if (!request.real) return { engines, workloads: cells, slots, cluster };

  const kafka: RunEngine = {
    id: "kafka",
    design: "kafka",
    version: kafkaVersion(),
    usesDisk: false,
    isBaseline: false,
    naive: [],
    terms: [],
  };
  const real = scenarios.map((scenario) => realSlot(scenario, kafka, cluster));
  return {
    engines: [...engines, kafka],
    workloads: [...cells, ...real.map(({ workload }) => workload)],
    slots: [...slots, ...real],
    cluster,
  };
}

function realSlot(
  scenario: Scenario,
  engine: RunEngine,
  { stories }: NonNullable<Run["cluster"]>,
): CustomSlot {
  const workload: RunWorkload = {
    ...describeForRun(scenario),
    name: `${scenario.name} on real brokers`,
    summary: [...describeLoad(scenario), ...describeSettings(scenario)],
    device: { name: REAL, simulation: null },
    engineOptions: { [engine.id]: {} },
  };
  return {
    workload,
    engine,
    number: 1,
    perform: ({ seed, dir }, supervision) =>
      runOnBrokers({ scenario, seed, dir }, supervision, (history) =>
        stories.push({ workload: workload.name, engine: engine.id, ...history }),
      ),
  };
}

export async function runOnBrokers(
  task: RealTask,
  supervision: Supervision,
  keep: (history: ClusterHistory) => void,
): Promise<SlotOutcome> {
  const outcome = await supervise<RealOutcome>(BROKERS_PROGRAM, task, supervision);
  if (outcome.status !== "ok") return outcome;
  keep(outcome.history);
  return { status: "ok", phases: [measure(task.scenario, outcome, "measured")] };
}

export async function runScenario(
  scenario: Scenario,
  hardware: Hardware,
  seed: number,
  { signal, onActivity }: Supervision,
  keep: (history: ClusterHistory) => void,
): Promise<SlotOutcome> {
  try {
    const onPause = (nowMs: number) => {
      signal.throwIfAborted();
      onActivity(`${scenario.name}, at ${timeText(Math.round(nowMs))}`);
    };
    const outcome = await simulate(scenario, hardware, seed, { onPause });
    const reason = violationIn(scenario, outcome);
    if (reason !== null) return { status: "failed", reason, isFinding: true };
    keep(outcome.history);
    return { status: "ok", phases: [measure(scenario, outcome)] };
  } catch (error) {
    return { status: "failed", reason: String(error), isFinding: systemCode(error) === "CORRUPT" };
  }
}

function checkIsOurs({ id, design }: EngineChoice): void {
  const names = ENGINES.map(({ name }) => name);
  if (names.includes(design)) return;
  throw new InputError(`--engine ${id}: a simulated broker runs one of ${names.join(", ")}.`);
}

function describeForRun(scenario: Scenario) {
  const { name, description, ...work } = scenario;
  const phase = { load: "fixed-rate", rate: scenario.rate, cache: "as-is", drains: false } as const;
  return {
    baseName: name,
    description,
    fingerprint: hashOf(work),
    summary: describeScenario(scenario),
    scaled: [],
    parameters: {},
    workers: 1,
    repeat: 1,
    phases: [{ name: CLUSTER_PHASE, ...phase }],
    resolved: scenario,
  };
}

/** An outcome as the phase of an ordinary trial. */
export function measure(
  scenario: Scenario,
  outcome: Outcome<Loss>,
  source: Measurement["source"] = "simulated",
): PhaseResult {
  const { history, audits, acknowledgements, unanswered } = outcome;
  const { durationMs, batch } = scenario;
  const elapsedMs = Math.max(durationMs, acknowledgements.at(-1)?.atMs ?? 0);
  const latency = new LatencyHistogram();
  const timeline = new TimelineBuilder();
  for (const { dueMs, atMs } of [...acknowledgements, ...unanswered]) latency.record(atMs - dueMs);
  for (const { dueMs, atMs } of acknowledgements) {
    timeline.addOperation("append", atMs, atMs - dueMs, batch);
  }
  const spans = spansOf(history.health, elapsedMs);
  const outages = spans.filter(({ unavailable }) => unavailable > 0);
  const acknowledged = sum(audits.map((audit) => audit.acknowledged));
  const partitionMs = sum(outages.map((span) => (span.untilMs - span.atMs) * span.unavailable));
  // Saturated is over 5% and 100 ms behind at the end, with no outage near the end to blame.
  const slackMs = Math.max(100, durationMs / 20);
  const isBehind = unanswered.length > 0 || elapsedMs > durationMs + slackMs;
  const isSaturated = isBehind && !outages.some(({ untilMs }) => untilMs > durationMs - slackMs);
  return {
    name: CLUSTER_PHASE,
    elapsedMs,
    marks: isSaturated ? ["saturated"] : [],
    measurements: [
      ...rows(source, "append", {
        throughput: (acknowledged * 1000) / elapsedMs,
        latency_p50: latency.percentileMicroseconds(50),
        latency_p99: latency.percentileMicroseconds(99),
        latency_max: latency.maxMicroseconds,
        operations: acknowledgements.length,
        operations_missed: unanswered.length || null,
      }),
      ...rows(source, null, {
        duration: elapsedMs,
        unavailable_time: sum(outages.map(({ atMs, untilMs }) => untilMs - atMs)),
        records_acknowledged: acknowledged,
        records_lost: sum(audits.map(({ lost }) => lost)),
      }),
    ],
    latencies: [{ operation: "append", latency: latency.store(), service: null }],
    timeline: timeline.build(elapsedMs),
    io: null,
    details: {
      meanUnavailableMs: partitionMs / audits.length,
      mostUnavailablePartitions: max([0, ...outages.map(({ unavailable }) => unavailable)]),
      // Above 0, the time unavailable is only a lower bound.
      unavailablePartitionsAtEnd: spans.at(-1)?.unavailable ?? 0,
      unacknowledgedRecords: unanswered.length * batch,
    },
  };
}

/** Null if the model kept its promises. Only acks=all makes one about losses. */
function violationIn({ acks }: Scenario, { audits }: Outcome): string | null {
  if (
    acks === "all" &&
    audits.some(({ lost, keptInSyncReplica }) => lost > 0 && keptInSyncReplica)
  ) {
    return "acks=all lost records although an in-sync replica stayed up";
  }
  if (audits.some(({ isIntact }) => !isIntact)) return "a record came back with another value";
  if (audits.some(({ isOrdered }) => !isOrdered)) return "a partition's records are out of order";
  if (audits.some(({ replicasAgree }) => !replicasAgree)) return "replicas differ after repair";
  return null;
}

function rows(
  source: Measurement["source"],
  operation: Operation | null,
  figures: Figures,
): Measurement[] {
  return entriesOf(figures).map(([metric, value]) => ({
    operation,
    metric,
    value: Number(value.toPrecision(7)),
    source,
  }));
}
