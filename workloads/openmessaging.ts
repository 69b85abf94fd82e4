// Reads an OpenMessaging Benchmark workload, and rewrites it in our own format. Each value keeps the
// place of the key that it came from, so that later errors name what the user wrote.

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { z } from "zod";
import { type Entry, errorAt, mapEntry, messageAt, type Origin, originOf } from "./format/entry.ts";
import { expand, keysOf, validate } from "./format/expand.ts";
import * as fields from "./format/fields.ts";
import { applyOverrides, type Override } from "./format/overrides.ts";
import { workloadSchema } from "./format/schema.ts";
import { LIMITS } from "./limits.ts";
import { parseDecimal, parseRate } from "./quantity-text.ts";
import { didYouMean, findName, nameFinder } from "./suggest.ts";
import { batchRecords, type Workload } from "./workload.ts";

/** The rate that OpenMessaging's own files use for "as fast as possible". */
const FLAT_OUT_RATE = 10_000_000;

// Of OpenMessaging's 14 Kafka drivers, 8 linger this long and 13 have this batch.size.
const LINGER = "1ms";
const BATCH_BYTES = 2 ** 20;

/** The bound on batches that a linger keeps below it anyway. */
const SMALL_BATCH_BYTES = 128 * 1024;

// OpenMessaging draws from this many keys, each 7 random bytes in base64.
const KEY_COUNT = 10_000;
const KEY_BYTES = 10;

/** OpenMessaging waits for ever for a backlog to drain. We allow this many times its building. */
const DRAIN_BUILD_TIMES = 3;

/** Stands in for the rate when working out how long a flat-out backlog takes to build. */
const FLAT_OUT_BYTES_PER_SECOND = 100 * 2 ** 20;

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

type OpenMessagingSpec = z.output<typeof openMessagingSchema>;
type Key = keyof OpenMessagingSpec;

const KEYS = keysOf(openMessagingSchema);
const OWN_KEYS = keysOf(workloadSchema);
const findKey = nameFinder(KEYS);

/** Our keys that must be set before the import, because it computes the backlog from them. */
const SYNONYMS: Record<string, Key> = {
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

interface Input {
  root: Entry;
  /** Those that are still to be applied. */
  overrides: Override[];
  warnings: string[];
}

/** `folder` is the file's own. */
export function importOpenMessaging(
  written: Entry,
  folder: string,
  set: readonly Override[],
): Input {
  const { root, overrides, warnings } = readOpenMessaging(written, set);
  const importer = new Importer(root, folder);
  // Whoever sets the batch wants batches of that size, which a linger would cut short.
  const setsBatch = overrides.some(({ path: [key = ""] }) => findName(key, ["batch"]));
  const workload = importer.workload(!setsBatch);
  return { root: workload, overrides, warnings: [...warnings, ...importer.warnings] };
}

/** Expands the file, and applies the overrides that are about OpenMessaging's keys. */
function readOpenMessaging(written: Entry, overrides: readonly Override[]): Input {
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

/**
 * The bound on batches also sizes the pool of values, and is part of the fingerprint. So a workload
 * gets the large bound only if its batches need it.
 */
export function narrowBatchBound(workload: Workload): void {
  const recordBytes = workload.valueBytes.max + (workload.keys?.bytes ?? 0);
  const small = recordsIn(SMALL_BATCH_BYTES, recordBytes);
  const produces = workload.phases
    .flatMap(({ produce }) => produce ?? [])
    .filter(({ batch }) => batch === recordsIn(BATCH_BYTES, recordBytes));
  if (produces.some((produce) => batchRecords(workload, produce) > small)) return;
  for (const produce of produces) produce.batch = small;
}

function recordsIn(batchBytes: number, recordBytes: number): number {
  return Math.min(LIMITS.batchRecords, Math.max(1, Math.floor(batchBytes / recordBytes)));
}

class Importer {
  readonly warnings: string[] = [];
  readonly #root: Entry;
  readonly #folder: string;
  readonly #spec: OpenMessagingSpec;
  readonly #groups: number;

  constructor(root: Entry, folder: string) {
    this.#root = root;
    this.#folder = folder;
    this.#spec = validate(openMessagingSchema, root);
    const { subscriptionsPerTopic = 0, consumerPerSubscription } = this.#spec;
    this.#groups = consumerPerSubscription === 0 ? 0 : subscriptionsPerTopic;
  }

  workload(lingers: boolean): Entry {
    const { messageSize, producerRate, testDurationMinutes } = this.#spec;
    const keys = this.#keys();
    const recordBytes = messageSize + (keys === undefined ? 0 : KEY_BYTES);
    // A search starts slowly, which is all the warming up that it needs.
    const minutes = testDurationMinutes + (producerRate === "search" ? this.#warmUpMinutes() : 0);
    const origin = this.#root.origin;
    return mapEntry(origin, {
      description: this.#copy("name"),
      topics: this.#copy("topics"),
      partitions: this.#copy("partitionsPerTopic"),
      valueBytes: this.#copy("messageSize"),
      payload: this.#payload(),
      keys,
      rate: this.#copy("producerRate"),
      producers: this.#copy("producersPerTopic"),
      batch: { origin, value: String(recordsIn(BATCH_BYTES, recordBytes)) },
      linger: lingers ? { origin, value: LINGER } : undefined,
      duration: minutes > 0 ? this.#from("testDurationMinutes", `${minutes}min`) : undefined,
      phases: { origin, value: [...this.#warmUp(), ...this.#backlog(), ...this.#test()] },
    });
  }

  #keys(): Entry | undefined {
    const { keyDistributor = "NO_KEY" } = this.#spec;
    if (keyDistributor === "NO_KEY") return undefined;
    const distribution = keyDistributor === "KEY_ROUND_ROBIN" ? "round-robin" : "uniform";
    return mapEntry(this.#origin("keyDistributor"), {
      count: this.#from("keyDistributor", KEY_COUNT),
      bytes: this.#from("keyDistributor", KEY_BYTES),
      distribution: this.#from("keyDistributor", distribution),
    });
  }

  #payload(): Entry | undefined {
    const { useRandomizedPayloads, randomBytesRatio = 0, payloadFile } = this.#spec;
    if (useRandomizedPayloads === true) {
      this.#refuseFlags(["payloadFile"], "useRandomizedPayloads is true");
      const hasPool = (this.#spec.randomizedPayloadPoolSize ?? 0) > 0;
      return mapEntry(this.#origin("useRandomizedPayloads"), {
        randomRatio: this.#from("randomBytesRatio", randomBytesRatio),
        poolSize: hasPool ? this.#copy("randomizedPayloadPoolSize") : undefined,
      });
    }
    const unused: Key[] = ["randomBytesRatio", "randomizedPayloadPoolSize"];
    this.#refuseFlags(unused, "useRandomizedPayloads is not true");
    if (payloadFile === undefined) return undefined;

    const origin = this.#origin("payloadFile");
    if (origin.kind === "file" && this.#origin("messageSize").kind === "flag") {
      this.warnings.push(messageAt(origin, "--set gives the size, so values are random bytes."));
      return undefined;
    }
    // OpenMessaging runs from its root, the folder above workloads/. A copied file may be elsewhere.
    const starts = [`${this.#folder}/..`, this.#folder, "."];
    const paths = starts.map((start) => resolve(start, payloadFile));
    const path = paths.find((candidate) => existsSync(candidate)) ?? paths[0] ?? payloadFile;
    return mapEntry(origin, { file: { origin, value: path } });
  }

  #warmUpMinutes(): number {
    return this.#spec.warmupDurationMinutes ?? 1;
  }

  #warmUp(): Entry[] {
    const minutes = this.#warmUpMinutes();
    if (minutes === 0 || this.#spec.producerRate === "search") return [];
    return [
      this.#phase("warm-up", "warmupDurationMinutes", {
        measured: this.#from("warmupDurationMinutes", false),
        duration: this.#from("warmupDurationMinutes", `${minutes}min`),
      }),
    ];
  }

  #backlog(): Entry[] {
    const key = "consumerBacklogSizeGB";
    const { [key]: gibibytes = 0, backlogDrainRatio = 1, messageSize, producerRate } = this.#spec;
    if (gibibytes === 0) {
      this.#refuseFlags(["backlogDrainRatio"], `${key} is 0`);
      return [];
    }
    if (producerRate === "search") {
      throw errorAt(this.#origin(key), "a backlog needs a producerRate above 0. Set one.");
    }
    if (this.#groups === 0) {
      throw errorAt(this.#origin(key), "a backlog needs a subscription with a consumer. Add one.");
    }
    // OpenMessaging counts an unread record once for each subscription.
    const records = Math.ceil((gibibytes * 2 ** 30) / messageSize / this.#groups);
    const build = this.#phase("build-backlog", key, {
      produce: this.#from(key, records),
      consume: undefined,
    });
    // OpenMessaging then resumes its consumers, and begins the test at once.
    if (backlogDrainRatio === 0) return [build];
    const rate = producerRate === "max" ? FLAT_OUT_BYTES_PER_SECOND / messageSize : producerRate;
    const deadlineMs = Math.ceil((DRAIN_BUILD_TIMES * records * 1000) / rate);
    return [
      build,
      this.#phase("drain-backlog", key, {
        untilDrained: this.#from("backlogDrainRatio", backlogDrainRatio),
        duration: this.#from(key, `${deadlineMs}ms`),
      }),
    ];
  }

  #test(): Entry[] {
    const { testDurationMinutes, consumerBacklogSizeGB = 0 } = this.#spec;
    if (testDurationMinutes > 0) return [this.#phase("test", "testDurationMinutes", {})];
    if (consumerBacklogSizeGB > 0) return [];
    throw errorAt(this.#origin("testDurationMinutes"), "must be more than 0.");
  }

  /** Producers and consumers both run, unless `keys` says otherwise. */
  #phase(name: string, cause: Key, keys: Record<string, Entry | undefined>): Entry {
    const consume = mapEntry(this.#origin("subscriptionsPerTopic"), {
      groups: this.#copy("subscriptionsPerTopic"),
      consumers: this.#copy("consumerPerSubscription"),
    });
    return mapEntry(this.#origin(cause), {
      name: this.#from(cause, name),
      produce: this.#from("producerRate", true),
      consume: this.#groups > 0 ? consume : undefined,
      ...keys,
    });
  }

  #refuseFlags(keys: Key[], reason: string): void {
    const flag = keys.map((key) => this.#origin(key)).find(({ kind }) => kind === "flag");
    if (flag !== undefined) throw errorAt(flag, `changes nothing, because ${reason}.`);
  }

  #origin(key: Key): Origin {
    return originOf(this.#root, [key]);
  }

  #from(key: Key, value: string | number | boolean): Entry {
    return { origin: this.#origin(key), value: String(value) };
  }

  #copy(key: Key): Entry | undefined {
    const value = this.#spec[key];
    return value === undefined ? undefined : this.#from(key, value);
  }
}
