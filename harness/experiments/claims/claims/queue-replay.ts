import type { Claim } from "../claim.ts";
import type { Trials } from "../evidence.ts";
import type { BrokerExperiment, WorkloadExperiment } from "../experiment.ts";
import { CLASSIC, DELIVERIES, type Delivery, STREAM } from "../experiments/delivery.ts";
import { LOG } from "../experiments/engines.ts";
import { atLeast, atMost } from "../thresholds.ts";

const RECORDS = 20_000;
const BATCH = 100;

function replayed(kind: Delivery): WorkloadExperiment {
  return {
    name: `replay from ${DELIVERIES[kind]}`,
    wants: "counts",
    workload: () => ({
      delivery: { kind, acknowledgeEvery: BATCH },
      cacheBytes: "1MiB",
      phases: [
        { name: "deliver", produce: RECORDS, consume: { name: "first" } },
        { name: "replay", consume: { name: "late", from: "start" } },
      ],
    }),
  };
}

const ON_BROKER: BrokerExperiment = {
  name: "replay from RabbitMQ",
  wants: "broker",
  request: (setting) => ({
    experiment: "queue-replay",
    records: setting.pick(RECORDS, 2000),
    groups: 1,
    acknowledgeEvery: BATCH,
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
      { label: "RabbitMQ's classic queue", trials: found.of(ON_BROKER, CLASSIC), isLog: false },
      { label: "RabbitMQ's stream", trials: found.of(ON_BROKER, STREAM), isLog: true },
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
