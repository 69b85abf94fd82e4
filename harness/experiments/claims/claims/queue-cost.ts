import { plural } from "../../../../workloads/quantity-text.ts";
import type { Chart, Claim } from "../claim.ts";
import type { Trials } from "../evidence.ts";
import type { BrokerExperiment, WorkloadExperiment } from "../experiment.ts";
import { CLASSIC, DELIVERIES, type Delivery, STREAM } from "../experiments/delivery.ts";
import { LOG } from "../experiments/engines.ts";
import { Quantity } from "../quantity.ts";
import { AN_ORDER_OF_MAGNITUDE } from "../thresholds.ts";

const [SINGLY, BATCHED] = [1, 100];
const WAYS = { [SINGLY]: "one by one", [BATCHED]: `in batches of ${BATCHED}` };
const MANY = 4;
const GROUPS = [1, MANY];

function delivered(kind: Delivery, groups: number, acknowledgeEvery: number): WorkloadExperiment {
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

function onBroker(groups: number, acknowledgeEvery: number): BrokerExperiment {
  return {
    name: `RabbitMQ for ${plural(groups, "group")}, acknowledged ${WAYS[acknowledgeEvery]}`,
    wants: "broker",
    request: (setting) => ({
      experiment: "queue-cost",
      records: setting.pick(40_000, 4000) / groups,
      groups,
      acknowledgeEvery,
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
          measure: `The rate with offsets over the queue's, for ${MANY} groups`,
          value: durableRate(at("offsets", MANY, every)).over(
            durableRate(at("queue", MANY, every)),
          ),
          threshold: AN_ORDER_OF_MAGNITUDE,
        })),
        {
          statement: "RabbitMQ's classic queue is 10× slower than its stream",
          measure: `The stream's rate over the classic queue's, for ${MANY} groups ${WAYS[BATCHED]}`,
          value: rate(real(STREAM, MANY, BATCHED)).over(rate(real(CLASSIC, MANY, BATCHED))),
          threshold: AN_ORDER_OF_MAGNITUDE,
        },
      ],
      notes: [
        {
          measure: `In batches of ${BATCHED}, without the final sync`,
          value: rate(at("offsets", MANY, BATCHED)).over(rate(at("queue", MANY, BATCHED))),
        },
        {
          measure:
            "As each is often used: offsets in batches, over a queue that acknowledges one by one",
          value: durableRate(at("offsets", MANY, BATCHED)).over(
            durableRate(at("queue", MANY, SINGLY)),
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
