// Observations as indented text. Neighbours of one kind with nothing under them share a table;
// any other item gets a line that names each of its facts.

import type { Damage, Item, Observation } from "../../../engines/inspect/inspection.ts";
import { escapeText } from "../../../results/format.ts";
import { factLabel, factText } from "./fact-text.ts";

/** A table's rows wait in memory until their widths are known, so a long one is cut into several. */
const TABLE_ROWS = 500;
const LINE_WIDTH = 100;
/** A longer cell pushes the rest of its own row aside, instead of widening every row. */
const WIDEST_COLUMN = 80;
const INDENT = "  ";

/** An item made text at once, since its bytes may be a view of a large buffer. */
interface Row {
  kind: string;
  depth: number;
  names: string[];
  cells: string[];
  isNumber: boolean[];
}

export function* observationLines(
  observations: Iterable<Observation>,
  valueBytes: number,
): Generator<string> {
  const run: Row[] = [];
  for (const observation of observations) {
    if (observation.type !== "item") {
      yield* runLines(run.splice(0));
      yield observation.type === "damage"
        ? `DAMAGE: ${damageText(observation)}`
        : `${observation.isUnchecked ? "NOT CHECKED" : "Note"}: ${escapeText(observation.text)}`;
      continue;
    }
    const row = rowOf(observation, valueBytes);
    const last = run.at(-1);
    if (last !== undefined && row.depth > last.depth) {
      run.pop();
      yield* runLines(run.splice(0));
      yield* sentenceLines(last);
    } else if (last !== undefined && (run.length === TABLE_ROWS || !isAlike(row, last))) {
      yield* runLines(run.splice(0));
    }
    run.push(row);
  }
  yield* runLines(run);
}

export function damageText({ file, position, problem }: Damage): string {
  return escapeText(`${file} at byte ${position}: ${problem}`);
}

function rowOf({ kind, depth, facts }: Item, valueBytes: number): Row {
  const entries = Object.entries(facts);
  return {
    kind,
    depth,
    names: Object.keys(facts),
    cells: entries.map(([name, fact]) => factText(name, fact, valueBytes)),
    isNumber: entries.map(([, fact]) => typeof fact === "number"),
  };
}

function isAlike(left: Row, right: Row): boolean {
  const hasSameFacts = left.names.join() === right.names.join();
  return left.kind === right.kind && left.depth === right.depth && hasSameFacts;
}

function runLines(run: readonly Row[]): string[] {
  return run.length > 1 ? tableLines(run) : run.flatMap(sentenceLines);
}

function sentenceLines({ kind, depth, names, cells }: Row): string[] {
  const head = `${INDENT.repeat(depth)}${kind}`;
  const lines = [head];
  for (const [column, cell] of cells.entries()) {
    if (cell === "-") continue;
    const part = `  ${factLabel(names[column]!)}: ${cell}`;
    const line = lines.at(-1)!;
    if (line === head || line.length + part.length <= LINE_WIDTH) lines[lines.length - 1] += part;
    else lines.push(" ".repeat(head.length) + part);
  }
  return lines;
}

/** Every row starts with its kind, so that `grep` can pick rows out. */
function tableLines(rows: readonly Row[]): string[] {
  const { kind, depth, names } = rows[0]!;
  const columns = names.flatMap((name, column) => {
    const cells = rows.map((row) => row.cells[column]!);
    if (cells.every((cell) => cell === "-")) return [];
    cells.unshift(factLabel(name));
    const width = Math.min(WIDEST_COLUMN, Math.max(...cells.map((cell) => cell.length)));
    const isNumber = rows.some((row) => row.isNumber[column]);
    return [cells.map((cell) => (isNumber ? cell.padStart(width) : cell.padEnd(width)))];
  });
  return [" ".repeat(kind.length), ...rows.map(() => kind)].map((head, line) =>
    [INDENT.repeat(depth) + head, ...columns.map((cells) => cells[line])].join("  ").trimEnd(),
  );
}
