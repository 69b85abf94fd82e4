import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { CountingDisk } from "../../../engines/disk/counting-disk.ts";
import type { Disk } from "../../../engines/disk/disk.ts";
import { MemoryDisk } from "../../../engines/disk/memory-disk.ts";
import { InputError } from "../../../workloads/input-error.ts";
import type { Design } from "./design.ts";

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
