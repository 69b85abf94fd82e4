// Inspects a log that lies in either tree, in two passes. The first checks everything and learns the
// partitions, whose newest entries may be anywhere. The second lists what was asked for.

import { isDamage } from "../../damage.ts";
import type { EngineError } from "../../errors.ts";
import {
  damageAt,
  damageOf,
  type InspectScope,
  type Item,
  type Note,
  note,
  type Observation,
} from "../../inspection.ts";
import type { OptionValue } from "../../options.ts";
import { readVarint } from "../records/integers.ts";
import { Census } from "./census.ts";
import { Listing } from "./listing.ts";
import { RECORDS } from "./log-keys.ts";
import { type Change, PUT } from "./write-batch.ts";

const GRANULARITY_SAMPLE_ENTRIES = 10_000;

/** A page, block or frame whose checksum is right. Its changes must be taken before the next unit. */
interface Unit {
  type: "unit";
  file: string;
  position: number;
  changes: Iterable<Change>;
}

export type Finding = Unit | Note | EngineError;

/** Some of a store's files: a tree's own, or those of its write-ahead log. */
export interface StorePart {
  check(): Iterable<Finding>;
  /** Comes after `check`, and passes over the damage that it found. */
  list(listing: Listing): Iterable<Item>;
}

/** Stands for the pages or tables of a tree whose checkpoint or manifest is damaged. */
export function lostPart(damage: EngineError, what: string): StorePart {
  const text = `Without ${damage.file} the ${what} cannot be found, so they are not checked`;
  return { check: () => [damage, note(text)], list: () => [] };
}

export function* inspectLog(
  parts: readonly StorePart[],
  scope: InspectScope,
): Generator<Observation> {
  const census = new Census();
  for (const finding of findingsOf(parts)) {
    if (isDamage(finding)) {
      yield damageOf(finding);
    } else if (finding.type === "note") {
      yield finding;
    } else if (!census.count(finding.changes)) {
      yield damageAt(finding.file, finding.position, "an entry is not one that a log writes");
    }
  }
  const listing = new Listing(census, scope);
  yield* listing.partitions();
  for (const part of parts) yield* part.list(listing);
}

/** No file records it, and a store opens with either. But lookups take other steps, so this samples. */
export function granularityOf(parts: readonly StorePart[]): Record<string, OptionValue> {
  let sampled = 0;
  for (const finding of findingsOf(parts)) {
    if (isDamage(finding) || finding.type === "note") continue;
    for (const { kind, key, keyStart, value, valueStart } of finding.changes) {
      if (kind !== PUT || key[keyStart] !== RECORDS) continue;
      if (readVarint(value, valueStart) > 1) return { granularity: "batch" };
      if (++sampled === GRANULARITY_SAMPLE_ENTRIES) return { granularity: "record" };
    }
  }
  return { granularity: "record" };
}

function* findingsOf(parts: readonly StorePart[]): Generator<Finding> {
  for (const part of parts) yield* part.check();
}
