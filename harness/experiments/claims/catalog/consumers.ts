// Consumers of one log, which keep nothing in it but a position.

import { type Claim, DOES_NOT_DISTURB } from "../claim.ts";
import type { Setting, WorkloadBenchmark } from "../benchmark.ts";
import { LOG, memoryOf } from "./shared.ts";

const MANY_GROUPS = 16;
/** The same in the old records as in the new, since a lookup reads a whole batch. */
const BATCH = 5;
const PHASES = { one: "1 group", many: `${MANY_GROUPS} groups`, rewind: "1 group and a rewind" };
const COLD_PHASES = { one: "1 cold group", many: `${MANY_GROUPS} cold groups` };

const tail = (groups: number) => ({ name: "tail", groups, from: "end" });
/** It never gets through so many, and so reads for the whole phase. */
const rewinding = (groups: number) => ({
  name: "rewinding",
  groups,
  rewind: 10_000,
  fetchBytes: "64KiB",
});

function following(
  setting: Setting,
  pageCacheMiB: number,
  duration: string,
  phases: Record<string, object[]>,
) {
  return {
    ...memoryOf(setting, pageCacheMiB),
    valueBytes: 1000,
    phases: [
      {
        name: "fill",
        measured: false,
        produce: { records: setting.stored(128_000), batch: BATCH },
      },
      ...Object.entries(phases).map(([name, consume]) => ({
        name,
        duration,
        cache: "warm",
        produce: { rate: 5000, batch: BATCH },
        lookup: { by: "offset", rate: 1000, access: "recent" },
        consume,
      })),
    ],
  };
}

const CACHED: WorkloadBenchmark = {
  name: "groups at the tail",
  trials: 6,
  mayStopEarly: true,
  workload: (setting) =>
    following(setting, Math.min(16_384, 512 * setting.scale), `${setting.timedMs}ms`, {
      [PHASES.one]: [tail(1)],
      [PHASES.many]: [tail(MANY_GROUPS)],
      [PHASES.rewind]: [tail(1), rewinding(1)],
    }),
};

const BEYOND_MEMORY: WorkloadBenchmark = {
  name: "groups in a backlog larger than memory",
  wants: "simulation",
  mayStopEarly: true,
  workload: (setting) =>
    following(setting, 4, "4s", {
      [COLD_PHASES.one]: [rewinding(1)],
      [COLD_PHASES.many]: [rewinding(MANY_GROUPS)],
    }),
};

export const independentConsumers: Claim = {
  id: "independent-consumers",
  title: "More groups at the tail, and a rewind within the cache, do not disturb each other",
  experiment:
    "A producer writes at a fixed rate, while groups follow it and a client reads recent records. Then one more group rewinds, flat out. " +
    "They all take turns on one thread, so each read is timed from its own start, and not from when it was due.",
  examine(found) {
    const [cached, cold] = [found.of(CACHED, LOG), found.of(BEYOND_MEMORY, LOG)];
    const fetchTime = (phase: string) => cached.get(phase, "scan", "latency_p50");
    const recentTime = (phase: string) => cached.get(phase, "offset-lookup", "service_p50");
    const delay = (phase: string) => cached.get(phase, "end-to-end", "latency_p50");
    const coldFetch = (phase: string, groups: number) =>
      cold.timeEach("scan", phase).map("us", (time) => time * groups);
    return {
      parts: [
        {
          statement: "More groups do not slow a read",
          measure: `The median time of a fetch with ${MANY_GROUPS} groups over that with 1`,
          value: fetchTime(PHASES.many).over(fetchTime(PHASES.one)),
          threshold: DOES_NOT_DISTURB,
          label: `N the time with ${MANY_GROUPS} groups`,
          causes: [
            {
              words: "one cached copy serves all",
              explanation:
                "The log keeps nothing for a consumer, and reading changes nothing, so one copy in the page cache serves every group.",
              without:
                "When each group reads old records that are not cached, going by its time for a record",
              control: coldFetch(COLD_PHASES.many, MANY_GROUPS).over(coldFetch(COLD_PHASES.one, 1)),
            },
          ],
        },
        {
          statement: "A rewind within the cache does not slow a read of recent records",
          measure: "The median time of such a read with a rewinding group over that without",
          value: recentTime(PHASES.rewind).over(recentTime(PHASES.one)),
          threshold: DOES_NOT_DISTURB,
          label: "N beside a rewind",
        },
      ],
      notes: [
        {
          measure:
            "On the one thread that they share here, the tail's median delay with the rewind over that without",
          value: delay(PHASES.rewind).over(delay(PHASES.one)),
        },
        {
          measure:
            "In a backlog larger than memory, which evicts recent records, the p99 of a read of those",
          value: cold.get(COLD_PHASES.one, "offset-lookup", "service_p99"),
        },
      ],
      charts: [
        {
          kind: "bars",
          title: "A read of recent records",
          better: "lower",
          valueTitle: "median time",
          series: Object.values(PHASES).map((label) => ({ label, values: [recentTime(label)] })),
        },
      ],
    };
  },
};
