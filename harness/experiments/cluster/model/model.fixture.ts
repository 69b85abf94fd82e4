import fc from "fast-check";
import { ENGINES } from "../../../../engines/registry.ts";
import { loadProfile } from "../../../devices/load-profile.ts";
import { PLACEMENT_RULES } from "../placement.ts";
import { defineScenario } from "../scenario.ts";
import { simulate } from "./simulate.ts";

const PROFILES = { nvme: loadProfile("nvme"), hdd: loadProfile("hdd") };

/** With sizes so small that the engines roll, split and compact. */
export function play(written, { design = "segmented-log", device = "nvme", seed = 1 } = {}) {
  const options = ENGINES.find(({ name }) => name === design).tinyOptions;
  const hardware = { design, options, profile: PROFILES[device], pageCacheBytes: 2 ** 20 };
  return simulate(defineScenario("test", written), hardware, seed);
}

export function lostIn({ audits }) {
  return audits.reduce((total, { lost }) => total + lost, 0);
}

/** On the ring, a test knows which broker leads which partition. */
export const BRIEF = {
  placement: "ring",
  partitions: 3,
  duration: "400ms",
  rate: 600,
  batch: 2,
  valueBytes: 10,
  delay: "5ms",
  detection: "40ms",
  election: "5ms",
};

export const anySetup = fc.record({
  design: fc.constantFrom(...ENGINES.map(({ name }) => name)),
  device: fc.constantFrom("nvme", "nvme", "hdd"),
  seed: fc.nat(),
});

const ms = (...values) => fc.constantFrom(...values.map((value) => `${value}ms`));

/** Broker 0 begins as a leader. So narrow a link leaves it with records that nobody else has. */
export function busyLeaderDies({ acks = ["1"], sync = ["never"], stops = ["kill"] }) {
  const events = [
    { at: "100ms", [stops[0]]: 0 },
    { at: "250ms", restart: 0 },
  ];
  return { ...BRIEF, partitions: 1, bandwidth: "30kB/s", acks: acks[0], sync: sync[0], events };
}

/**
 * Failures come thick and fast, so that they fall inside elections and repairs. Left to chance,
 * few would catch a leader ahead of its followers, so most scenarios begin with that.
 */
export function anyScenario({
  acks = ["1", "all"],
  sync = ["never"],
  stops = ["kill", "powerCut"],
}) {
  const stop = fc.constantFrom(...stops);
  const step = fc.record({ afterMs: fc.nat(35), broker: fc.nat(11), stop });
  const leaderStep = (min, max) =>
    fc.integer({ min, max }).map((afterMs) => ({ afterMs, broker: 0, stop: stops[0] }));
  const anything = {
    brokers: fc.integer({ min: 2, max: 4 }),
    topics: fc.integer({ min: 1, max: 2 }),
    partitions: fc.integer({ min: 1, max: 3 }),
    replicas: fc.constantFrom(3, 3, 2, 4, 1),
    minInSync: fc.constantFrom(1, 1, 2),
    placement: fc.constantFrom(...PLACEMENT_RULES),
    acks: fc.constantFrom(...acks),
    sync: fc.constantFrom(...sync),
    delay: ms(1, 4, 10),
    bandwidth: fc.constantFrom("1Gbit", "100kB/s"),
    detection: ms(2, 15, 60),
    election: ms(1, 10),
    maxLag: ms(8, 50, 1000),
    steps: fc.array(step, { minLength: 1, maxLength: 10, size: "max" }),
  };
  const busyLeader = {
    ...anything,
    topics: fc.constant(1),
    partitions: fc.constantFrom(1, 1, 2),
    replicas: fc.constantFrom(3, 2, 4),
    delay: ms(1, 4),
    bandwidth: fc.constantFrom("15kB/s", "25kB/s"),
    maxLag: fc.constant("1000ms"),
    // It stays down until another has taken over.
    steps: fc
      .tuple(leaderStep(40, 90), leaderStep(90, 120), fc.array(step, { maxLength: 3 }))
      .map((steps) => steps.flat()),
  };
  return fc
    .oneof(
      { arbitrary: fc.record(busyLeader), weight: 2 },
      { arbitrary: fc.record(anything), weight: 1 },
    )
    .map(({ steps, ...given }) => {
      const replicas = Math.min(given.replicas, given.brokers);
      const minInSync = Math.min(given.minInSync, replicas);
      return { ...BRIEF, ...given, replicas, minInSync, events: eventsOf(steps, given.brokers) };
    });
}

/** Each step stops its broker if that is running, and otherwise restarts it. */
function eventsOf(steps, brokers) {
  const down = new Set();
  let atMs = 30;
  return steps.map(({ afterMs, broker, stop }) => {
    const id = broker % brokers;
    atMs += afterMs;
    const action = down.delete(id) ? "restart" : stop;
    if (action === stop) down.add(id);
    return { at: `${atMs}ms`, [action]: id };
  });
}
