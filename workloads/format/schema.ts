// The workload format, in its long form. The descriptions of its keys are what an editor shows.

import { z } from "zod";
import { LIMITS } from "../limits.ts";
import { WORKLOAD_FILES } from "../presets.ts";
import { countText, parseCount, parseDuration, shareText, timeText } from "../quantity-text.ts";
import { findName } from "../suggest.ts";
import type { SyncPolicy } from "../workload.ts";
import { withShortForm } from "./expand.ts";
import * as fields from "./fields.ts";
import { headerKeys } from "./file-kind.ts";

const { bytes, choice, count, field, positive, share, time } = fields;

// The keys of a phase.

const SYNC_WORDS = ["never", "batch"] as const;

function parseSync(text: string): SyncPolicy {
  if (!/^[\d.+-]/.test(text)) {
    const others = ["a time such as 100ms", 'a count such as "1000 records"'];
    return { kind: findName(text, SYNC_WORDS) ?? fields.refuseWord(text, SYNC_WORDS, ...others) };
  }
  const records = /^(.*\S)\s*records?$/i.exec(text)?.[1];
  return records === undefined
    ? { kind: "interval", everyMs: positive(parseDuration(text), LIMITS.timeMs, timeText) }
    : { kind: "records", every: positive(parseCount(records), LIMITS.count, countText) };
}

const producerKeys = {
  records: count().describe("Records to append, over all partitions"),
  rate: fields
    .rate("max", "search")
    .describe(
      "Records a second; max (the default) is flat out; search finds the highest sustainable rate",
    ),
  batch: count(LIMITS.batchRecords).describe("Records in a batch. Default: 100"),
  linger: fields.timeFromZero.describe("At a fixed rate, a batch holds what arrives in this time"),
  producers: count(LIMITS.clients).describe(
    "Producers for each topic. They share the rate. Default: 1",
  ),
};

/** These may also stand at the top of a workload, for phases to inherit. */
const inheritedKeys = {
  ...producerKeys,
  duration: time().describe("No new work comes due after this time"),
  sync: field(parseSync, { words: SYNC_WORDS, forms: ["time", "records"] }).describe(
    'When to sync: never (the default), batch, a time such as 100ms, or "1000 records"',
  ),
  cache: choice("warm", "cold", "as-is").describe(
    "warm reads the store's files just before a phase; cold reopens the engine and evicts them",
  ),
  groups: count(LIMITS.positions).describe("Consumer groups. Each reads everything. Default: 1"),
  access: choice("uniform", "zipf", "recent").describe(
    "Which records are asked for: any (the default), a popular few, or the newest",
  ),
};

const { access, cache, duration, groups, sync } = inheritedKeys;

const produce = withShortForm(z.object(producerKeys).partial(), ["records"], { orTrue: true });

const rewind = withShortForm(
  z.object({
    times: count().describe("How many times each group rewinds"),
    access: access.optional(),
  }),
  ["times"],
);

const consume = withShortForm(
  z
    .object({
      name: fields.name.describe("Groups of the same name keep their positions between phases"),
      groups,
      consumers: count(LIMITS.clients).describe("Consumers for each group and topic. Default: 1"),
      from: choice("position", "start", "end").describe(
        "Where to begin. Default: position, which is where the group last stopped",
      ),
      fetchBytes: bytes(LIMITS.fetchBytes).describe(
        "The most bytes that a read returns. Default: 1MiB",
      ),
      rewind: rewind.describe("How many times to seek to a random time and read to the end"),
    })
    .partial(),
  ["groups"],
  { orTrue: true },
);

const lookup = withShortForm(
  z
    .object({
      by: choice("offset", "time").describe("What a record is looked up by"),
      count: count().describe("Lookups to make. Without it the phase needs a duration"),
      rate: fields.rate("max").describe("Lookups a second. Default: max, which is flat out"),
      access,
    })
    .partial()
    .required({ by: true }),
  ["by"],
);

const retention = z
  .object({
    age: time().describe("Keep this much time, on the logical clock"),
    bytes: bytes().describe("Keep this many key and value bytes in each partition"),
    keep: share.describe("Keep this share of the records that a partition has received"),
    everyRecords: count().describe("Beside a producer: records between checks. Default: 10k"),
    steps: count(LIMITS.retentionSteps).describe(
      "Without a producer: the deletions that take a partition to its goal. Default: 10",
    ),
  })
  .partial();

const phaseSchema = z
  .object({
    name: fields.name.describe('A unique name, other than "reopen"'),
    measured: fields.flag.describe("false for filling and warming up, which gives no numbers"),
    duration,
    minDuration: time().describe(
      "A phase that only reads, flat out, is repeated until it has lasted this long",
    ),
    untilDrained: fields.positiveShare.describe(
      "End once consumers have read this share of the backlog. The duration is the deadline",
    ),
    cache,
    sync,
    produce: produce.describe("Appends: true, a number of records, or the settings below"),
    consume: z
      .array(consume)
      .max(LIMITS.consumeItems, `the limit is ${LIMITS.consumeItems} items. Use "groups" for more.`)
      .describe(
        "Consumer groups: true, a number of groups, the settings below, or a list of these",
      ),
    lookup: z
      .array(lookup)
      .describe("Reads of one record: offset, time, the settings below, or a list of these"),
    retention: retention.describe("Deletes old records. The rule that deletes most wins"),
  })
  .partial()
  .required({ name: true });

export type PhaseSpec = z.output<typeof phaseSchema>;

// The keys at the top of a workload.

const distribution = choice("round-robin", "uniform", "zipf");

/** Only the harness knows what an option means, so units stay as they were written. */
const engineOption = field((text) => {
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === "true";
  return String(Number(text)) === text && Number.isFinite(Number(text)) ? Number(text) : text;
});

const valueBytes = withShortForm(
  z.object({
    min: bytes(LIMITS.batchBytes).describe("The smallest value"),
    max: bytes(LIMITS.batchBytes).describe("The largest value"),
    distribution: choice("uniform", "zipf")
      .describe("zipf gives mostly small values. Default: uniform")
      .optional(),
  }),
  ["min", "max"],
);

const payload = z
  .object({
    randomRatio: share.describe("The share of a value that is random, not zeros. Default: 100%"),
    poolSize: count(LIMITS.poolValues).describe("How many different values there are"),
    file: fields.text.describe(
      "Every value is this file's content. The path starts at the workload's folder",
    ),
  })
  .partial();

const keys = withShortForm(
  z
    .object({
      count: count(LIMITS.keys).describe("How many different keys there are. Default: 10k"),
      bytes: bytes(LIMITS.keyBytes).describe("The size of a key. Default: 16"),
      distribution: distribution.describe("How a record's key is picked. Default: uniform"),
    })
    .partial(),
  ["count"],
  { orTrue: true },
);

const timestamps = z
  .object({
    recordsPerSecond: fields
      .rate()
      .describe("The clock's pace. Default: the first fixed rate, else 100k"),
    disorder: share.describe("The share of records that are stamped in the past. Default: 0"),
    maxDelay: time().describe("The most that a timestamp lies in the past. Default: 1s"),
  })
  .partial();

const delivery = withShortForm(
  z
    .object({
      kind: choice("memory", "offsets", "queue").describe(
        "Nothing, an offset for each group, or a state for each message",
      ),
      acknowledgeEvery: count(LIMITS.batchRecords).describe(
        "The records of a partition that a consumer acknowledges at once. Default: 100",
      ),
      failures: share
        .refine((value) => value <= LIMITS.failures, `the limit is ${shareText(LIMITS.failures)}.`)
        .describe("The share of deliveries that fail and are made again. Default: 0"),
    })
    .partial()
    .required({ kind: true }),
  ["kind"],
);

const dataKeys = {
  name: fields.name.describe("The workload's name in results. Default: the file's name"),
  description: fields.text.describe("A line for lists and reports"),
  topics: count(LIMITS.partitions).describe("The number of topics. Default: 1"),
  partitions: count(LIMITS.partitions).describe("Partitions in each topic. Default: 1"),
  spread: distribution.describe("How batches are shared among partitions. Default: round-robin"),
  workers: count(LIMITS.workers).describe("Threads that divide the partitions. Default: 1"),
  valueBytes: valueBytes.describe("The size of a value, or a range of sizes. Default: 100"),
  payload: payload.describe("The content of values"),
  keys: keys.describe("Gives records keys: true, how many different ones, or more settings"),
  timestamps: timestamps.describe("The logical clock that stamps records"),
  encoded: fields.flag.describe(
    "true appends and fetches batches in Kafka's format, as a broker does. Default: false",
  ),
  cacheBytes: bytes().describe("Every engine's memory budget"),
  pageCacheBytes: bytes(LIMITS.pageCacheBytes)
    .refine((size) => size >= LIMITS.leastPageCacheBytes, "it must be at least 256 KiB.")
    .describe("The page cache of a simulated device, unless --cache is given. Default: 256MiB"),
  delivery: delivery.describe("What is stored about consumers. Default: memory"),
  engineOptions: z
    .record(z.string(), z.record(z.string(), engineOption))
    .describe('Options by engine name. "loglab list" shows them'),
};

const lookups = withShortForm(
  z
    .object({
      offset: count().describe("Lookups by offset"),
      time: count().describe("Lookups by time"),
    })
    .partial(),
  ["offset", "time"],
);

/** Top-level keys that do nothing themselves: phases inherit them. */
export const defaultKeys = {
  ...inheritedKeys,
  lookups: lookups.describe("The count of each lookup that has none of its own"),
};

export const workloadSchema = z
  .object({ ...headerKeys(WORKLOAD_FILES), ...dataKeys, ...defaultKeys })
  .partial()
  .extend({
    phases: z
      .array(phaseSchema)
      .max(LIMITS.phases, `the limit is ${LIMITS.phases} phases.`)
      .describe("The phases, which run in order"),
  });

export type WorkloadSpec = z.output<typeof workloadSchema>;
