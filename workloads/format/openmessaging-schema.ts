// The keys of an OpenMessaging Benchmark workload, and how a file of them is read.

import { z } from "zod";
import { LIMITS } from "../limits.ts";
import { parseDecimal, parseRate } from "../quantities.ts";
import { didYouMean, findName, nameFinder } from "../suggest.ts";
import { type Entry, errorAt, messageAt } from "./entry.ts";
import { expand, keysOf } from "./expand.ts";
import * as fields from "./fields.ts";
import { applyOverrides, type Override } from "./overrides.ts";
import { workloadSchema } from "./schema.ts";

/** The rate that OpenMessaging's own files use for "as fast as possible". */
const FLAT_OUT_RATE = 10_000_000;

const { countFromZero } = fields;
const decimal = fields.field(parseDecimal);

const producerRate = fields.field((text) => {
  const rate = findName(text, ["max", "search"] as const) ?? parseRate(text);
  if (rate === 0) return "search";
  return typeof rate === "number" && rate >= FLAT_OUT_RATE ? "max" : rate;
});

export const openMessagingSchema = z
  .object({
    name: fields.text,
    keyDistributor: fields.choice("NO_KEY", "KEY_ROUND_ROBIN", "RANDOM_NANO"),
    payloadFile: fields.text,
    useRandomizedPayloads: fields.flag,
    randomBytesRatio: fields.share,
    randomizedPayloadPoolSize: countFromZero,
    subscriptionsPerTopic: countFromZero,
    consumerPerSubscription: countFromZero,
    producersPerTopic: fields.count(),
    consumerBacklogSizeGB: decimal,
    backlogDrainRatio: fields.share,
    warmupDurationMinutes: decimal,
  })
  .partial()
  .extend({
    topics: fields.count(),
    partitionsPerTopic: fields.count(),
    messageSize: fields.bytes(LIMITS.batchBytes),
    producerRate,
    testDurationMinutes: decimal,
  });

export type OpenMessagingSpec = z.output<typeof openMessagingSchema>;

const KEYS = keysOf(openMessagingSchema);
const OWN_KEYS = keysOf(workloadSchema);
const findKey = nameFinder(KEYS);

/** Our keys that must be set before the import, because it computes the backlog from them. */
const SYNONYMS: Record<string, keyof OpenMessagingSpec> = {
  partitions: "partitionsPerTopic",
  valueBytes: "messageSize",
  rate: "producerRate",
  groups: "subscriptionsPerTopic",
  producers: "producersPerTopic",
};

export function isOpenMessaging({ value }: Entry): boolean {
  const keys = value instanceof Map ? [...value.keys()] : [];
  if (keys.some((key) => findName(key, ["phases"]))) return false;
  return keys.some((key) => findKey(key) && !findName(key, OWN_KEYS));
}

/** OpenMessaging takes two files for a run, and the one for its broker always names a class. */
export function refuseDriverFile({ value }: Entry): void {
  for (const [key, { origin }] of value instanceof Map ? value : []) {
    if (findName(key, ["driverClass"]) === undefined) continue;
    throw errorAt(
      origin,
      "this is an OpenMessaging driver file, which sets up a broker. " +
        "Give a file from its workloads/ folder, and choose what runs it with --engine.",
    );
  }
}

export interface Input {
  root: Entry;
  /** Those that are still to be applied. */
  overrides: Override[];
  warnings: string[];
}

/** Expands the file, and applies the overrides that are about OpenMessaging's keys. */
export function readOpenMessaging(written: Entry, overrides: readonly Override[]): Input {
  const known = new Map<string, Entry>();
  const warnings: string[] = [];
  const pairs = written.value instanceof Map ? [...written.value] : [];
  const present = new Set(pairs.map(([key]) => findKey(key)));
  const absent = KEYS.filter((key) => !present.has(key));
  for (const [key, entry] of pairs) {
    if (key === "$schema") continue;
    if (findKey(key) === undefined) {
      checkIsForeign(key, entry, absent);
      if (warnings.length === LIMITS.unknownKeys) {
        throw errorAt(
          entry.origin,
          `this is over the limit of ${LIMITS.unknownKeys} unknown keys.`,
        );
      }
      warnings.push(messageAt(entry.origin, "unknown OpenMessaging key, which is left out."));
    } else if (entry.value !== null) {
      // Generated files write null for what they do not use.
      known.set(key, entry);
    }
  }
  const root = expand(openMessagingSchema, { origin: written.origin, value: known });

  const early: Override[] = [];
  const late: Override[] = [];
  for (const override of overrides) {
    const key = openMessagingKey(override);
    if (key === undefined) late.push(override);
    else early.push({ path: [key, ...override.path.slice(1)], entry: override.entry });
  }
  applyOverrides(openMessagingSchema, root, early);
  return { root, overrides: late, warnings };
}

/** Forks add keys of their own. One that looks like a key that the file lacks was meant as that. */
function checkIsForeign(key: string, { origin }: Entry, absent: readonly string[]): void {
  if (findName(key, OWN_KEYS) !== undefined) {
    const advice = `Give it as --set ${key}=VALUE, or write the whole file in loglab's format.`;
    throw errorAt(origin, `this is loglab's key, in an OpenMessaging file. ${advice}`);
  }
  const hint = didYouMean(key, absent);
  if (hint !== "") throw errorAt(origin, `unknown OpenMessaging key "${key}".${hint}`);
}

function openMessagingKey({ path: [first = ""], entry }: Override): string | undefined {
  const ownKey = findName(first, OWN_KEYS);
  // A workload's name is ours to set; theirs is only its description.
  if (ownKey === "name") return undefined;
  const key = findKey(first);
  if (key !== undefined) return key;
  if (ownKey !== undefined) return SYNONYMS[ownKey];
  const hint = didYouMean(first, [...KEYS, ...OWN_KEYS]);
  throw errorAt(entry.origin, `unknown key "${first}".${hint}`);
}
