// Kafka against queues and databases. A claim about a system is decided by that system.

import { formatBytes } from "../../../../results/format.ts";
import {
  AN_ORDER_OF_MAGNITUDE,
  atLeast,
  atMost,
  type Claim,
  DOES_NOT_GROW,
  FASTER,
  GROWS,
  stepsOf,
} from "../claim.ts";
import type { Evidence, Trials } from "../evidence.ts";
import { CLASSIC, STREAM } from "../broker.ts";
import type { Setting, WorkloadBenchmark } from "../benchmark.ts";
import { Quantity } from "../quantity.ts";
import { LOG } from "./shared.ts";

/** With the producer's own default for `batch.size`. */
export const KAFKA = "kafka:batchBytes=16KiB";
const [ACTIVEMQ, MYSQL, REDIS] = ["activemq", "mysql", "redis"];
const [VALUE_BYTES, BATCH] = [100, 100];
/** The servers differ a hundredfold in speed, so their phases are bounded by time. */
const duration = "2s";

function replayed(kind: "queue" | "offsets" | "memory", name: string): WorkloadBenchmark {
  return {
    name: `replay from ${name}`,
    wants: "counts",
    workload: () => ({
      ...(kind !== "memory" && { delivery: kind }),
      valueBytes: VALUE_BYTES,
      phases: [
        { name: "deliver", produce: 10_000, consume: { name: "first" } },
        { name: "replay", consume: { name: "late", from: "start" } },
      ],
    }),
  };
}

const got = (trials: Trials, phase: string) => trials.total(phase, "records_delivered");
const replayShare = (trials: Trials) => got(trials, "replay").over(got(trials, "deliver"), "share");

export const queueReplay: Claim = {
  id: "queue-replay",
  title: "On RabbitMQ's classic queue a consumed message is gone; on Kafka it can be read again",
  experiment: "One consumer reads and acknowledges everything. Then a second asks for it all.",
  examine(found) {
    const onRabbitMq = replayed("queue", "RabbitMQ");
    const cases = {
      "RabbitMQ's classic queue": found.of(onRabbitMq, CLASSIC),
      "RabbitMQ's stream": found.of(onRabbitMq, STREAM),
      Kafka: found.of(replayed("memory", "Kafka"), KAFKA),
      "our model of a queue": found.of(replayed("queue", "our queue"), LOG),
      "our model of a log": found.of(replayed("offsets", "our log"), LOG),
    };
    const measure = "A second consumer's records, as a share of the first one's";
    return {
      parts: [
        {
          statement: "On RabbitMQ's classic queue it is gone",
          measure,
          value: replayShare(cases["RabbitMQ's classic queue"]),
          threshold: atMost(0),
          label: "N again from RabbitMQ",
          causes: [
            {
              words: "an acknowledgement deletes",
              explanation:
                "A queue keeps a message only while somebody owes it an acknowledgement. In a log, a consumer is only a position. That is a difference of designs, and not of products.",
              without: "From a stream on the same RabbitMQ, which is a log",
              control: replayShare(cases["RabbitMQ's stream"]),
            },
          ],
        },
        {
          statement: "On Kafka it can be read again",
          measure,
          value: replayShare(cases.Kafka),
          threshold: atLeast(1),
          label: "N from Kafka",
        },
      ],
      notes: (["RabbitMQ's stream", "our model of a queue", "our model of a log"] as const).map(
        (name) => ({
          measure: `The same share from ${name}`,
          value: replayShare(cases[name]),
        }),
      ),
      charts: [
        {
          kind: "bars",
          title: "Records that each consumer got",
          valueTitle: "records",
          steps: ["first", "second"],
          series: Object.entries(cases).map(([label, trials]) => ({
            label,
            values: [got(trials, "deliver"), got(trials, "replay")],
          })),
        },
      ],
    };
  },
};

/** A server is set up for one kind of durability, so each has a benchmark of its own. */
export function served(sync: "never" | "batch"): WorkloadBenchmark {
  return {
    name: `servers ${sync === "never" ? "without syncs" : "that sync each append"}`,
    trials: 3,
    workload: () => ({
      valueBytes: VALUE_BYTES,
      sync,
      phases: [
        { name: "batches", duration, produce: { batch: BATCH } },
        ...(sync === "batch" ? [{ name: "single messages", duration, produce: { batch: 1 } }] : []),
      ],
    }),
  };
}

const TERMS = {
  "unsynced batches": ["never", "batches"],
  "synced batches": ["batch", "batches"],
  "synced single messages": ["batch", "single messages"],
} as const;
type Terms = keyof typeof TERMS;

function rateOf(found: Evidence, engine: string, terms: Terms): Quantity {
  const [sync, phase] = TERMS[terms];
  return found.of(served(sync), engine).rate("append", phase);
}

function delivered(kind: "queue" | "offsets"): WorkloadBenchmark {
  return {
    name: `deliveries with ${kind === "queue" ? "a state for each message" : "an offset"}`,
    workload: ({ stored }) => ({
      delivery: kind,
      phases: [
        { name: "deliver", produce: stored(kind === "queue" ? 200_000 : 1_000_000), consume: true },
      ],
    }),
  };
}

const DELIVERED_BY_RABBITMQ: WorkloadBenchmark = {
  name: "deliveries by RabbitMQ",
  workload: ({ stored }) => ({
    delivery: "queue",
    phases: [{ name: "deliver", produce: stored(40_000), consume: true }],
  }),
};

export const queueCost: Claim = {
  id: "queue-cost",
  title:
    "Kafka takes an order of magnitude more messages than ActiveMQ, each with its own defaults",
  experiment:
    "One producer appends flat out. By default, Kafka's gathers batches and waits for no sync, while ActiveMQ's sends each message alone and waits for its sync. " +
    "Each server shares the machine with its client.",
  examine(found) {
    const lead = (terms: Terms) => rateOf(found, KAFKA, terms).over(rateOf(found, ACTIVEMQ, terms));
    const deliveries = (benchmark: WorkloadBenchmark, engine: string) =>
      found.of(benchmark, engine).rate("acknowledge", "deliver");
    const all = Object.keys(TERMS) as Terms[];
    return {
      parts: [
        {
          statement: "Kafka takes an order of magnitude more",
          measure: "Its appends over ActiveMQ's",
          value: rateOf(found, KAFKA, "unsynced batches").over(
            rateOf(found, ACTIVEMQ, "synced single messages"),
          ),
          threshold: AN_ORDER_OF_MAGNITUDE,
          headline: "Real Kafka takes N as many messages as ActiveMQ, when each has its defaults.",
          causes: [
            {
              words: "it batches, and does not sync",
              explanation:
                "ActiveMQ makes a round trip and a sync for each message, and Kafka one round trip for a batch. On ActiveMQ's terms Kafka has no lead. The figure also shows both on Kafka's terms.",
              without: "When Kafka too sends single messages, and syncs each",
              control: lead("synced single messages"),
            },
          ],
        },
      ],
      notes: [
        ...all.map((terms) => ({
          measure: `The same, where both take ${terms}`,
          value: lead(terms),
        })),
        {
          measure:
            "In our model, deliveries with an offset over those with a state for each message",
          value: deliveries(delivered("offsets"), LOG).over(deliveries(delivered("queue"), LOG)),
          only: "real",
        },
        {
          measure: "On your RabbitMQ, deliveries from a stream over those from a classic queue",
          value: deliveries(DELIVERED_BY_RABBITMQ, STREAM).over(
            deliveries(DELIVERED_BY_RABBITMQ, CLASSIC),
          ),
          unless: !found.hasBroker && "it needs --amqp.",
        },
      ],
      charts: [
        {
          kind: "bars",
          title: "Kafka and ActiveMQ on equal terms",
          better: "higher",
          steps: all,
          series: [KAFKA, ACTIVEMQ].map((engine) => ({
            values: all.map((terms) => rateOf(found, engine, terms)),
          })),
        },
      ],
    };
  },
};

const PACKED: WorkloadBenchmark = {
  name: "a batch in one row",
  workload: () => ({
    valueBytes: BATCH * VALUE_BYTES,
    sync: "batch",
    phases: [{ name: "append", duration, produce: { batch: 1 } }],
  }),
};

const HELD_VALUE_BYTES = 10_000;
const heldSizes = ({ stored }: Setting) => [20_000, 60_000, 180_000].map(stored);

const HELD: WorkloadBenchmark = {
  name: "a growing log on a server",
  trials: 3,
  workload: (setting) => ({
    valueBytes: HELD_VALUE_BYTES,
    batch: 10,
    phases: heldSizes(setting).map((size, step, sizes) => ({
      name: `${step}`,
      produce: size - (sizes[step - 1] ?? 0),
    })),
  }),
};

export const databaseAsLog: Claim = {
  id: "database-as-log",
  title: "Kafka appends faster than MySQL, and keeps more than memory holds, which Redis cannot",
  experiment:
    "One producer appends batches flat out, to Kafka without syncs and to MySQL with a sync for each commit, as their defaults are. " +
    "Then a log grows ninefold on Kafka and on Redis, and each server's own memory is measured.",
  examine(found) {
    const sizes = heldSizes(found);
    const memory = (engine: string, step: number) =>
      found.of(HELD, engine).total(`${step}`, "server_memory");
    const growth = (engine: string) => Quantity.slope(sizes, (_, step) => memory(engine, step));
    const kafka = rateOf(found, KAFKA, "unsynced batches");
    const packed = found
      .of(PACKED, MYSQL)
      .rate("append")
      .map("records/s", (rows) => rows * BATCH);
    return {
      parts: [
        {
          statement: "Kafka appends faster than MySQL",
          measure: "Its appends over MySQL's",
          value: kafka.over(rateOf(found, MYSQL, "synced batches")),
          threshold: FASTER,
          label: "appends N",
          causes: [
            {
              words: "MySQL waits for a sync of each batch",
              explanation:
                "Kafka leaves a batch in the page cache, and sends the next without waiting. MySQL commits one after the other.",
              without: "When Kafka syncs each batch too",
              control: rateOf(found, KAFKA, "synced batches").over(
                rateOf(found, MYSQL, "synced batches"),
              ),
            },
            {
              words: "MySQL makes a row of each record",
              explanation:
                "A table has a row and an index entry for each record, where Kafka stores a batch as it came.",
              without: "When MySQL stores each batch as one row",
              control: kafka.over(packed),
            },
          ],
        },
        {
          statement: "Kafka's memory does not grow with its log",
          measure: "The growth of the server's memory, without the page cache",
          value: growth(KAFKA),
          threshold: DOES_NOT_GROW,
          label: "Kafka's memory N",
        },
        {
          statement: "Redis's memory does",
          measure: "The growth of the server's memory",
          value: growth(REDIS),
          threshold: GROWS,
          label: "Redis's N",
        },
      ],
      notes: [
        {
          measure: "Kafka's appends over MySQL's, when both sync each batch",
          value: rateOf(found, KAFKA, "synced batches").over(
            rateOf(found, MYSQL, "synced batches"),
          ),
        },
      ],
      charts: [
        {
          kind: "bars",
          title: "Appends to Kafka and to MySQL",
          better: "higher",
          series: [
            { label: "kafka, unsynced", values: [kafka] },
            { label: "kafka, synced", values: [rateOf(found, KAFKA, "synced batches")] },
            { label: "mysql, synced", values: [rateOf(found, MYSQL, "synced batches")] },
            { label: "mysql, synced, a row per batch", values: [packed] },
          ],
        },
        {
          kind: "lines",
          title: "A server's memory, by the size of its log",
          better: "lower",
          valueTitle: "resident memory",
          stepTitle: "stored",
          steps: stepsOf(sizes, (records) => formatBytes(records * HELD_VALUE_BYTES)),
          series: [KAFKA, REDIS].map((engine) => ({
            values: sizes.map((_, step) => memory(engine, step)),
          })),
        },
      ],
    };
  },
};
