// The log on many machines: where replicas go, what they save, and how many brokers it takes.

import type { Unit } from "../../../../results/claims.ts";
import { CLUSTER_PHASE } from "../../../../results/cluster.ts";
import { formatBytes, formatCount } from "../../../../results/format.ts";
import { countText, plural, shareText } from "../../../../workloads/quantity-text.ts";
import { Random } from "../../../../workloads/random.ts";
import { defineScenario, describeScenario, type Scenario } from "../../cluster/scenario.ts";
import { leadersPerBroker, type PlacementRule, placeReplicas } from "../../cluster/placement.ts";
import { runScenario } from "../../cluster/cluster.ts";
import { DEFAULT_ASSUMPTIONS, project, type Projection } from "../../cluster/sizing/projection.ts";
import { DEFAULT_PAGE_CACHE_BYTES } from "../../devices.ts";
import { atMost, type Claim, costBars, DOES_NOT_GROW } from "../claim.ts";
import type { CustomBenchmark, WorkloadBenchmark } from "../benchmark.ts";
import { bareEngine, barePhase } from "../../schedule.ts";
import { Quantity } from "../quantity.ts";
import { BTREE, HASH, LOG, LSM } from "./shared.ts";

const LAYOUT = { brokers: 5, partitions: 20, replicas: 3 };
const RULES: PlacementRule[] = ["ring", "striped"];
const DEAD = { before: [], after: [0] };
/** Kafka's placer draws lots, so one placement says little. */
const PLACEMENTS = 10_000;
/** From an even share for each survivor, to all of the dead broker's for one. */
const BUSIEST_AFTER = [5, 6, 7, 8];

const PLACED: CustomBenchmark = {
  name: "placement",
  wants: "counts",
  engines: RULES.map(bareEngine),
  describe: () => ({
    task: LAYOUT,
    summary: [
      `${LAYOUT.partitions} partitions with ${LAYOUT.replicas} replicas, on ${LAYOUT.brokers} brokers`,
    ],
    phases: Object.keys(DEAD),
  }),
  perform({ engine, seed }) {
    const random = new Random(seed);
    const placements = Array.from({ length: PLACEMENTS }, () =>
      placeReplicas(engine as PlacementRule, LAYOUT, random),
    );
    const phases = Object.entries(DEAD).map(([name, dead]) => {
      const busiest = placements.map((placed) =>
        Math.max(...leadersPerBroker(placed, LAYOUT.brokers, dead)),
      );
      const counts = BUSIEST_AFTER.map((leaders): [string, number] => [
        `busiestLeads${leaders}`,
        busiest.filter((each) => each === leaders).length,
      ]);
      const meanBusiest = busiest.reduce((sum, each) => sum + each) / PLACEMENTS;
      return barePhase(name, { meanBusiest, ...Object.fromEntries(counts) });
    });
    return Promise.resolve({ status: "ok", phases });
  },
};

export const placement: Claim = {
  id: "placement",
  title: "Placing replicas in a ring spreads the load",
  statement: "Partition i on broker i mod N, replica j on (i+j) mod N, spreads the load.",
  experiment: `${LAYOUT.partitions} partitions are placed on ${LAYOUT.brokers} brokers by that ring, and by Kafka 4's striped placer, which draws lots, ${countText(PLACEMENTS)} times each. Those that each broker leads are counted before and after one broker dies.`,
  reason:
    "Both rules deal the leaders out in turn. But in a ring, every partition of a broker has the same neighbour as its second replica, and that neighbour inherits them all. " +
    "Its load doubles, which stands out more the larger the cluster is: with a handful of brokers, every survivor has much to take on in any case. " +
    "Kafka shuffles the ring after each lap, so the survivors usually share the dead one's work, but seldom evenly.",
  examine(found) {
    const busiest = (rule: PlacementRule, when: keyof typeof DEAD) =>
      found.of(PLACED, rule).detail(when, "meanBusiest", "count");
    const imbalance = (rule: PlacementRule, when: keyof typeof DEAD) => {
      const evenShare = LAYOUT.partitions / (LAYOUT.brokers - DEAD[when].length);
      return busiest(rule, when).map("ratio", (leaders) => leaders / evenShare);
    };
    const measure = "The busiest broker's leaders over an even share";
    return {
      parts: [
        {
          statement: "The load is even while all brokers live",
          measure,
          value: imbalance("ring", "before"),
          threshold: atMost(1.1),
        },
        {
          statement: "It stays spread when one dies",
          measure,
          value: imbalance("ring", "after"),
          threshold: DOES_NOT_GROW,
        },
      ],
      notes: [
        {
          measure: "The same after a death, by Kafka's striped placer, on average",
          value: imbalance("striped", "after"),
        },
      ],
      charts: [
        {
          kind: "bars",
          title: "The busiest broker",
          valueTitle: "partitions led, on average",
          better: "lower",
          steps: ["all brokers live", "one has died"],
          series: RULES.map((rule) => ({
            label: rule,
            values: [busiest(rule, "before"), busiest(rule, "after")],
          })),
        },
        {
          kind: "bars",
          title: "What the busiest broker leads after a death",
          valueTitle: `placements, of ${countText(PLACEMENTS)}`,
          steps: BUSIEST_AFTER.map((leaders) => `${leaders} partitions`),
          series: RULES.map((rule) => ({
            label: rule,
            values: BUSIEST_AFTER.map((leaders) =>
              found.of(PLACED, rule).detail("after", `busiestLeads${leaders}`, "count"),
            ),
          })),
        },
      ],
    };
  },
};

const DETECTION_MS = 500;
const CASES = [
  [1, "1"],
  [2, "1"],
  [2, "all"],
  [3, "1"],
  [3, "all"],
] as const;
/** One cut may fall at a lucky moment, when the followers have everything. */
const CUT_BROKERS = [0, 1, 2];
const BROKERS = "brokers";

function outage(replicas: number, acks: string): CustomBenchmark {
  const name = `${plural(replicas, "replica")}, acks=${acks}`;
  return {
    name,
    wants: "simulation",
    engines: [{ ...bareEngine(BROKERS), design: LOG, usesDisk: true }],
    describe() {
      const events = CUT_BROKERS.flatMap((broker) => [
        { at: `${200 + broker * 2000}ms`, powerCut: broker },
        { at: `${1500 + broker * 2000}ms`, restart: broker },
      ]);
      const load = { duration: "6s", rate: 1500, batch: 1, partitions: 18 };
      const task = defineScenario(name, {
        replicas,
        acks,
        events,
        ...load,
        delay: "5ms",
        detection: `${DETECTION_MS}ms`,
      });
      return { task, summary: describeScenario(task), phases: [CLUSTER_PHASE] };
    },
    perform({ task, profile, seed }, supervision) {
      const hardware = {
        design: LOG,
        options: {},
        profile: profile!,
        pageCacheBytes: DEFAULT_PAGE_CACHE_BYTES,
      };
      return runScenario(task as Scenario, hardware, seed, supervision, () => {});
    },
  };
}

export const replicasSurvive: Claim = {
  id: "replicas-survive",
  title: "Replicas prevent loss, and a dead broker is replaced quickly",
  statement: "Replicas prevent loss, and a dead broker is replaced quickly.",
  experiment:
    "In a simulated cluster that never syncs, each broker in turn loses power under load, and comes back before the next does. At the end, every acknowledged record is looked for.",
  reason:
    "A replica protects only what has reached it. When producers wait for all of them, an acknowledged record is in several machines' memory. " +
    "When they wait for the leader alone, what the followers had not fetched dies with it. " +
    "A follower can take over at once, so the outage is mostly the wait to be sure of the death. That is a setting, here much shorter than Kafka's.",
  examine(found) {
    const at = (replicas: number, acks: string) => found.of(outage(replicas, acks), BROKERS);
    const lost = (replicas: number, acks: string) =>
      at(replicas, acks).total(CLUSTER_PHASE, "records_lost");
    const unavailable = (replicas: number, acks: string) =>
      at(replicas, acks)
        .total(CLUSTER_PHASE, "unavailable_time")
        .map("ms", (ms) => ms / CUT_BROKERS.length);
    const labels = CASES.map(([replicas, acks]) => outage(replicas, acks).name);
    const chart = (title: string, valueTitle: string, read: typeof lost) =>
      costBars(
        title,
        valueTitle,
        CASES.map(([replicas, acks]) => read(replicas, acks)),
        labels,
      );
    const measure = "Acknowledged records lost, with 3 replicas";
    return {
      parts: [
        {
          statement: "Nothing is lost with acks=all",
          measure,
          value: lost(3, "all"),
          threshold: atMost(0),
        },
        {
          statement: "Nothing is lost with acks=1",
          measure,
          value: lost(3, "1"),
          threshold: atMost(0),
        },
        {
          statement: "A broker is replaced as soon as it is missed",
          measure: "The time unavailable over the time to notice a death",
          value: unavailable(3, "all").map("ratio", (ms) => ms / DETECTION_MS),
          threshold: DOES_NOT_GROW,
        },
      ],
      notes: [{ measure: "Acknowledged records lost with a single replica", value: lost(1, "1") }],
      charts: [
        chart("Acknowledged records lost", "records", lost),
        chart(
          "Time unavailable for each death",
          "time in which a partition took no writes",
          unavailable,
        ),
      ],
    };
  },
};

const DEMAND = { messagesPerDay: 200e9, retentionMs: 7 * 86_400_000, replicas: 3 };
const MESSAGE_BYTES = 100;
const METRICS = ["live_bytes", "disk_bytes", "bytes_written", "index_bytes"] as const;

const COSTS: WorkloadBenchmark = {
  name: "costs of a record",
  wants: "counts",
  workload: (setting) => ({
    partitions: 8,
    valueBytes: MESSAGE_BYTES,
    cacheBytes: setting.pick("2MiB", "512KiB"),
    phases: [{ name: "append", produce: setting.pick(320_000, 60_000) }],
  }),
};

const { diskBytes, memoryBytes, utilization } = DEFAULT_ASSUMPTIONS;

export const dailyVolume: Claim = {
  id: "daily-volume",
  title: "The design carries hundreds of billions of messages a day",
  statement: "The design carries hundreds of billions of messages a day, kept 7 days.",
  experiment:
    `This is a projection. What one record costs each design is counted in a small run, and multiplied up to ${formatCount(DEMAND.messagesPerDay / 1e9)} billion messages of ${MESSAGE_BYTES} bytes a day, ` +
    `with ${DEMAND.replicas} replicas. A broker has ${formatCount(diskBytes / 1e12)} TB of disk and ${formatBytes(memoryBytes)} for indexes, and may use ${shareText(utilization)} of each. ` +
    "Processor time is left out; “loglab cluster plan” adds it, and takes other figures.",
  reason:
    "At this volume the bytes decide: a week of messages, three times over, must lie somewhere, and every design has to store them. " +
    "What a design adds to each record is multiplied just the same. On disk that is a modest share more. In memory, which a broker has far less of, it can outweigh everything else. " +
    "A hash table doubles as it fills, so its figure may be off by as much.",
  examine(found) {
    const projected = (engine: string, unit: Unit, read: (projection: Projection) => number) =>
      Quantity.from(
        METRICS.map((metric) => found.of(COSTS, engine).total("append", metric)),
        unit,
        (live, ...totals) => {
          const [onDisk = 0, writtenBytes = 0, indexBytes = 0] = totals.map(
            (bytes) => (bytes * MESSAGE_BYTES) / live,
          );
          const sizes = {
            messageBytes: MESSAGE_BYTES,
            diskBytes: onDisk,
            writtenBytes,
            indexBytes,
            residentBytes: engine === HASH ? indexBytes : 0,
          };
          return read(
            project({ engine, ...sizes, appendsPerSecond: null, rateSource: null }, DEMAND),
          );
        },
      ).projected();
    const brokers = (engine: string) =>
      projected(engine, "count", (projection) => projection.brokers);
    const chart = (title: string, valueTitle: string, read: typeof brokers) =>
      costBars(title, valueTitle, [LOG, HASH, BTREE, LSM].map(read));
    return {
      parts: [
        {
          statement: "A cluster of ordinary size is enough",
          measure: "The brokers projected for the log",
          value: brokers(LOG),
          threshold: atMost(100),
        },
      ],
      notes: [
        {
          measure: "The brokers projected for the hash index over the log's",
          value: brokers(HASH).over(brokers(LOG)),
        },
      ],
      charts: [
        chart("Brokers, projected", "brokers", brokers),
        chart("Disk space, projected", "over the whole cluster", (engine) =>
          projected(engine, "bytes", (each) => each.diskBytes),
        ),
        {
          ...chart("Index size, projected", "over the whole cluster", (engine) =>
            projected(engine, "bytes", (each) => each.indexBytes!),
          ),
          caption: "Only the hash index must hold it in memory.",
        },
      ],
    };
  },
};
