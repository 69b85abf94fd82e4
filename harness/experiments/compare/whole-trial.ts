// Figures of a whole trial. Its phases leave out making the store, filling it and closing it, and
// an extra sync or a leak counts there too.

import { readFileSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import type { ExecEngine, ExecMeters } from "../../../engines/adapters/plug-ins/exec-engine.ts";
import type { Engine } from "../../../engines/contract.ts";
import type { CountingDisk } from "../../../engines/disk/counting-disk.ts";
import type { StoreContext } from "../../trial/engine-factory.ts";
import type { Figures } from "../../trial/testbed.ts";

/** What an engine says that it has written and synced, or what its `Disk` has counted. */
export class OwnTotals {
  /** The one disk's, or those of each child program in turn. */
  readonly #meters = new Set<Pick<ExecMeters, "bytesWritten" | "syncs">>();

  follow(engine: Engine, { disk, isRehearsal }: StoreContext): void {
    if (isRehearsal) return;
    this.#meters.add((engine as Partial<ExecEngine>).meters ?? (disk as CountingDisk).counts);
  }

  /** Null for what a program does not report. */
  get figures(): Figures {
    const sum = (name: "bytesWritten" | "syncs") =>
      [...this.#meters].reduce<number | null>(
        (total, each) => (total === null || each[name] === null ? null : total + each[name]),
        0,
      );
    return { bytes_written: sum("bytesWritten"), sync_calls: sum("syncs") };
  }
}

let collectGarbage: (() => void) | undefined;

/**
 * The memory that an engine holds on to. In our own process, that is what survives a collection, since
 * the resident set is mostly garbage. NaN where the kernel does not say.
 */
export function heldBytes(engine: Engine): number {
  const pid = (engine as Partial<ExecEngine>).meters?.pid;
  if (pid !== undefined) return residentWithoutFiles(pid);
  setFlagsFromString("--expose-gc");
  collectGarbage ??= runInNewContext("gc") as () => void;
  // The second waits until the buffers that the first has found are freed.
  collectGarbage();
  collectGarbage();
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}

/** A program that is this small differs from its twin by more than it leaks. */
const SMALLEST_PROGRAM_BYTES = 4 * 2 ** 20;

function residentWithoutFiles(pid: number): number {
  try {
    const kib = /^RssAnon:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1];
    return Math.max(SMALLEST_PROGRAM_BYTES, 1024 * Number(kib));
  } catch {
    return Number.NaN;
  }
}
