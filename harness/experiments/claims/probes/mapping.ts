// Warm lookups in the log, with its files reached in several ways. The ways differ by less than a shared
// machine drifts, so they take turns in one process, each on a copy of the same store.

import { cpSync } from "node:fs";
import { join } from "node:path";
import type { Partition } from "../../../../engines/contract.ts";
import { nativeCalls } from "../../../../engines/disk/native.ts";
import { NO_MAPPING } from "../../../../engines/disk/real-disk.ts";
import { openEngine } from "../../../../engines/open-engine.ts";
import { Random } from "../../../../workloads/random.ts";
import { warmFiles } from "../../../trial/kernel.ts";
import { barePhase, type SlotOutcome } from "../../schedule.ts";
import type { CustomTrial } from "../benchmark.ts";
import { CHUNK_BYTES, randomChunk } from "./probe.ts";

/** The log's options for each way. */
export const ACCESS = {
  "index read for each lookup": { indexAccess: "read" },
  "index mapped": { indexAccess: "mmap" },
  "index in the engine's cache": { indexAccess: "cache" },
  "index and records mapped": { indexAccess: "mmap", mmap: true },
};

export type Access = keyof typeof ACCESS;

export interface MappingTask {
  probe: "mapping";
  records: number;
  /** Of each way. */
  durationMs: number;
}

const DESIGN = "segmented-log";
/** A batch is about one interval, so that the index is as large as it gets. */
const [BATCH_RECORDS, VALUE_BYTES] = [20, 200];
const TURNS = 25;
/** Enough to warm the compiler, and to touch most pages of a mapping. */
const UNTIMED_TURNS = 10;
const ONE_RECORD = { maxRecords: 1 };

export async function probeMapping(
  { records, durationMs }: MappingTask,
  { dir, seed }: CustomTrial,
  announce: (activity: string) => void,
): Promise<SlotOutcome> {
  if (nativeCalls() === null) return { status: "unsupported", reason: NO_MAPPING };
  const chunk = randomChunk(seed);
  const valueAt = (offset: number) =>
    chunk.subarray(offset % (CHUNK_BYTES - VALUE_BYTES)).subarray(0, VALUE_BYTES);
  const original = await openEngine(DESIGN, { dir: join(dir, "original") });
  const filled = await original.partition("probe", 0);
  while (filled.endOffset < records) {
    const timestamp = filled.endOffset;
    await filled.append(
      Array.from({ length: BATCH_RECORDS }, (_, at) => ({
        timestamp,
        value: valueAt(timestamp + at),
      })),
    );
  }
  await original.close();

  const ways = [];
  for (const [name, options] of Object.entries(ACCESS)) {
    announce(name);
    cpSync(join(dir, "original"), join(dir, name), { recursive: true });
    warmFiles(join(dir, name), () => {});
    const engine = await openEngine(DESIGN, { ...options, dir: join(dir, name) });
    ways.push({
      name,
      engine,
      partition: await engine.partition("probe", 0),
      lookups: 0,
      elapsedMs: 0,
    });
  }
  const random = new Random(seed);
  const lookUp = async (partition: Partition) => {
    const offset = random.below(records);
    const [record] = await partition.read(offset, ONE_RECORD);
    if (
      record?.offset !== offset ||
      record.value?.[0] !== chunk[offset % (CHUNK_BYTES - VALUE_BYTES)]
    ) {
      throw new Error(`the record at offset ${offset} is not the one appended`);
    }
  };
  for (let turn = -UNTIMED_TURNS; turn < TURNS; turn++) {
    for (const way of ways) {
      if (turn === 0) Object.assign(way, { lookups: 0, elapsedMs: 0 });
      const startMs = performance.now();
      for (; performance.now() - startMs < durationMs / TURNS; way.lookups++)
        await lookUp(way.partition);
      way.elapsedMs += performance.now() - startMs;
    }
  }
  for (const { engine } of ways) await engine.close();
  const phases = ways.map(({ name, lookups, elapsedMs }) => {
    const value = (1000 * lookups) / elapsedMs;
    const rate = {
      operation: "offset-lookup",
      metric: "throughput",
      value,
      source: "measured",
    } as const;
    return { ...barePhase(name), elapsedMs, measurements: [rate] };
  });
  return { status: "ok", phases };
}
