// The queue experiments on a RabbitMQ classic queue and on a RabbitMQ stream, as trials of a run.

import { fileURLToPath } from "node:url";
import { REOPEN_PHASE } from "../../../results/metrics.ts";
import type { RunEngine, RunWorkload } from "../../../results/run.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { loadWorkload } from "../../../workloads/load.ts";
import { countText, plural } from "../../../workloads/quantity-text.ts";
import type { Workload } from "../../../workloads/workload.ts";
import { describeForRun } from "../plan.ts";
import { REAL } from "../devices.ts";
import type { CustomSlot } from "../schedule.ts";
import { supervise } from "../../trial/supervise.ts";
import type { TrialOutcome } from "../../trial/trial-task.ts";
import type { AmqpTask } from "./amqp-process.ts";
import {
  type CheckedBroker,
  classicQueueOf,
  messageOf,
  type QueueType,
  withTopology,
} from "./broker.ts";
import { WINDOW_MESSAGES } from "./traffic.ts";

const PROGRAM = fileURLToPath(new URL("./amqp-process.js", import.meta.url));

const SHARED_TERMS = [
  "a server behind a socket, driven by one Node thread, so compare it only with RabbitMQ's other type",
  "it syncs and caches as it sees fit, and its bytes are not counted",
];

export interface AmqpRequest {
  /** The preset whose work is done. */
  experiment: "queue-cost" | "queue-replay";
  records: number;
  groups: number;
  acknowledgeEvery: number;
  repeat: number;
}

interface AmqpPlan {
  engines: RunEngine[];
  workloads: RunWorkload[];
  slots: CustomSlot[];
}

export function amqpPlan(broker: CheckedBroker, request: AmqpRequest): AmqpPlan {
  const { groups, repeat } = request;
  const types = ["classic", "stream"] as const;
  const engines = types.map((type) => describeEngine(type, broker.version));
  const workload = describeExperiment(request, engines);
  const slots = Array.from({ length: repeat }, (_, round) =>
    types.map((_type, turn): CustomSlot => {
      const index = (round + turn) % types.length;
      return {
        workload,
        engine: engines[index]!,
        number: round + 1,
        perform: performer(broker, { type: types[index]!, groups }, workload.resolved),
      };
    }),
  );
  return { engines, workloads: [workload], slots: slots.flat() };
}

function describeEngine(type: QueueType, version: string): RunEngine {
  const id = `rabbitmq-${type}`;
  const terms = [ownTerm(type, version), ...SHARED_TERMS];
  return { id, design: id, version, usesDisk: false, isBaseline: false, naive: [], terms };
}

function ownTerm(type: QueueType, version: string): string {
  if (type === "stream")
    return "its confirms wait for no sync, and its acknowledgements store no offset";
  return classicQueueOf(version).syncs
    ? "a queue for each group, whose confirms wait until a message is synced or acknowledged"
    : "a queue for each group, whose confirms wait for no sync";
}

function describeExperiment(request: AmqpRequest, engines: RunEngine[]) {
  const { experiment, records, groups, acknowledgeEvery, repeat } = request;
  if (acknowledgeEvery > WINDOW_MESSAGES) {
    throw new InputError(
      `On RabbitMQ, at most ${WINDOW_MESSAGES} messages are acknowledged at once.`,
    );
  }
  const settings = { records, groups, "delivery.acknowledgeEvery": acknowledgeEvery };
  const set = Object.entries(settings).map(([key, value]) => `${key}=${value}`);
  const described = describeForRun(loadWorkload(experiment, { set }));
  const { phases, valueBytes } = described.resolved;
  const name = `${experiment} on RabbitMQ groups=${groups} acknowledgeEvery=${acknowledgeEvery}`;
  return {
    ...described,
    name,
    baseName: name,
    device: { name: REAL, simulation: null },
    parameters: {},
    repeat,
    summary: [
      `${plural(records, "persistent message")} of ${valueBytes.max} bytes, through a fanout exchange into durable queues`,
      `${plural(groups, "group")} of one consumer, acknowledging in batches of ${countText(acknowledgeEvery)}`,
      `at most ${countText(WINDOW_MESSAGES)} messages wait for a confirm, and as many for each consumer's acknowledgement`,
      ...(phases.length > 1
        ? ["replay: a new consumer asks the same queue for all that it has"]
        : []),
    ],
    phases: described.phases
      .filter((phase) => phase.name !== REOPEN_PHASE)
      .map((phase) => ({ ...phase, cache: "as-is" as const })),
    engineOptions: Object.fromEntries(engines.map(({ id }) => [id, {}])),
  };
}

/** The run itself declares and removes, because a trial's process may be killed at any moment. */
function performer(
  { address, version }: CheckedBroker,
  { type, groups }: { type: QueueType; groups: number },
  workload: Workload,
): CustomSlot["perform"] {
  const queueArguments = type === "classic" ? classicQueueOf(version).arguments : {};
  return ({ seed }, supervision) =>
    withTopology(address, { type, groups, queueArguments }, (topology) => {
      supervision.signal.throwIfAborted();
      const task: AmqpTask = { address, topology, workload, seed };
      return supervise<TrialOutcome>(PROGRAM, task, supervision);
    }).catch((error: unknown) => {
      // A run keeps no trial that an interruption ended, so what was left behind must be said here.
      if (supervision.signal.aborted && error !== supervision.signal.reason) {
        console.error(`loglab: ${messageOf(error)}`);
      }
      return { status: "failed", reason: messageOf(error), isFinding: false };
    });
}
