// What `--set` means in a replay.

import { z } from "zod";
import { errorAt, findEntry, type Entry, mapEntry, type Origin } from "../format/entry.ts";
import { validate } from "../format/expand.ts";
import { count, field, positive } from "../format/fields.ts";
import { applyOverrides, type Override, parseOverride } from "../format/overrides.ts";
import { workloadSchema } from "../format/schema.ts";
import { LIMITS } from "../limits.ts";
import { parseCount, parseDecimal } from "../quantities.ts";
import { countText } from "../quantity-text.ts";
import { findName } from "../suggest.ts";

const speed = field((text) => {
  const factor = text.replace(/\s*[x×]$/i, "");
  const value = /[kmg]$/i.test(factor) ? parseCount(factor) : parseDecimal(factor);
  return positive(value, LIMITS.count, countText);
});

const ownSchema = z.object({ records: count(), speed }).partial();

/** So that a misspelt `speed` gets its suggestion. */
export const replaySchema = workloadSchema.extend(ownSchema.shape);

export interface ReplaySettings {
  records: number | null;
  /** How many times faster than recorded the paced phase runs, and the flag that says so. */
  speed: { factor: number; origin: Origin } | null;
  /** The keys that a replay shares with other workloads. */
  overrides: Override[];
}

export function readReplaySettings(set: readonly string[]): ReplaySettings {
  const overrides = set.map(parseOverride);
  const isOwn = ({ path: [key = ""] }: Override) => findName(key, Object.keys(ownSchema.shape));
  const root = mapEntry({ kind: "flag", place: "--set" }, {});
  applyOverrides(ownSchema, root, overrides.filter(isOwn));
  const { records = null, speed: factor } = validate(ownSchema, root);
  return {
    records,
    speed: factor === undefined ? null : { factor, origin: findEntry(root, ["speed"])!.origin },
    overrides: overrides.filter((override) => !isOwn(override)),
  };
}

const BATCH_KEYS = ["batch", "linger", "producers"];
const DATA_KEYS = ["topics", "partitions", "spread", "valueBytes", "keys", "timestamps"];

/** Refuses what would have no effect, because the traffic decides it. */
export function checkReplayKeys(root: Entry): void {
  const phases = findEntry(root, ["phases"])?.value;
  const decided = [
    ...[...DATA_KEYS, ...BATCH_KEYS].map((key) => findEntry(root, [key])),
    ...["file", "poolSize"].map((key) => findEntry(root, ["payload", key])),
    ...(Array.isArray(phases) ? phases : []).flatMap((phase) =>
      BATCH_KEYS.map((key) => findEntry(phase, ["produce", key])),
    ),
  ].find((entry) => entry !== undefined);
  if (decided !== undefined) {
    throw errorAt(decided.origin, "in a replay, the recorded traffic decides this. Leave it out.");
  }
  const rate = findEntry(root, ["rate"]);
  if (rate !== undefined) {
    throw errorAt(rate.origin, "a replay keeps its recorded pace. Change it with --set speed=N.");
  }
  const workers = findEntry(root, ["workers"]);
  if (workers !== undefined && workers.value !== "1") {
    throw errorAt(
      workers.origin,
      "a replay runs on one thread, in its recorded order. Leave it out.",
    );
  }
}
