import { type Chart, type Claim, stepsOf } from "../claim.ts";
import type { Setting, WorkloadExperiment } from "../experiment.ts";
import { LOG } from "../experiments/engines.ts";
import type { Quantity } from "../quantity.ts";
import { DOES_NOT_GROW, NEXT_TO_NOTHING } from "../thresholds.ts";

const MANY = 16;
const COMPANY = { alone: "only at the tail", cold: "with a cold reader" };

const groupCounts = (setting: Setting) => (setting.isSimulated ? [1, 4, MANY] : [1, MANY]);

const TAILING: WorkloadExperiment = {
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
            {
              name: `${groups} cold`,
              ...writing,
              consume: [tail(groups), rewinder],
              cache: "cold",
            },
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
    "A producer writes at a fixed rate while groups follow it at the tail. Then one more group rewinds into old records that are not in the cache. All take turns on one thread.",
  reason:
    "The log keeps nothing for a consumer, and reading changes nothing, so one copy in the page cache serves every group at the tail. " +
    "A reader of old data does need the device, and whoever shares its thread waits meanwhile. Here that is everybody; " +
    "a broker has several threads, so fewer are held up at a time.",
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
      series: Object.entries(COMPANY).map(([name, label]) => ({
        label,
        values: counts.map((groups) => read(`${groups} ${name}`)),
      })),
    });
    const readTime = (groups: number) => log.get(`${groups} alone`, "scan", "latency_p50");
    return {
      parts: [
        {
          statement: "Groups at the tail need no disk reads",
          measure: `The share of what ${MANY} groups read that came from the device`,
          value: fromDevice(`${MANY} alone`).over(
            log.total(`${MANY} alone`, "bytes_read"),
            "share",
          ),
          threshold: NEXT_TO_NOTHING,
        },
        {
          statement: "More groups do not slow a read",
          measure: `The median time of a read with ${MANY} groups over that with 1`,
          value: readTime(MANY).over(readTime(1)),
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
