// Facts for people. A fact's name says how to show it: `sizeBytes`, `fillShare`, `maxTimestamp`.

import type { Fact, Item } from "../../../engines/inspect/inspection.ts";
import { bytesText, countText } from "../../../workloads/quantity-text.ts";
import { escapeText } from "../../../results/format.ts";
import { quoteBytes } from "./escape.ts";
import { dateText } from "./instant.ts";

/** Below this a size is exact, since it may have to be added to a position. */
const EXACT_BYTES = 2 ** 20;
const MOST_LISTED = 8;
const LABELS = new Map<string, string>();

/** `maxTimestamp` is "max timestamp", `batchCount` "batches" and `fillShare` "fill". */
export function factLabel(name: string): string {
  if (!LABELS.has(name)) LABELS.set(name, labelOf(name));
  return LABELS.get(name)!;
}

function labelOf(name: string): string {
  const bare = name
    .replace(/(?<=[sS]ize)Bytes$|(?<=.)Share$/, "")
    .replace(/(?<![aeiou])yCount$/, "ies")
    .replace(/(?<=ch|x)Count$/, "es")
    .replace(/(?<=.)Count$/, "s");
  return escapeText(bare.replace(/(?<=[a-z\d])(?=[A-Z])/g, " ").toLowerCase());
}

export function factText(name: string, fact: Item["facts"][string], valueBytes: number): string {
  if (fact === null) return "-";
  if (typeof fact === "number") return numberText(name, fact);
  if (typeof fact === "bigint") return String(fact);
  if (typeof fact === "boolean") return fact ? "yes" : "no";
  if (typeof fact === "string") return escapeText(fact);
  if (fact instanceof Uint8Array) return quoteBytes(fact, valueBytes);
  return listText(fact, valueBytes);
}

export function sizeText(bytes: number): string {
  return bytes < EXACT_BYTES ? `${countText(bytes)} B` : bytesText(bytes);
}

/** Offsets and positions have no commas, so that they can be pasted into a command. */
function numberText(name: string, value: number): string {
  if (/(^b|B)ytes/.test(name)) return sizeText(value);
  if (name.endsWith("Share")) return `${(value * 100).toFixed(1)}%`;
  if (/timestamp$/i.test(name)) return dateText(value) ?? String(value);
  return name.endsWith("Count") || !Number.isInteger(value) ? countText(value) : String(value);
}

/** Such as a record's headers, whose names may be as long as their values. */
function listText(list: readonly Record<string, Fact>[], valueBytes: number): string {
  if (list.length === 0) return "-";
  const shown = list.slice(0, Math.max(MOST_LISTED, valueBytes / MOST_LISTED)).map((member) =>
    Object.entries(member)
      .map(([name, fact]) =>
        factText(name, typeof fact === "string" ? Buffer.from(fact) : fact, valueBytes),
      )
      .join("="),
  );
  const rest = shown.length < list.length ? ` … (${countText(list.length)} in all)` : "";
  return shown.join(" ") + rest;
}
