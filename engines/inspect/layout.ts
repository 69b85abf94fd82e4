// An open store as something to draw: shelves of parts, such as segments or tables, each with strips
// of cells, such as batches or pages. A design lists all that it has, and `Surveyor` cuts that down
// to what a picture can hold.
//
//   shelf   topic0-0
//   parts   ┌ 0 ──────────┐ ┌ 270 ────────┐ ┌ 540 ────────┐
//   strips  │ ▮▮▮▮▮▮▮▮▮▮▮ │ │ ▮▮▮▮▮▮▮▮▮▮▮ │ │ ▮▮▮▮        │   batches
//           │    ╵   ╵    │ │    ╵   ╵    │ │    ╵        │   index entries
//
// Nothing here goes through the engine's disk or caches, so that looking changes no count.

import type { Engine } from "../contract.ts";
import type { MemoryDisk } from "../disk/memory-disk.ts";
import type { OptionValue } from "../options.ts";
import type { TracedStep } from "./trace.ts";

export interface OpenStore {
  engine: Engine;
  dir: string;
  /** With their defaults. */
  options: Readonly<Record<string, OptionValue>>;
  files: MemoryDisk;
}

/** How one design lays out its store. */
export interface Layout {
  shelves(store: OpenStore): WholeShelf[];
  /** For each step of a lookup in the first partition, where it looked. */
  placesOf(steps: readonly TracedStep[], store: OpenStore): Place[][];
  /** Null if the unit has gone. */
  bytesOf(unit: Unit, store: OpenStore): Uint8Array | null;
}

/** Bytes of a file. What lives in memory alone has a made-up name. */
export interface Place {
  file: string;
  position: number;
  /** 0 stands for the file as a whole, and for none of its cells. */
  sizeBytes: number;
}

/** A place whose bytes fields.ts can name. */
export interface Unit extends Place {
  kind: "batch" | "block" | "frame" | "page" | "table-block" | "offset-entry" | "time-entry";
}

/** In the order in which they win where several cells become one. */
export const TONES = ["unsynced", "cached", "stored", "index", "expired", "free"] as const;
export type Tone = (typeof TONES)[number];

export interface Cell {
  name: string;
  tone: Tone;
  place: Place | Unit;
  /** Its share of a strip's length follows this. */
  weight: number;
  /** How full it is, from 0 to 1. */
  fill?: number;
  /** In a strip of marks: where it points, from 0 to 1. */
  at?: number;
  /** The first step of a lookup that looked here, from 0. */
  step?: number;
  isChanged?: boolean;
  isDamaged?: boolean;
}

export interface Strip {
  /** `branches` stand above the next strip, and each spans its own weight of that. */
  shape: "run" | "marks" | "grid" | "branches";
  label?: string;
  /** How much of its part's width it takes, from 0 to 1. */
  share?: number;
  cells: Cell[];
}

export interface Part {
  /** Its file. */
  id: string;
  label: string;
  strips: Strip[];
  step?: number;
  /** `folded` stands for several that are left out. */
  state?: "active" | "deleted" | "folded";
}

export interface Shelf {
  title: string;
  note: string;
  isInMemory?: boolean;
  /** How many parts share a row. */
  columns: number;
  parts: Part[];
}

export interface WholeShelf extends Omit<Shelf, "parts" | "columns"> {
  /** The strips are made only for the parts that are shown. */
  parts: (Omit<Part, "strips"> & { strips(): Strip[] })[];
  /** How many rows of parts it may take. 1 by default. */
  rows?: number;
  /** Its parts take half the usual width, however few they are. */
  isNarrow?: boolean;
}

export interface Room {
  partsInRow: number;
  /** Across the whole picture. */
  cellsInRow: number;
}

export interface Marks {
  steps: readonly Place[][];
  damage: readonly Place[];
}

const MOST_GRID_CELLS = 256;

/** Lays out one store again and again, and marks what has changed since the last time. */
export class Surveyor {
  #shown: Shelf[] = [];
  #ids: Set<string> | null = null;
  /** By part, for those that were shown. */
  #signatures = new Map<string, Set<string>>();

  survey(whole: readonly WholeShelf[], room: Room, marks: Marks): Shelf[] {
    const ids = new Set(whole.flatMap(({ parts }) => parts.map(({ id }) => id)));
    const signatures = new Map<string, Set<string>>();
    const shelves = whole.map(({ rows = 1, isNarrow, parts, ...shelf }): Shelf => {
      const before = this.#shown.find(({ title }) => title === shelf.title)?.parts ?? [];
      const all = shelf.isInMemory ? parts : withStandIn(parts, before, ids);
      const columns = isNarrow ? 2 * room.partsInRow : Math.min(room.partsInRow, all.length);
      const shown = fold(all, rows * columns, marks);
      const mostCells = Math.floor(room.cellsInRow / columns);
      const fitted = shown.map((part): Part => {
        const strips = part.strips();
        signatures.set(part.id, this.#markChanges(part.id, strips));
        return {
          ...part,
          ...stepAt(marks, ({ file, sizeBytes }) => file === part.id && sizeBytes === 0),
          strips: strips.map((strip) => fitStrip(strip, mostCells, marks)),
        };
      });
      return { ...shelf, columns, parts: fitted };
    });
    [this.#shown, this.#ids, this.#signatures] = [shelves, ids, signatures];
    return shelves;
  }

  /** A part that was there but not shown has no known changes. */
  #markChanges(id: string, strips: readonly Strip[]): Set<string> {
    const isNew = this.#ids?.has(id) === false;
    const before = this.#signatures.get(id) ?? (isNew ? new Set() : null);
    const now = new Set<string>();
    for (const cell of strips.flatMap(({ cells }) => cells)) {
      const signature = `${cell.place.file} ${cell.place.position} ${cell.fill}`;
      now.add(signature);
      if (cell.tone !== "free" && before?.has(signature) === false) cell.isChanged = true;
    }
    return now;
  }
}

type WholePart = WholeShelf["parts"][number];

/** Files that were shown and are gone leave one mark, at the end where they stood. */
function withStandIn(parts: WholePart[], before: readonly Part[], ids: Set<string>): WholePart[] {
  const files = before.filter(({ state }) => state !== "deleted" && state !== "folded");
  const place = files.findIndex(({ id }) => !ids.has(id));
  if (place < 0) return parts;
  const { id } = files[place]!;
  const standIn: WholePart = { id, label: "deleted", state: "deleted", strips: () => [] };
  return place === 0 ? [standIn, ...parts] : [...parts, standIn];
}

/** Keeps what a lookup or damage has marked, then the newest parts and the first. */
function fold(parts: readonly WholePart[], most: number, marks: Marks): WholePart[] {
  if (parts.length <= most) return [...parts];
  const marked = new Set([...marks.steps.flat(), ...marks.damage].map(({ file }) => file));
  const wanted = [...parts.filter(({ id }) => marked.has(id)), parts.at(-1)!, parts[0]!];
  const kept = new Set<WholePart>();
  let best: WholePart[] = [];
  for (const part of [...wanted, ...parts.toReversed()]) {
    const folded = foldAllBut(parts, kept.add(part));
    if (folded.length > most && best.length > 0) break;
    best = folded;
  }
  return best;
}

function foldAllBut(parts: readonly WholePart[], kept: ReadonlySet<WholePart>): WholePart[] {
  let run = 0;
  return parts.flatMap((part, place): WholePart[] => {
    if (kept.has(part)) return [part];
    run++;
    if (place + 1 < parts.length && !kept.has(parts[place + 1]!)) return [];
    const label = `${run} more`;
    const isAlone = run === 1;
    run = 0;
    return [isAlone ? part : { id: `before ${place}`, label, state: "folded", strips: () => [] }];
  });
}

function fitStrip(strip: Strip, mostInRun: number, marks: Marks): Strip {
  const most = strip.shape === "grid" ? MOST_GRID_CELLS : mostInRun * (strip.share ?? 1);
  const size = Math.ceil(strip.cells.length / Math.max(1, Math.floor(most)));
  const marked = strip.cells.map((cell): Cell => {
    const isHere = (place: Place) => overlap(place, cell.place);
    return { ...cell, ...stepAt(marks, isHere), isDamaged: marks.damage.some(isHere) };
  });
  const cells: Cell[] = [];
  for (let first = 0; first < marked.length; first += size) {
    cells.push(joined(marked.slice(first, first + size)));
  }
  return { ...strip, cells };
}

/** Several cells as one, which leads to the most notable of them. */
function joined(cells: readonly Cell[]): Cell {
  if (cells.length === 1) return cells[0]!;
  const lead = cells.find(({ step, isDamaged }) => step !== undefined || isDamaged) ?? cells[0]!;
  const sum = (of: (cell: Cell) => number) => cells.reduce((total, cell) => total + of(cell), 0);
  return {
    ...lead,
    name: `${lead.name}, and ${cells.length - 1} more`,
    tone: TONES.find((tone) => cells.some((cell) => cell.tone === tone))!,
    weight: sum(({ weight }) => weight),
    fill: sum(({ fill = 1 }) => fill) / cells.length,
    isChanged: cells.some(({ isChanged }) => isChanged),
  };
}

function stepAt({ steps }: Marks, isHere: (place: Place) => boolean): { step?: number } {
  const step = steps.findIndex((places) => places.some(isHere));
  return step < 0 ? {} : { step };
}

function overlap(one: Place, other: Place): boolean {
  if (one.sizeBytes === 0 || one.file !== other.file) return false;
  const start = Math.max(one.position, other.position);
  return start < Math.min(one.position + one.sizeBytes, other.position + other.sizeBytes);
}

export function wholeFile(file: string): Place {
  return { file, position: 0, sizeBytes: 0 };
}

export function bytesInFile({ file, position, sizeBytes }: Place, { files }: OpenStore) {
  if (files.stat(file) === null) return null;
  const bytes = files.peek(file).bytes.subarray(position, position + sizeBytes);
  return bytes.length === sizeBytes ? bytes : null;
}

/** A cell for each unit of an append-only file. `measure` reads the header at a position. */
export function cellsOfFile(
  { files }: OpenStore,
  { file, kind, headerBytes }: Pick<Unit, "file" | "kind"> & { headerBytes: number },
  measure: (bytes: Uint8Array, at: number) => { name: string; sizeBytes: number; tone?: Tone },
): Cell[] {
  const { bytes, syncedBytes } = files.peek(file);
  const cells: Cell[] = [];
  for (let position = 0; position + headerBytes <= bytes.length; ) {
    const { name, sizeBytes, tone } = measure(bytes, position);
    if (sizeBytes < headerBytes) break;
    const place = { file, kind, position, sizeBytes };
    position += sizeBytes;
    cells.push({ name, place, weight: sizeBytes, tone: tone ?? toneUpTo(position, syncedBytes) });
  }
  return cells;
}

export function toneUpTo(endPosition: number, syncedBytes: number): Tone {
  return endPosition <= syncedBytes ? "stored" : "unsynced";
}
