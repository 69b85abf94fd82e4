// The part of `loglab inspect` that is the same for every store of segment chains.

import {
  damageAt,
  damageOf,
  type InspectScope,
  type Note,
  note,
  type Observation,
  recoveryNotes,
} from "../../inspection.ts";
import { grouped } from "../../wording.ts";
import type { Folder } from "../store/folder.ts";
import { nameText } from "../store/partition-name.ts";
import { Catalog, type DurablePoint, hasSideFile, SET_ASIDE_SUFFIX } from "./catalog.ts";
import { baseOffsetOf, isSegmentFile, type Suffixes } from "./segment.ts";
import type { PartitionState } from "./side-file.ts";
import { StartFile } from "./start-file.ts";

export interface StoredPartition {
  folder: Folder;
  state: PartitionState;
  point: DurablePoint | null;
  /** Whether the last process to change the store closed it. */
  wasClosed: boolean;
}

/** Checks the catalog and the side files, and leaves the segments to `inspectPartition`. */
export function* inspectChains(
  store: Folder,
  scope: InspectScope,
  readState: (folder: Folder) => PartitionState,
  inspectPartition: (partition: StoredPartition) => Iterable<Observation>,
): Generator<Observation> {
  let catalog: Catalog | null = null;
  try {
    catalog = new Catalog(store);
  } catch (error) {
    yield damageOf(error);
  }
  const directories = catalog?.found ?? store.list().filter((name) => hasSideFile(store, name));
  const wasClosed = catalog?.wasClosed ?? true;
  if (!wasClosed) yield note("The store is open, or was not closed.");

  const wanted = scope.partition && nameText(scope.partition);
  for (const directory of directories.toSorted(
    new Intl.Collator("en", { numeric: true }).compare,
  )) {
    // Only the side file has the full name of a directory that was shortened.
    if (wanted !== null && directory !== wanted && !directory.includes("~")) continue;
    const folder = store.child(directory);
    let state: PartitionState;
    try {
      const recorded = readState(folder);
      state = new StartFile(folder, folder.list()).applyTo(recorded);
    } catch (error) {
      const damage = damageOf(error);
      const isPromised = catalog?.lists(directory) ?? true;
      yield isPromised
        ? damage
        : note(`${folder.path} holds no partition that this store ever synced.`);
      continue;
    }
    if (wanted !== null && wanted !== nameText(state.name)) continue;
    const point = catalog?.pointOf(directory) ?? null;
    yield* inspectPartition({ folder, state, point, wasClosed });
  }
  yield* skippedNotes(wanted, directories.length);
  for (const name of store.list().filter((each) => each.endsWith(SET_ASIDE_SUFFIX))) {
    yield note(`${store.pathOf(name)} was set aside, and is no part of the store.`);
  }
}

/** The files that belong to none of the segments in the log. */
export function* strayFindings(
  { folder, wasClosed }: StoredPartition,
  suffixes: Suffixes,
  segments: readonly { baseOffset: number }[],
): Generator<Observation> {
  const live = new Set(segments.map(({ baseOffset }) => baseOffset));
  for (const name of folder.list()) {
    if (!isSegmentFile(name, suffixes) || live.has(baseOffsetOf(name)!)) continue;
    const path = folder.pathOf(name);
    if (baseOffsetOf(name)! < segments[0]!.baseOffset) {
      yield note(`${path} lies below the start, and is no part of the log.`);
    } else if (wasClosed) {
      yield damageAt(path, 0, "the store did not write it, and does not open while it is there");
    } else {
      yield note(`${path} is no part of the log; the next open sets it aside.`);
    }
  }
  yield* recoveryNotes(folder);
}

/** Says that damage in other partitions has not been looked for. */
export function* skippedNotes(wanted: string | null, partitionCount: number): Generator<Note> {
  if (wanted === null || partitionCount < 2) return;
  yield note(`Only ${wanted} was checked, of ${grouped(partitionCount)} partitions.`);
}
