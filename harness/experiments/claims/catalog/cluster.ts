// The log on many machines: where replicas go, what they save, and how many brokers it takes.

import { mean, sum } from "simple-statistics";
import type { Unit } from "../../../../results/claims.ts";
import { CLUSTER_PHASE } from "../../../../results/cluster.ts";
import { formatBytes, formatCount } from "../../../../results/format.ts";
import { countText, plural, shareText } from "../../../../workloads/quantity-text.ts";
import { Random } from "../../../../workloads/random.ts";
import { defineScenario, describeLoad, describeScenario } from "../../cluster/scenario.ts";
import type { Scenario } from "../../cluster/model/world.ts";
import { type Layout, leadersPerBroker, placeReplicas } from "../../cluster/placement.ts";
import { runOnBrokers, runScenario } from "../../cluster/cluster.ts";
import { DEFAULT_ASSUMPTIONS, project, type Projection } from "../../cluster/sizing/projection.ts";
import { DEFAULT_PAGE_CACHE_BYTES } from "../../devices.ts";
import { atMost, type Claim, costBars, stepsOf } from "../claim.ts";
import type { CustomBenchmark, WorkloadBenchmark } from "../benchmark.ts";
import type { Trials } from "../evidence.ts";
import { bareEngine, barePhase } from "../../schedule.ts";
import { Quantity } from "../quantity.ts";
import { BTREE, HASH, LOG, LSM, memoryOf } from "./shared.ts";

const CLUSTERS = [3, 5, 10, 20];
const USUAL_BROKERS = 5;
const [PARTITIONS_EACH, REPLICAS] = [4, 3];
/** Kafka's placer draws lots, so one placement says little. */
const PLACEMENTS = 1000;
const EVEN = atMost(1.1);

const PLACERS: Record<string, (layout: Layout, random: Random) => number[][]> = {
  ring: (layout, random) => placeReplicas("ring", layout, random),
  striped: (layout, random) => placeReplicas("striped", layout, random),
  random: ({ brokers, partitions, replicas }, random) =>
    Array.from({ length: partitions }, () => {
      const left = Array.from({ length: brokers }, (_, id) => id);
      return Array.from({ length: replicas }, () => left.splice(random.below(left.length), 1)[0]!);
    }),
};

/** The busiest broker's count over an even share. */
function imbalanceOf(counts: readonly number[], living: number): number {
  return (Math.max(...counts) * living) / sum(counts);
}

const PLACED: CustomBenchmark = {
  name: "placement",
  wants: "counts",
  engines: Object.keys(PLACERS).map(bareEngine),
  describe: ({ scale }) => ({
    task: { partitionsEach: Math.ceil(PARTITIONS_EACH * scale) },
    summary: [
      `${Math.ceil(PARTITIONS_EACH * scale)} partitions for each broker, with ${REPLICAS} replicas`,
    ],
    phases: CLUSTERS.map((brokers) => plural(brokers, "broker")),
  }),
  perform({ task, engine, seed }) {
    const random = new Random(seed);
    const phases = CLUSTERS.map((brokers) => {
      const partitions = brokers * (task as { partitionsEach: number }).partitionsEach;
      const placements = Array.from({ length: PLACEMENTS }, () =>
        PLACERS[engine]!({ brokers, partitions, replicas: REPLICAS }, random),
      );
      const leading = (dead: number[]) =>
        mean(
          placements.map((placed) =>
            imbalanceOf(leadersPerBroker(placed, brokers, dead), brokers - dead.length),
          ),
        );
      // Each replica counts as the leader of a partition of its own.
      const holding = (placed: number[][]) =>
        imbalanceOf(
          leadersPerBroker(
            placed.flat().map((broker) => [broker]),
            brokers,
          ),
          brokers,
        );
      const details = {
        leaders: leading([]),
        replicas: mean(placements.map(holding)),
        afterDeath: leading([0]),
      };
      return barePhase(plural(brokers, "broker"), details);
    });
    return Promise.resolve({ status: "ok", phases });
  },
};

export const placement: Claim = {
  id: "placement",
  title: "Placing replicas in a ring spreads leaders and replicas evenly",
  experiment:
    "Partition i goes to broker i mod N, and its replica j to broker (i + j) mod N. Beside that ring stands Kafka 4's striped placer, which draws lots. " +
    `Each places the partitions ${countText(PLACEMENTS)} times, and the busiest broker is set against an even share.`,
  examine(found) {
    const imbalance = (placer: string, what: string, brokers = USUAL_BROKERS) =>
      found.of(PLACED, placer).detail(plural(brokers, "broker"), what, "ratio");
    return {
      parts: ["leaders", "replicas"].map((what) => ({
        statement: `The ${what} are spread evenly`,
        measure: `The ${what} on the busiest of ${USUAL_BROKERS} brokers, over an even share`,
        value: imbalance("ring", what),
        threshold: EVEN,
        label: `${what} N`,
        causes: [
          {
            words: "they are dealt out in turn",
            explanation: "The ring gives each broker one partition before any gets a second.",
            without: `When the ${what} are placed at random`,
            control: imbalance("random", what),
          },
        ],
      })),
      notes: [
        {
          measure: "Its leaders after a broker's death, when one neighbour inherits them all",
          value: imbalance("ring", "afterDeath"),
        },
        { measure: "The same by Kafka's placer", value: imbalance("striped", "afterDeath") },
      ],
      charts: [
        {
          kind: "lines",
          title: "The busiest broker after a death",
          better: "lower",
          valueTitle: "leaders over an even share",
          stepTitle: "brokers",
          steps: stepsOf(CLUSTERS, String),
          series: ["ring", "striped"].map((label) => ({
            label,
            values: CLUSTERS.map((brokers) => imbalance(label, "afterDeath", brokers)),
          })),
        },
      ],
    };
  },
};

const MODEL = "brokers";
const CASES = [
  [1, "1"],
  [3, "1"],
  [3, "all"],
] as const;

const caseName = (replicas: number, acks: string) => `${plural(replicas, "replica")}, acks=${acks}`;
const DEATH = { brokers: 3, delay: "5ms", detection: "1s", duration: "5s" };

/** Many partitions take single records, so that the cut cannot fall at a moment when the followers have everything. */
function modelled(replicas: number, acks: string): CustomBenchmark {
  const name = caseName(replicas, acks);
  const load = { partitions: 18, rate: 3000, batch: 1, events: [{ at: "1.5s", powerCut: 0 }] };
  const task = () => defineScenario(name, { ...DEATH, ...load, replicas, acks });
  return {
    name,
    wants: "simulation",
    engines: [{ ...bareEngine(MODEL), design: LOG, usesDisk: true }],
    describe: () => ({ task: task(), summary: describeScenario(task()), phases: [CLUSTER_PHASE] }),
    perform({ task: scenario, profile, seed }, supervision) {
      const hardware = {
        design: LOG,
        options: {},
        profile: profile!,
        pageCacheBytes: DEFAULT_PAGE_CACHE_BYTES,
      };
      return runScenario(scenario as Scenario, hardware, seed, supervision, () => {});
    },
  };
}

const ON_BROKERS: CustomBenchmark = {
  name: "a real broker's death",
  trials: 2,
  engines: [{ ...bareEngine("kafka"), isBaseline: false }],
  describe() {
    const load = { partitions: 6, rate: 2000, batch: 10, events: [{ at: "1.5s", kill: 0 }] };
    const task = defineScenario("a death", { ...DEATH, ...load, replicas: 3, acks: "all" });
    return { task, summary: describeLoad(task), phases: [CLUSTER_PHASE] };
  },
  perform: ({ task, seed, dir }, supervision) =>
    runOnBrokers({ scenario: task as Scenario, seed, dir }, supervision, () => {}),
};

export const replicasSurvive: Claim = {
  id: "replicas-survive",
  title: "With replicas and acks=all, a broker's death loses nothing and service returns",
  experiment:
    "One of three brokers dies under load, and stays dead. In the model it loses power, and on the real disk a Kafka broker is killed. " +
    "No broker syncs. At the end, every acknowledged record is looked for.",
  examine(found) {
    const model = (replicas: number, acks: string) => found.of(modelled(replicas, acks), MODEL);
    const cluster = found.isSimulated ? model(3, "all") : found.of(ON_BROKERS, "kafka");
    const lost = (trials: Trials) => trials.total(CLUSTER_PHASE, "records_lost");
    const stillOut = (trials: Trials) =>
      trials.detail(CLUSTER_PHASE, "unavailablePartitionsAtEnd", "count");
    const outage = cluster.total(CLUSTER_PHASE, "unavailable_time");
    return {
      parts: [
        {
          statement: "Nothing is lost",
          measure: "Acknowledged records lost",
          value: lost(cluster),
          threshold: atMost(0),
          label: "N lost",
          causes: [
            {
              words: "followers have it before the answer",
              explanation:
                "A replica protects only what has reached it. With acks=all, an acknowledged record is already in several machines' memory.",
              without: "When producers wait for the leader alone",
              control: lost(model(3, "1")),
            },
          ],
        },
        {
          statement: "Service returns",
          measure: "Partitions that still take no writes at the end",
          value: stillOut(cluster),
          threshold: atMost(0),
          label: "N partitions stay down",
          causes: [
            {
              words: "a follower takes over",
              explanation:
                "A follower can lead at once, so the outage is mostly the wait to be sure of the death.",
              without: "With no follower",
              control: stillOut(model(1, "1")),
            },
          ],
        },
      ],
      notes: [
        { measure: "The outage, where a death is noticed after a second", value: outage },
        { measure: "Acknowledged records lost with acks=1", value: lost(model(3, "1")) },
        { measure: "Acknowledged records lost with no follower", value: lost(model(1, "1")) },
      ],
      charts: [
        costBars(
          "Acknowledged records lost",
          "records",
          CASES.map(([replicas, acks]) => lost(model(replicas, acks))),
          CASES.map(([replicas, acks]) => caseName(replicas, acks)),
        ),
      ],
    };
  },
};

const DEMAND = { messagesPerDay: 200e9, retentionMs: 7 * 86_400_000, replicas: 3 };
const MESSAGE_BYTES = 100;
const METRICS = ["live_bytes", "disk_bytes", "bytes_written", "index_bytes"] as const;

function costsOf(messageBytes: number): WorkloadBenchmark {
  return {
    name: `costs of a record of ${messageBytes} bytes`,
    wants: "counts",
    workload: (setting) => ({
      ...memoryOf(setting),
      partitions: 2,
      valueBytes: messageBytes,
      phases: [{ name: "append", produce: setting.stored(130e6 / messageBytes) }],
    }),
  };
}

const { diskBytes, memoryBytes, utilization } = DEFAULT_ASSUMPTIONS;

export const dailyVolume: Claim = {
  id: "daily-volume",
  title: "Hundreds of billions of 100-byte messages a day, kept 7 days, fit on at most 100 brokers",
  experiment:
    `This is a projection. What one record costs each design is counted, and multiplied up to ${formatCount(DEMAND.messagesPerDay / 1e9)} billion messages a day, ` +
    `with ${DEMAND.replicas} replicas. A broker has ${formatCount(diskBytes / 1e12)} TB of disk and ${formatBytes(memoryBytes)} for indexes, and may use ${shareText(utilization)} of each. ` +
    "Processor time is left out; “loglab cluster plan” adds it, and takes other figures.",
  examine(found) {
    const projected = (
      engine: string,
      unit: Unit,
      read: (projection: Projection) => number,
      messageBytes = MESSAGE_BYTES,
    ) =>
      Quantity.from(
        METRICS.map((metric) => found.of(costsOf(messageBytes), engine).total("append", metric)),
        unit,
        (live, ...totals) => {
          const [onDisk = 0, writtenBytes = 0, indexBytes = 0] = totals.map(
            (bytes) => (bytes * messageBytes) / live,
          );
          const residentBytes = engine === HASH ? indexBytes : 0;
          const sizes = {
            messageBytes,
            diskBytes: onDisk,
            writtenBytes,
            indexBytes,
            residentBytes,
          };
          return read(
            project({ engine, ...sizes, appendsPerSecond: null, rateSource: null }, DEMAND),
          );
        },
      ).projected();
    const brokers = (engine: string, messageBytes = MESSAGE_BYTES) =>
      projected(engine, "count", (projection) => projection.brokers, messageBytes);
    const chart = (title: string, valueTitle: string, read: (engine: string) => Quantity) =>
      costBars(
        title,
        valueTitle,
        [LOG, HASH, BTREE, LSM].map((engine) => read(engine)),
      );
    return {
      parts: [
        {
          statement: "At most 100 brokers are enough",
          measure: "The brokers projected for the log",
          value: brokers(LOG),
          threshold: atMost(100),
          label: "N brokers",
          causes: [
            {
              words: "its index can stay on the disk",
              explanation:
                "At this volume the bytes decide, and the log adds a tenth to them, all on the disk. An index in memory, which a broker has far less of, would outweigh that.",
              without: "With a hash entry in memory for each message",
              control: brokers(HASH),
            },
          ],
        },
      ],
      notes: [{ measure: "The brokers projected for messages of 1 kB", value: brokers(LOG, 1000) }],
      charts: [
        chart("Brokers, projected", "brokers", brokers),
        chart("Disk space, projected", "over the whole cluster", (engine) =>
          projected(engine, "bytes", (each) => each.diskBytes),
        ),
      ],
    };
  },
};
