// Tries someone else's engine before any trial: whether it opens, and whether it does its I/O through `Disk`.

import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { CountingDisk } from "../../engines/disk/counting-disk.ts";
import type { Disk } from "../../engines/disk/disk.ts";
import { MemoryDisk } from "../../engines/disk/memory-disk.ts";
import type { OptionValue } from "../../engines/options.ts";
import { InputError } from "../../workloads/input-error.ts";
import { type Design, findDesign } from "./designs.ts";
import type { EngineChoice } from "./engine-choice.ts";
import { withStoresFolder } from "./stores-folder.ts";
import { supervise } from "./supervise.ts";
import type { Failure } from "./trial-task.ts";

const PROBE_PROGRAM = fileURLToPath(new URL("./probe-process.js", import.meta.url));

export interface ProbeTask {
  design: string;
  options: Record<string, OptionValue>;
  dir: string;
}

export type ProbeOutcome =
  | {
      status: "ok";
      usesDisk: boolean;
      startsCold: boolean;
      maxInFlight: number;
      takesBatches: boolean;
    }
  | { status: "refused"; reason: string }
  | Failure;

export interface Probed {
  usesDisk: boolean;
  /** A program that needs a new process for each store, so that no rehearsal can warm it. */
  startsCold?: boolean;
  /** Of a plug-in. */
  maxInFlight?: number;
  /** Of a plug-in: whether it has `appendEncoded` and `fetch`. */
  takesBatches?: boolean;
  /** Why it did not open. Its trials will fail alike, while the other engines' go on. */
  failure: string | null;
}

/** Throws an `InputError` for an engine that is missing, will not load or refuses its options. */
export async function probeEngine(
  { id, design }: EngineChoice,
  options: ProbeTask["options"],
  timeoutMs: number,
): Promise<Probed> {
  const kind = findDesign(design)?.kind;
  if (kind === undefined || kind === "built-in") return { usesDisk: true, failure: null };
  if (kind === "server") return { usesDisk: false, failure: null };
  const supervision = { timeoutMs, signal: new AbortController().signal, onActivity() {} };
  const outcome = await withStoresFolder(tmpdir(), (dir) =>
    supervise<ProbeOutcome>(PROBE_PROGRAM, { design, options, dir }, supervision),
  );
  if (outcome.status === "refused") throw new InputError(`--engine ${id}: ${outcome.reason}`);
  if (outcome.status === "failed") return { usesDisk: false, failure: outcome.reason };
  const { usesDisk, startsCold, maxInFlight, takesBatches } = outcome;
  return { usesDisk, startsCold, maxInFlight, takesBatches, failure: null };
}

/**
 * Whether all of a design's I/O goes through `options.disk`. A module is tried: given a disk in
 * memory, it must write to that and leave the real folder of the same name empty. Throws an
 * `InputError` if what the module returns lacks a part of the contract.
 */
export async function usesDisk(design: Design, options: Record<string, unknown>): Promise<boolean> {
  if (design.kind !== "module") return design.kind === "built-in";
  const dir = mkdtempSync(join(tmpdir(), "loglab-probe-"));
  try {
    const memory = new MemoryDisk(() => 0);
    makeDirectories(memory, dir);
    const disk = new CountingDisk(memory);
    const engine = await design.open({ ...options, dir, disk });
    try {
      const partition = await engine.partition("probe", 0);
      await partition.append([{ timestamp: 0, value: new Uint8Array(100) }]);
      await engine.sync();
    } finally {
      await engine.close();
    }
    const realEntries = readdirSync(dir, { recursive: true, withFileTypes: true });
    return disk.counts.bytesWritten > 0 && !realEntries.some((entry) => entry.isFile());
  } catch (error) {
    if (error instanceof InputError) throw error;
    // It mixed the two disks up, or is broken; a trial will say which.
    return false;
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

function makeDirectories(disk: Disk, path: string): void {
  if (disk.stat(path) !== null) return;
  makeDirectories(disk, dirname(path));
  disk.makeDirectory(path);
}
