// A replicated log as a seeded discrete-event simulation. Read leadership.ts first, then
// controller.ts and fetcher.ts; docs/cluster.md says what the model leaves out.

import { setImmediate } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { ClusterStory, Health, PartitionPlacement } from "../../../../results/cluster.ts";
import { Random } from "../../../../workloads/random.ts";
import { placeReplicas } from "../placement.ts";
import type { Scenario } from "../scenario.ts";
import { Agenda } from "./agenda.ts";
import { type Audit, audit } from "./audit.ts";
import { Controller } from "./controller.ts";
import { healthOf } from "./health.ts";
import { Machine } from "./machine.ts";
import { Network } from "./network.ts";
import { Producers } from "./producers.ts";
import { Records } from "./records.ts";
import { type Hardware, type Metadata, nameOf, type World } from "./world.ts";

const STREAMS = { network: 1, records: 2, partitions: 3, placement: 4 } as const;
const STEPS_BETWEEN_PAUSES = 20_000;

export interface Outcome {
  story: ClusterStory;
  audits: Audit[];
  acknowledgements: { dueMs: number; atMs: number }[];
  /** When each batch that was never acknowledged fell due, and when the producers gave up. */
  unanswered: { dueMs: number; atMs: number }[];
}

/** `onPause` hears the cluster's time now and then, and may throw to end the simulation. */
export async function simulate(
  scenario: Scenario,
  hardware: Hardware,
  seed: number,
  onPause: (nowMs: number) => void = () => {},
): Promise<Outcome> {
  const agenda = new Agenda();
  const events: ClusterStory["events"] = [];
  const health: Health[] = [];
  const world: World = {
    scenario,
    hardware,
    seed,
    placement: placeTopics(scenario, new Random(seed, STREAMS.placement)),
    agenda,
    network: new Network(agenda, scenario.delayMs, new Random(seed, STREAMS.network)),
    records: new Records(scenario, new Random(seed, STREAMS.records)),
    tell: (text) => events.push({ atMs: agenda.nowMs, text }),
    onChange() {},
  };
  const producers = new Producers(world, new Random(seed, STREAMS.partitions));
  const controller = new Controller(world, producers);
  const machines = Array.from(
    { length: scenario.brokers },
    (_, id) => new Machine(world, controller, id),
  );
  const running = () => machines.map(({ broker }) => broker);
  controller.found(running());

  const acknowledgements: Outcome["acknowledgements"] = [];
  producers.onAcknowledged = ({ dueMs }) => acknowledgements.push({ dueMs, atMs: agenda.nowMs });
  world.onChange = () => note(world, health, healthOf(world, controller.metadata, running()));
  world.onChange();
  const before = placementOf(world, controller.metadata);
  for (const { atMs, action, broker } of scenario.events) {
    agenda.at(atMs, () => machines[broker]!.suffer(action));
  }
  // Every timer ends with the producers, so the followers catch up and then all falls still.
  for (let steps = 1; agenda.step(); steps++) {
    if (steps % STEPS_BETWEEN_PAUSES > 0) continue;
    await setImmediate();
    onPause(agenda.nowMs);
  }

  const after = placementOf(world, controller.metadata);
  return {
    story: { minInSync: scenario.minInSync, before, after, events, health },
    audits: audit(world, controller, machines, producers.outboxes),
    acknowledgements,
    unanswered: producers.outboxes
      .flatMap(({ waiting }) => waiting)
      .map(({ dueMs }) => ({ dueMs, atMs: producers.deadlineMs })),
  };
}

function placeTopics(scenario: Scenario, random: Random): number[][] {
  return Array.from({ length: scenario.topics }, (_, topic) =>
    placeReplicas(scenario.placement, scenario, random, topic),
  ).flat();
}

function placementOf({ scenario, placement }: World, metadata: Metadata): PartitionPlacement[] {
  return metadata.partitions.map(({ leader, inSync }, number) => ({
    ...nameOf(scenario, number),
    leader,
    replicas: [...placement[number]!],
    inSync: [...inSync],
  }));
}

function note(world: World, history: Health[], now: Health): void {
  const last = history.at(-1);
  if (isDeepStrictEqual(last, { ...now, atMs: last?.atMs })) return;
  history.push(now);
  for (const [id, state] of now.brokers.entries()) {
    const was = last?.brokers[id];
    if (was === "catching-up" && state === "in-sync") world.tell(`broker ${id} is in sync`);
    if (was === "in-sync" && state === "catching-up") world.tell(`broker ${id} falls out of sync`);
  }
}
