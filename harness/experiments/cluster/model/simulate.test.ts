import { expect, test } from "vitest";
import { valueIn } from "../../../../results/phase-summary.ts";
import { measure } from "../cluster.ts";
import { defineScenario } from "../scenario.ts";
import { BRIEF, lostIn, play } from "./model.fixture.ts";

const FAILOVER = {
  ...BRIEF,
  events: [
    { at: "100ms", kill: 0 },
    { at: "250ms", restart: 0 },
  ],
};
const BLACKOUT = [
  { at: "200ms", powerCut: [0, 1, 2] },
  { at: "250ms", restart: [0, 1, 2] },
];

async function measured(written, setup) {
  const outcome = await play(written, setup);
  const phase = measure(defineScenario("test", written), outcome);
  const told = outcome.history.events.map(({ text }) => text).join("\n");
  const read = (metric, operation = null) => valueIn(phase, operation, metric);
  return { ...outcome, phase, told, read };
}

test("one seed gives one outcome, and another seed another", async () => {
  const first = await play(FAILOVER);
  expect(await play(FAILOVER)).toEqual(first);
  expect(await play(FAILOVER, { seed: 2 })).not.toEqual(first);
});

test("by default the seed places each topic, as Kafka's placer does", async () => {
  const { placement: _, ...unplaced } = { ...BRIEF, topics: 8, partitions: 1, duration: "20ms" };
  const leaders = async (seed) =>
    (await play(unplaced, { seed })).history.before.map(({ leader }) => leader);
  expect(new Set(await leaders(1)).size).toBeGreaterThan(1);
  expect(await leaders(1)).toEqual(await leaders(1));
  expect(await leaders(2)).not.toEqual(await leaders(1));
});

test("a dead leader's follower takes over, and the broker comes back as a follower", async () => {
  const { history, read } = await measured(FAILOVER);
  expect(history.before[0]).toMatchObject({ leader: 0, inSync: [0, 1, 2] });
  expect(history.after[0]).toMatchObject({ leader: 1, inSync: [1, 2, 0] });
  expect(read("records_acknowledged")).toBe(240);
  // Detection, the election, and one crossing of the network.
  expect(read("unavailable_time")).toBeGreaterThan(40 + 5 + 3.75);
  expect(read("unavailable_time")).toBeLessThan(40 + 5 + 6.5);
});

test("a dead follower holds up acks=all, and not acks=1", async () => {
  const scenario = { ...BRIEF, partitions: 1, events: [{ at: "100ms", kill: 2 }] };
  const [all, one] = [await measured(scenario), await measured({ ...scenario, acks: 1 })];
  expect(all.read("unavailable_time")).toBeGreaterThan(45);
  expect(all.read("latency_max", "append")).toBeGreaterThan(45_000);
  expect(one.read("unavailable_time")).toBe(0);
  expect(one.read("latency_max", "append")).toBeLessThan(26_000);
});

test.each(["segmented-log", "hash-index", "btree", "lsm"])(
  "%s: an old leader cuts off what only it had, and keeps the cut through a power cut",
  async (design) => {
    const again = [
      { at: "320ms", powerCut: 0 },
      { at: "330ms", restart: 0 },
    ];
    const events = [...FAILOVER.events, ...again];
    // So narrow a link leaves the followers behind.
    const scenario = { ...BRIEF, partitions: 1, acks: 1, bandwidth: "30kB/s", events };
    const { told, audits, history } = await measured(scenario, { design });
    expect(told.match(/broker 0 cuts \d+ records/g)).toHaveLength(1);
    expect(audits[0].lost).toBeGreaterThan(0);
    expect(audits[0].replicasAgree).toBe(true);
    expect(history.after[0].inSync).toContain(0);
  },
);

test("a blackout takes exactly what was acknowledged before it, unless brokers sync", async () => {
  const outcome = await play({ ...BRIEF, partitions: 1, rate: 40, events: BLACKOUT }, { seed: 3 });
  const early = outcome.acknowledgements.filter(({ atMs }) => atMs < 250);
  expect(early.length).toBeGreaterThan(0);
  expect(lostIn(outcome)).toBe(early.length * BRIEF.batch);
  expect(lostIn(await play({ ...BRIEF, events: BLACKOUT, sync: "batch" }))).toBe(0);
});

test("below the minimum of in-sync replicas nothing is acknowledged", async () => {
  const scenario = { ...BRIEF, minInSync: 2, events: [{ at: "100ms", kill: [1, 2] }] };
  const { acknowledgements, phase, read } = await measured(scenario);
  expect(acknowledgements.at(-1).atMs).toBeLessThan(115);
  expect(read("unavailable_time")).toBe(300);
  expect(read("records_acknowledged") + phase.details.unacknowledgedRecords).toBe(240);
  expect(phase.marks).toEqual([]);
});

test("the records of a broker that never returns are out of reach, and not lost", async () => {
  const stopped = (action) => ({ ...BRIEF, replicas: 1, events: [{ at: "100ms", [action]: 0 }] });
  const killed = await play(stopped("kill"));
  expect(killed.history.after[0]).toMatchObject({ leader: null, inSync: [0] });
  expect(lostIn(killed)).toBe(0);
  const cut = await play(stopped("powerCut"));
  expect(lostIn(cut)).toBe(cut.audits[0].acknowledged);
});

test("a follower that is still catching up is not elected", async () => {
  const events = [
    { at: "10ms", powerCut: 1 },
    { at: "250ms", restart: 1 },
    { at: "320ms", kill: 0 },
  ];
  const link = { valueBytes: 200, bandwidth: "200kB/s" };
  const outcome = await play({ ...BRIEF, ...link, brokers: 2, partitions: 1, events });
  expect(outcome.history.after[0]).toMatchObject({ leader: null, inSync: [0] });
  expect(lostIn(outcome)).toBe(0);
});

test("a follower that lags leaves the in-sync replicas, and joins them again", async () => {
  const { told } = await measured({ ...BRIEF, acks: 1, maxLag: "8ms" });
  expect(told).toMatch(/broker (\d) falls out of sync.*broker \1 is in sync/s);
});

test("a link's bandwidth bounds throughput, and the trial is marked", async () => {
  const scenario = { ...BRIEF, brokers: 1, valueBytes: 992, bandwidth: "200kB/s" };
  const { phase, read } = await measured(scenario);
  expect(read("throughput", "append")).toBeGreaterThan(150);
  expect(read("throughput", "append")).toBeLessThan(200);
  expect(phase.marks).toEqual(["saturated"]);
});

test("a sync costs the device's time", async () => {
  const scenario = { ...BRIEF, rate: 20, sync: "batch", delay: "1ms" };
  const median = async (device) =>
    (await measured(scenario, { device })).read("latency_p50", "append");
  expect(await median("hdd")).toBeGreaterThan(3 * (await median("nvme")));
});
