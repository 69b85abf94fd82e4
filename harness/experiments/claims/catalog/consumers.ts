// Consumers that keep an offset in a log, against queues that keep a state for each message.

import { plural } from "../../../../workloads/quantity-text.ts";
import {
  AN_ORDER_OF_MAGNITUDE,
  atLeast,
  atMost,
  type Chart,
  type Claim,
  DOES_NOT_GROW,
  NEXT_TO_NOTHING,
  stepsOf,
} from "../claim.ts";
import type { Trials } from "../evidence.ts";
import { CLASSIC, STREAM } from "../broker.ts";
import type { Setting, WorkloadBenchmark } from "../benchmark.ts";
import { Quantity } from "../quantity.ts";
import { LOG } from "./shared.ts";

const MANY_GROUPS = 16;
const READERS = { alone: "only at the tail", cold: "with a cold reader" };

const groupCounts = (setting: Setting) =>
  setting.isSimulated ? [1, 4, MANY_GROUPS] : [1, MANY_GROUPS];

const TAILING: WorkloadBenchmark = {
  name: "groups at the tail",
  isCoarse: true,
  workload(setting) {
    const duration = setting.isSimulated ? "1s" : setting.pick("250ms", "150ms");
    const tail = (groups: number) => ({ name: "tail", groups, from: "end" });
    const rewinder = { name: "cold", rewind: 2, fetchBytes: "64KiB" };
    return {
      valueBytes: 1000,
      cacheBytes: "4MiB",
      phases: [
        { name: "fill", measured: false, produce: setting.pick(40_000, 20_000) },
        ...groupCounts(setting).flatMap((groups) => {
          const writing = { duration, produce: { rate: 5000, batch: 5 } };
          return [
            { name: `${groups} alone`, ...writing, consume: tail(groups) },
            // Eviction takes the end of the log too. Getting that back is no doing of the cold reader's.
            {
              name: `${groups} evicted`,
              measured: false,
              cache: "cold",
              produce: { records: 100, batch: 5 },
              consume: tail(groups),
            },
            { name: `${groups} cold`, ...writing, consume: [tail(groups), rewinder] },
          ];
        }),
      ],
    };
  },
};

export const independentConsumers: Claim = {
  id: "independent-consumers",
  title: "Consumers pull, rewind and do not disturb each other",
  statement: "Consumers pull, rewind and do not disturb each other.",
  experiment:
    "A producer writes at a fixed rate while groups follow it at the tail. Then one more group rewinds into old records that are not in the cache. All take turns on one thread, but a reader waits for the disk apart from the others.",
  reason:
    "The log keeps nothing for a consumer, and reading changes nothing, so one copy in the page cache serves every group at the tail. " +
    "A reader of old data does need the device, but the tail does not, and goes on while that reader waits. " +
    "They still share the processor: here, a batch that comes due while old records are being copied and decoded waits for that to end.",
  examine(found) {
    const log = found.of(TAILING, LOG);
    const counts = groupCounts(found);
    const delay = (phase: string) => log.get(phase, "end-to-end", "latency_p99");
    const fromDevice = (phase: string) => log.total(phase, "device_bytes_read");
    const chart = (
      title: string,
      valueTitle: string,
      read: (phase: string) => Quantity,
    ): Chart => ({
      kind: "lines",
      title,
      valueTitle,
      better: "lower",
      stepTitle: "groups at the tail",
      steps: stepsOf(counts, String),
      series: Object.entries(READERS).map(([name, label]) => ({
        label,
        values: counts.map((groups) => read(`${groups} ${name}`)),
      })),
    });
    const readTime = (groups: number) => log.get(`${groups} alone`, "scan", "latency_p50");
    return {
      parts: [
        {
          statement: "Groups at the tail need no disk reads",
          measure: `The share of what ${MANY_GROUPS} groups read that came from the device`,
          value: fromDevice(`${MANY_GROUPS} alone`).over(
            log.total(`${MANY_GROUPS} alone`, "bytes_read"),
            "share",
          ),
          threshold: NEXT_TO_NOTHING,
        },
        {
          statement: "More groups do not slow a read",
          measure: `The median time of a read with ${MANY_GROUPS} groups over that with 1`,
          value: readTime(MANY_GROUPS).over(readTime(1)),
          threshold: DOES_NOT_GROW,
          only: "real",
        },
        {
          statement: "A cold reader does not delay the tail",
          measure: "The tail's p99 from due to consumed, with a cold reader over without",
          value: delay("1 cold").over(delay("1 alone")),
          threshold: DOES_NOT_GROW,
        },
      ],
      charts: [
        chart("Delay at the tail", "p99 from due to consumed", delay),
        chart("Reads from the device", "bytes read", fromDevice),
      ],
    };
  },
};

/** The two ways to remember who has had what, as a workload's `delivery` names them. */
const DELIVERIES = { queue: "a queue", offsets: "stored offsets" } as const;
type Delivery = keyof typeof DELIVERIES;

const REPLAY_RECORDS = 20_000;
const REPLAY_BATCH = 100;

const BROKER_MESSAGES = { valueBytes: 100, batch: 100 };

const replayPhases = (records: number) => [
  { name: "deliver", produce: records, consume: { name: "first" } },
  { name: "replay", consume: { name: "late", from: "start" } },
];

function replayed(kind: Delivery): WorkloadBenchmark {
  return {
    name: `replay from ${DELIVERIES[kind]}`,
    wants: "counts",
    workload: () => ({
      delivery: { kind, acknowledgeEvery: REPLAY_BATCH },
      cacheBytes: "1MiB",
      phases: replayPhases(REPLAY_RECORDS),
    }),
  };
}

const REPLAY_ON_BROKER: WorkloadBenchmark = {
  name: "replay from RabbitMQ",
  wants: "broker",
  workload: (setting) => ({
    ...BROKER_MESSAGES,
    delivery: { kind: "queue", acknowledgeEvery: REPLAY_BATCH },
    phases: replayPhases(setting.pick(REPLAY_RECORDS, 2000)),
  }),
};

const got = (trials: Trials, phase: string) => trials.total(phase, "records_delivered");

export const queueReplay: Claim = {
  id: "queue-replay",
  title: "A queue forgets what it has delivered",
  statement: "In a RabbitMQ-style queue a consumed message is gone, so nobody can rewind.",
  experiment:
    "One consumer reads and acknowledges everything. Then a second asks for it all: from a queue and from a log in our model, and from a classic queue and a stream in a real RabbitMQ.",
  reason:
    "A queue keeps a message for as long as somebody still owes it an acknowledgement, so consuming is deleting. " +
    "A log keeps it until retention ends, and a consumer is only a position, which may be set anywhere. " +
    "The difference is one of designs and not of products: a RabbitMQ stream is a segmented log.",
  examine(found) {
    const cases = [
      { label: "a queue", trials: found.of(replayed("queue"), LOG), isLog: false },
      { label: "a log", trials: found.of(replayed("offsets"), LOG), isLog: true },
      {
        label: "RabbitMQ's classic queue",
        trials: found.of(REPLAY_ON_BROKER, CLASSIC),
        isLog: false,
      },
      { label: "RabbitMQ's stream", trials: found.of(REPLAY_ON_BROKER, STREAM), isLog: true },
    ];
    return {
      parts: cases.map(({ label, trials, isLog }) => ({
        statement: `From ${label}, a second consumer gets ${isLog ? "everything" : "nothing"}`,
        measure: "Its records, as a share of the first one's",
        value: got(trials, "replay").over(got(trials, "deliver"), "share"),
        threshold: isLog ? atLeast(1) : atMost(0),
      })),
      charts: [
        {
          kind: "bars",
          title: "Records that each consumer got",
          valueTitle: "records",
          steps: ["first", "second"],
          series: cases.map(({ label, trials }) => ({
            label,
            values: [got(trials, "deliver"), got(trials, "replay")],
          })),
        },
      ],
    };
  },
};

const [SINGLY, BATCHED] = [1, 100];
const WAYS = { [SINGLY]: "one by one", [BATCHED]: `in batches of ${BATCHED}` };
const SEVERAL_GROUPS = 4;
const GROUPS = [1, SEVERAL_GROUPS];

function delivered(kind: Delivery, groups: number, acknowledgeEvery: number): WorkloadBenchmark {
  return {
    name: `${kind} for ${plural(groups, "group")}, acknowledged ${WAYS[acknowledgeEvery]}`,
    isCoarse: true,
    workload(setting) {
      const deliveries =
        (setting.pick(240_000, 80_000) * (setting.isSimulated ? 2 : 1)) /
        (acknowledgeEvery === SINGLY ? 6 : 1);
      return {
        delivery: { kind, acknowledgeEvery },
        cacheBytes: "1MiB",
        phases: [
          { name: "deliver", produce: Math.round(deliveries / groups), consume: { groups } },
        ],
      };
    },
  };
}

function onBroker(groups: number, acknowledgeEvery: number): WorkloadBenchmark {
  return {
    name: `RabbitMQ for ${plural(groups, "group")}, acknowledged ${WAYS[acknowledgeEvery]}`,
    wants: "broker",
    workload: (setting) => ({
      ...BROKER_MESSAGES,
      delivery: { kind: "queue", acknowledgeEvery },
      phases: [
        { name: "deliver", produce: setting.pick(40_000, 4000) / groups, consume: { groups } },
      ],
    }),
  };
}

const rate = (trials: Trials) => trials.rate("acknowledge", "deliver");
/** Without the final sync, offsets in the page cache would race a queue that had to make checkpoints. */
const durableRate = (trials: Trials) =>
  Quantity.from(
    (["records_delivered", "duration", "final_sync_time"] as const).map((metric) =>
      trials.total("deliver", metric),
    ),
    "records/s",
    (records, workMs, syncMs) => (1000 * records) / (workMs + syncMs),
  );
const bytesEach = (trials: Trials) =>
  trials
    .total("deliver", "bytes_written")
    .over(trials.total("deliver", "records_delivered"), "bytes");

export const queueCost: Claim = {
  id: "queue-cost",
  title: "Delivery state makes a queue ten times slower",
  statement:
    "Per-message delivery state makes a classic broker (ActiveMQ: tens of thousands a second) 10× slower.",
  experiment:
    "Groups receive and acknowledge every record as it is produced. The records lie in the same log either way, no acknowledgement waits for a sync, and the time includes one at the end. " +
    "A queue keeps a state for each message and group in a B+tree; the other way keeps one offset for each group. " +
    "On RabbitMQ 3, a classic queue syncs a message before it confirms it, and a stream does not. On RabbitMQ 4, neither does.",
  reason:
    "A queue changes an entry when a message arrives, when it is delivered and when it is acknowledged, for every group. An offset is one write, however many records it covers. " +
    "So the offset gains most from batching, and when it is stored after every record much of its advantage is gone. " +
    "A real broker adds a network and a protocol to both sides, and those, or the one thread that drives it here, may limit both alike.",
  examine(found) {
    const at = (kind: Delivery, groups: number, every: number) =>
      found.of(delivered(kind, groups, every), LOG);
    const real = (engine: string, groups: number, every: number) =>
      found.of(onBroker(groups, every), engine);
    const chart = <Key extends string>(
      title: string,
      labels: Record<Key, string>,
      read: (key: Key, groups: number, every: number) => Quantity,
    ): Chart => ({
      kind: "bars",
      title,
      better: "higher",
      valueTitle: "records acknowledged a second",
      steps: GROUPS.map((groups) => plural(groups, "group")),
      series: [SINGLY, BATCHED].flatMap((every) =>
        (Object.keys(labels) as Key[]).map((key) => ({
          label: `${labels[key]}, ${WAYS[every]}`,
          values: GROUPS.map((groups) => read(key, groups, every)),
        })),
      ),
    });
    return {
      parts: [
        ...[BATCHED, SINGLY].map((every) => ({
          statement: `A queue is 10× slower when both acknowledge ${WAYS[every]}`,
          measure: `The rate with offsets over the queue's, for ${SEVERAL_GROUPS} groups`,
          value: durableRate(at("offsets", SEVERAL_GROUPS, every)).over(
            durableRate(at("queue", SEVERAL_GROUPS, every)),
          ),
          threshold: AN_ORDER_OF_MAGNITUDE,
        })),
        {
          statement: "RabbitMQ's classic queue is 10× slower than its stream",
          measure: `The stream's rate over the classic queue's, for ${SEVERAL_GROUPS} groups ${WAYS[BATCHED]}`,
          value: rate(real(STREAM, SEVERAL_GROUPS, BATCHED)).over(
            rate(real(CLASSIC, SEVERAL_GROUPS, BATCHED)),
          ),
          threshold: AN_ORDER_OF_MAGNITUDE,
        },
      ],
      notes: [
        {
          measure: `In batches of ${BATCHED}, without the final sync`,
          value: rate(at("offsets", SEVERAL_GROUPS, BATCHED)).over(
            rate(at("queue", SEVERAL_GROUPS, BATCHED)),
          ),
        },
        {
          measure:
            "As each is often used: offsets in batches, over a queue that acknowledges one by one",
          value: durableRate(at("offsets", SEVERAL_GROUPS, BATCHED)).over(
            durableRate(at("queue", SEVERAL_GROUPS, SINGLY)),
          ),
        },
      ],
      charts: [
        chart("Deliveries in the model", DELIVERIES, (...key) => durableRate(at(...key))),
        {
          ...chart("Bytes written for a delivery", DELIVERIES, (...key) => bytesEach(at(...key))),
          better: "lower",
          valueTitle: "bytes, the record's share included",
        },
        chart(
          "Deliveries in RabbitMQ",
          { [CLASSIC]: "classic queue", [STREAM]: "stream" },
          (...key) => rate(real(...key)),
        ),
      ],
    };
  },
};
