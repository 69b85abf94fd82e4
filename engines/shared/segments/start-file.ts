// Where a partition starts after a deletion is the name of an empty file,
//
//   loglab.start.<the first segment's base offset>.<start offset>
//
// so that moving the start takes one rename and one sync, however many segments there are, and needs
// no free space. The side file catches up at the next checkpoint.

import type { Folder } from "../store/folder.ts";
import { emptySummary, type PartitionState } from "./side-file.ts";

const START_NAME = /^loglab\.start\.(\d{1,16})\.(\d{1,16})$/;

export function isStartFile(name: string): boolean {
  return START_NAME.test(name);
}

export class StartFile {
  readonly #folder: Folder;
  #name: string | undefined;

  constructor(folder: Folder, names: readonly string[]) {
    this.#folder = folder;
    this.#name = names.find(isStartFile);
  }

  /** A side file's state, less what has been deleted since it was written. */
  applyTo(state: PartitionState): PartitionState {
    const [, baseOffset = 0, startOffset = 0] =
      START_NAME.exec(this.#name ?? "")?.map(Number) ?? [];
    const { name, summaries } = state;
    const first = summaries.findIndex((summary) => summary.baseOffset === baseOffset);
    let kept = summaries.slice(Math.max(0, first));
    if (first === -1 && baseOffset > summaries[0]!.baseOffset) {
      kept = [emptySummary(baseOffset, summaries[0]!.extras.length)];
    }
    return { name, startOffset: Math.max(state.startOffset, startOffset), summaries: kept };
  }

  /** The folder must be synced afterwards. */
  move(baseOffset: number, startOffset: number): void {
    const name = `loglab.start.${baseOffset}.${startOffset}`;
    if (this.#name === undefined) this.#folder.file(name, "create").close();
    else if (this.#name !== name) this.#folder.rename(this.#name, name);
    this.#name = name;
  }
}
