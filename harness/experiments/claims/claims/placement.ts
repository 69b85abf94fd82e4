import { countText } from "../../../../workloads/quantity-text.ts";
import { Random } from "../../../../workloads/random.ts";
import { leadersPerBroker, type PlacementRule, placeReplicas } from "../../cluster/placement.ts";
import type { Claim } from "../claim.ts";
import type { CustomExperiment } from "../experiment.ts";
import { bareEngine, barePhase } from "../probes/probe.ts";
import { atMost, DOES_NOT_GROW } from "../thresholds.ts";

const LAYOUT = { brokers: 5, partitions: 20, replicas: 3 };
const RULES: PlacementRule[] = ["ring", "striped"];
const DEAD = { before: [], after: [0] };
/** Kafka's placer draws lots, so one placement says little. */
const PLACEMENTS = 10_000;
/** From an even share for each survivor, to all of the dead broker's for one. */
const BUSIEST_AFTER = [5, 6, 7, 8];

const PLACED: CustomExperiment = {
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
