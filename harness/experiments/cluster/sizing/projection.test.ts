import { expect, test } from "vitest";
import { PhaseSummary } from "../../../../results/phase-summary.ts";
import { costsIn } from "./costs.ts";
import { project } from "./projection.ts";
import { readAssumptions } from "./sizing.ts";

/** A million a second, for a day. */
const DEMAND = { messagesPerDay: 86_400e6, retentionMs: 86_400_000, replicas: 3 };
const COSTS = {
  engine: "log",
  messageBytes: 100,
  diskBytes: 110,
  writtenBytes: 200,
  indexBytes: 1,
  residentBytes: 0,
  appendsPerSecond: 1e6,
  rateSource: "measured",
};
const BROKER = {
  diskBytes: 10e12,
  diskBytesPerSecond: 1e9,
  networkBytesPerSecond: 1e9,
  memoryBytes: 100e9,
  threads: 4,
  utilization: 0.5,
  peak: 2,
  groups: 3,
};

test("a projection is the arithmetic of the manual", () => {
  expect(project(COSTS, DEMAND, BROKER)).toEqual({
    engine: "log",
    brokers: 6,
    limitedBy: "disk space",
    brokersFor: {
      "disk space": 5.7024,
      "disk bandwidth": 2.4,
      network: 2,
      memory: 0,
      "append rate": 3,
    },
    diskBytes: 28.512e12,
    diskWriteBytesPerSecond: 1.2e9,
    networkInBytesPerSecond: 0.6e9,
    networkOutBytesPerSecond: 1e9,
    indexBytes: 259.2e9,
    indexMemoryBytes: 0,
  });
});

test.each([
  ["memory", 104, { residentBytes: 20 }, {}],
  ["disk bandwidth", 24, { writtenBytes: 2000 }, {}],
  ["append rate", 30, { appendsPerSecond: 1e5 }, {}],
  ["network", 20, {}, { networkBytesPerSecond: 1e8 }],
  ["replicas", 3, { appendsPerSecond: null, writtenBytes: 100 }, { diskBytes: 1e15 }],
])("%s can be the limit", (limitedBy, brokers, costs, broker) => {
  const projection = project({ ...COSTS, ...costs }, DEMAND, { ...BROKER, ...broker });
  expect(projection).toMatchObject({ limitedBy, brokers });
});

/** 2,000 records of 100 bytes are appended in 2 s, and half of them are kept. */
function costsOf(design, load) {
  const engine = { id: design, design, isBaseline: false, naive: [] };
  const rows = (operation, figures) =>
    Object.entries(figures).map(([metric, value]) => ({
      operation,
      metric,
      value,
      source: "measured",
    }));
  const measurements = [
    ...rows("append", { throughput: 1000, throughput_durable: 800 }),
    ...rows(null, { bytes_written: 6e5, write_amplification: 3, live_bytes: 1e5 }),
    ...rows(null, { disk_bytes: 12e4, index_bytes: 32e3 }),
  ];
  const phases = [{ name: "fill", elapsedMs: 2000, measurements, latencies: [] }];
  const run = { engines: [engine], trials: [{ engine: design, number: 1, phases }] };
  return costsIn(new PhaseSummary(run, { workers: 2 }, { name: "fill", load }), engine);
}

test("costs are by the record written or kept, and the rate is one thread's", () => {
  expect(costsOf("btree", "flat-out")).toMatchObject({
    messageBytes: 100,
    writtenBytes: 300,
    diskBytes: 120,
    indexBytes: 32,
    residentBytes: 0,
    appendsPerSecond: 400,
  });
});

test("a hash table stays in memory, and a fixed rate is no capacity", () => {
  expect(costsOf("hash-index", "fixed-rate")).toMatchObject({
    residentBytes: 32,
    appendsPerSecond: null,
  });
});

test("assumptions take units, and refuse what makes no sense", () => {
  const { assumptions } = readAssumptions(["disk=48TB", "network=25Gbit", "groups=0"], true);
  expect(assumptions).toMatchObject({
    diskBytes: 48e12,
    networkBytesPerSecond: 3.125e9,
    groups: 0,
  });
  expect(() => readAssumptions(["disk=0"], true)).toThrow(/--set disk=0: must be more than 0/);
  expect(() => readAssumptions(["peak=0.5"], true)).toThrow(/at least 1/);
  expect(() => readAssumptions(["valueBytes=1KiB"], true)).toThrow(/with --run/);
});
