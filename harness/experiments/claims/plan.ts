// The trials that claims need, as the workloads and slots of an ordinary run.

import type { Run, RunWorkload } from "../../../results/run.ts";
import { defineWorkload } from "../../../workloads/load.ts";
import type { CheckedBroker } from "../amqp/check-broker.ts";
import { hashOf } from "../describe-workload.ts";
import { parseEngineChoices } from "../../trial/engine-choice.ts";
import { type Cell, type PlanRequest, planCells } from "../plan.ts";
import { type AnySlot, roundByRound, scheduleTrials } from "../schedule.ts";
import { describeProfile } from "../../devices/load-profile.ts";
import {
  type BrokerExperiment,
  type CustomExperiment,
  type WorkloadExperiment,
  workloadName,
} from "./experiment.ts";
import type { Need } from "./needs.ts";

type Room = Pick<PlanRequest, "repeat" | "timeoutMs" | "dataDir" | "freeBytes">;

interface ClaimsPlan extends Pick<Run, "engines" | "workloads"> {
  slots: AnySlot[];
}

export async function planClaims(
  needs: Need[],
  room: Room,
  broker: CheckedBroker | null,
): Promise<ClaimsPlan> {
  const having = <Kind extends Need["experiment"]>(key: keyof Kind) =>
    needs.filter((need): need is Need<Kind> => key in need.experiment);
  const onBroker = having<BrokerExperiment>("request").map((need) => brokerSlots(need, broker!));
  const slots = roundByRound([
    ...having<CustomExperiment>("perform").flatMap(customSlots),
    ...(await workloadSlots(having<WorkloadExperiment>("workload"), room)),
    ...(await Promise.all(onBroker)).flat(),
  ]);
  const isSimulated = ({ workload }: AnySlot) => Number(workload.device.simulation !== null);
  return {
    engines: [...new Map(slots.map(({ engine }) => [engine.id, engine])).values()],
    workloads: [...new Set(slots.map(({ workload }) => workload))],
    // Simulations come last and together, so that they can share the cores.
    slots: slots.toSorted((left, right) => isSimulated(left) - isSimulated(right)),
  };
}

async function workloadSlots(needs: Need<WorkloadExperiment>[], room: Room): Promise<AnySlot[]> {
  const { engines, workloads } = await planCells(needs.map(cellOf), room);
  return workloads.flatMap((workload, index) => {
    const { trials } = needs[index]!;
    workload.repeat = Math.max(...trials.values());
    return scheduleTrials({ engines, workloads: [workload] }).filter(
      ({ engine, number }) => number <= trials.get(engine.id)!,
    );
  });
}

async function brokerSlots(
  { experiment, device, setting, trials }: Need<BrokerExperiment>,
  broker: CheckedBroker,
): Promise<AnySlot[]> {
  const { amqpPlan } = await import("../amqp/amqp-plan.ts");
  const { workloads, slots } = amqpPlan(broker, {
    ...experiment.request(setting),
    repeat: Math.max(...trials.values()),
  });
  const names = { name: workloadName(experiment, device.name), baseName: experiment.name };
  const workload = { ...workloads[0]!, ...names };
  return slots.map((slot) => ({ ...slot, workload }));
}

function cellOf({ experiment, device, setting, trials }: Need<WorkloadExperiment>): Cell {
  return {
    name: workloadName(experiment, device.name),
    loaded: defineWorkload(experiment.name, experiment.workload(setting)),
    engines: parseEngineChoices([...trials.keys()]),
    device,
    pageCacheBytes: experiment.pageCacheBytes?.(setting) ?? null,
    parameters: {},
  };
}

function customSlots({ experiment, device, setting, trials }: Need<CustomExperiment>): AnySlot[] {
  const { summary, phases, task } = experiment.describe(setting);
  const { name, profile } = device;
  const simulation = profile && {
    profile,
    summary: describeProfile(profile),
    memoryBytes: 0,
    pageCacheBytes: {},
  };
  const workload: RunWorkload = {
    name: workloadName(experiment, name),
    baseName: experiment.name,
    device: { name, simulation },
    parameters: {},
    workers: 1,
    repeat: Math.max(...trials.values()),
    description: "",
    fingerprint: hashOf(task),
    summary,
    scaled: [],
    phases: phases.map((phase) => ({
      name: phase,
      load: "flat-out",
      rate: null,
      cache: "as-is",
      drains: false,
    })),
    resolved: task,
    engineOptions: Object.fromEntries(Array.from(trials.keys(), (engine) => [engine, {}])),
  };
  return [...trials].flatMap(([engine, count]) =>
    Array.from({ length: count }, (_, round) => ({
      workload,
      engine: experiment.engines.find(({ id }) => id === engine)!,
      number: round + 1,
      perform: (site, supervision) =>
        experiment.perform({ ...site, task, engine, profile }, supervision),
    })),
  );
}
