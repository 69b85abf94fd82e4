// What `loglab inspect` and `loglab explain` say to people.

import type { Fact, Item } from "../../../engines/inspect/inspection.ts";
import type { Block } from "../../../report/article.ts";
import {
  answerText,
  damageText,
  dateText,
  engineText,
  entryRow,
  type ExplainedStep,
  type Explanation,
  fileName,
  type FileRead,
  payloadText,
  placeText,
  questionText,
  quoteBytes,
  readsText,
  type RowPart,
  sizeText,
  stepCaption,
  type StepEntries,
  wasCached,
} from "../../../report/stores/explanation.ts";
import type { Listing } from "../../../report/writers/listing.ts";
import { countText, plural } from "../../../workloads/quantity-text.ts";
import type { Inspection } from "./inspect.ts";

const MOST_LISTED = 8;
const LABELS = new Map<string, string>();
const LISTED_READS = 3;
/** With its indent, a row of entries fits a terminal of 80 columns. */
const ROW_WIDTH = 77;
/** The chosen entry is in square brackets, and rejected ones in round. */
const BRACKETS = { chosen: "[]", passed: "()", neighbour: "  " };

/** Keys and values are cut at `valueBytes`. */
export function* inspectionListing(inspection: Inspection, valueBytes: number): Listing {
  yield* [`${inspection.dir} (${engineText(inspection.engine)})`, ""];
  for (const each of inspection.observations) {
    if (each.type === "damage") yield `DAMAGE: ${damageText(each)}`;
    else if (each.type === "note")
      yield `${each.isUnchecked ? "NOT CHECKED" : "Note"}: ${each.text}`;
    else {
      // Made text at once, since an item's bytes may be a view of a large buffer.
      const cells = Object.entries(each.facts).map(([name, fact]) => ({
        label: factLabel(name),
        text: factText(name, fact, valueBytes),
        isNumber: typeof fact === "number",
      }));
      yield { kind: each.kind, depth: each.depth, cells };
    }
  }
  const { damageCount, firstDamage, uncheckedCount } = inspection.findings();
  yield "";
  if (firstDamage !== null) {
    yield `Damage in ${plural(damageCount, "place")}, first in ${damageText(firstDamage)}`;
  } else if (uncheckedCount === 0) yield "No damage found.";
  else yield `The check is incomplete: ${plural(uncheckedCount, "place")} could not be checked.`;
}

/** `maxTimestamp` is "max timestamp", `batchCount` "batches" and `fillShare` "fill". */
function factLabel(name: string): string {
  if (!LABELS.has(name)) LABELS.set(name, labelOf(name));
  return LABELS.get(name)!;
}

function labelOf(name: string): string {
  const bare = name
    .replace(/(?<=[sS]ize)Bytes$|(?<=.)Share$/, "")
    .replace(/(?<![aeiou])yCount$/, "ies")
    .replace(/(?<=ch|x)Count$/, "es")
    .replace(/(?<=.)Count$/, "s");
  return bare.replace(/(?<=[a-z\d])(?=[A-Z])/g, " ").toLowerCase();
}

/** A fact's name says how to show it: `sizeBytes`, `fillShare`, `maxTimestamp`. */
function factText(name: string, fact: Item["facts"][string], valueBytes: number): string | null {
  if (fact === null || typeof fact === "string") return fact;
  if (typeof fact === "number") return numberText(name, fact);
  if (typeof fact === "bigint") return String(fact);
  if (typeof fact === "boolean") return fact ? "yes" : "no";
  if (fact instanceof Uint8Array) return quoteBytes(fact, valueBytes);
  return fact.length === 0 ? null : listText(fact, valueBytes);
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
  const shown = list.slice(0, Math.max(MOST_LISTED, valueBytes / MOST_LISTED)).map((member) =>
    Object.entries(member)
      .map(
        ([name, fact]) =>
          factText(name, typeof fact === "string" ? Buffer.from(fact) : fact, valueBytes) ?? "-",
      )
      .join("="),
  );
  const rest = shown.length < list.length ? ` … (${countText(list.length)} in all)` : "";
  return shown.join(" ") + rest;
}

export function explanationBlocks(explanation: Explanation): Block[] {
  const { engine, dir, notes, opening, steps, reads, answer, damage } = explanation;
  const toOpen = `${plural(opening.readCount, "read")}, ${sizeText(opening.readBytes)}`;
  return [
    {
      kind: "heading",
      text: `Looking up ${questionText(explanation)} in ${dir} (${engineText(engine)})`,
    },
    { kind: "list", style: "understood", items: [`${placeText(explanation)}.`, ...notes] },
    ...steps.flatMap(stepBlocks),
    { kind: "heading", text: `${damage === null ? "Answer: " : ""}${answerText(explanation)}` },
    {
      kind: "list",
      style: "understood",
      items: [
        ...(answer === null ? [] : [payloadText(answer)]),
        `Cost: ${readsText(reads)}; opening took ${toOpen}`,
      ],
    },
  ];
}

function stepBlocks(step: ExplainedStep, place: number): Block[] {
  const { title, outcome, entries, reads } = step;
  const caption = stepCaption(step);
  const items = [
    outcome,
    ...(reads.length > LISTED_READS ? [readsText(reads)] : reads.map(readText)),
    ...(wasCached(step) ? ["Already in the engine's cache"] : []),
  ];
  return [
    { kind: "heading", text: `${place + 1}. ${title}${caption && ` (${caption})`}` },
    ...(entries?.shown.length ? [entriesTable(entries)] : []),
    { kind: "list", style: "understood", items },
  ];
}

function readText({ file, position, sizeBytes }: FileRead): string {
  return `Read ${sizeText(sizeBytes)} at byte ${countText(position)} of ${fileName(file)}`;
}

/** Each entry's label stands over its detail. */
function entriesTable(entries: StepEntries): Block {
  const widthOf = (part: RowPart) => 2 + Math.max(...entryTexts(part).map(({ length }) => length));
  const columns = entryRow(entries, ROW_WIDTH, widthOf).map(entryTexts);
  const hasDetails = entries.shown.some((entry) => entry.detail !== undefined);
  const rows = (hasDetails ? [0, 1] : [0]).map((line) => ({
    head: "",
    cells: columns.map((texts) => ({ text: texts[line]! })),
  }));
  return { kind: "table", corner: "", columns: columns.map(() => ""), groups: [{ rows }] };
}

function entryTexts(part: RowPart): string[] {
  if (part === "gap") return ["…", ""];
  const [open, close] = BRACKETS[part.role];
  return [part.label, part.detail].map((text) => (text ? `${open}${text}${close}` : ""));
}
