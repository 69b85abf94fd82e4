// The speed that we hold our engines to. Every target is a ratio, since speeds themselves drift.

import type { Metric } from "../../results/metrics.ts";
import {
  BATCH_PEERS,
  LOG,
  MAPPED_LOG,
  OURS,
  PEERS,
  UNSAFE_BATCH_LMDB,
  UNSAFE_LMDB,
} from "./races.ts";

/** A number of one race. Of several engines, the best is taken. */
export interface Side {
  race: string;
  engines: readonly string[];
  /** Named after its operation. */
  phase: "append" | "offset-lookup" | "time-lookup" | "scan";
  /** A metric, or one of the engine's own details. */
  figure: Extract<Metric, "throughput" | "write_amplification" | "peak_memory"> | "leafFill";
}

export interface Target {
  what: string;
  above: Side;
  /** Null where the figure is a share already. */
  below: Side | null;
  /** Null where the figure is only reported. */
  bound: { atLeast: number } | { atMost: number } | null;
}

const CORES_FOR_TWO_WORKERS = 4;

function side(
  race: string,
  engines: string | readonly string[],
  phase: Side["phase"],
  figure: Side["figure"] = "throughput",
): Side {
  return { race, engines: [engines].flat(), phase, figure };
}

function versus(
  what: string,
  race: string,
  engine: string,
  rivals: string | readonly string[],
  phase: Side["phase"],
  atLeast: number | null,
): Target {
  return {
    what,
    above: side(race, engine, phase),
    below: side(race, rivals, phase),
    bound: atLeast === null ? null : { atLeast },
  };
}

export function targets(cores: number): Target[] {
  const [trees, lsmTrees] = [PEERS.slice(0, 2), PEERS.slice(2)];
  return [
    versus("Log append", "main", LOG, PEERS, "append", 3.5),
    versus("Log append", "limits", LOG, BATCH_PEERS, "append", 1.3),
    versus("Log append", "main", LOG, UNSAFE_LMDB, "append", null),
    versus("Log append", "limits", LOG, UNSAFE_BATCH_LMDB, "append", null),
    versus("Log append", "limits", LOG, "raw-file", "append", 0.35),
    versus("Log append, batches of 1", "single", LOG, PEERS, "append", 2.5),
    versus("Log append, batches of 1", "single", LOG, UNSAFE_LMDB, "append", null),
    versus("Log append, batches of 1", "single", LOG, "raw-file", "append", 0.65),
    versus("Log scan, checksums on", "main", LOG, PEERS, "scan", 8),
    versus("Log offset lookup", "main", LOG, "lmdb", "offset-lookup", 0.25),
    versus(
      "Log offset lookup, mapped and unchecked",
      "main",
      MAPPED_LOG,
      "lmdb",
      "offset-lookup",
      0.8,
    ),
    {
      what: "Log time lookup",
      above: side("lookups", LOG, "time-lookup"),
      below: side("lookups", LOG, "offset-lookup"),
      bound: { atLeast: 0.7 },
    },
    versus("hash-index append", "main", "hash-index", LOG, "append", 0.5),
    versus("btree append", "main", "btree", trees, "append", 1),
    versus("btree append", "main", "btree", UNSAFE_LMDB, "append", null),
    versus("btree scan", "main", "btree", trees, "scan", 1),
    versus("btree offset lookup", "main", "btree", trees, "offset-lookup", 0.4),
    {
      what: "btree leaf fill",
      above: side("main", "btree", "append", "leafFill"),
      below: null,
      bound: { atLeast: 0.9 },
    },
    versus("lsm append", "main", "lsm", lsmTrees, "append", 1.5),
    versus("lsm scan", "main", "lsm", lsmTrees, "scan", 1.5),
    versus("lsm offset lookup", "main", "lsm", lsmTrees, "offset-lookup", 0.7),
    {
      what: "lsm write amplification",
      above: side("main", "lsm", "append", "write_amplification"),
      below: side("main", lsmTrees, "append", "write_amplification"),
      bound: { atMost: 1.5 },
    },
    {
      what: "Log append, two workers",
      above: side("two-workers", LOG, "append"),
      below: side("one-worker", LOG, "append"),
      bound: cores >= CORES_FOR_TWO_WORKERS ? { atLeast: 1.6 } : null,
    },
    ...OURS.flatMap(growthTargets),
  ];
}

/** Time is the inverse of throughput, so there the small store stands above. */
function growthTargets(engine: string): Target[] {
  const slowing = (what: string, phase: Side["phase"]): Target => ({
    what: `${engine} ${what}, 10× the records`,
    above: side("small", engine, phase),
    below: side("large", engine, phase),
    bound: { atMost: 1.3 },
  });
  return [
    slowing("time per append", "append"),
    slowing("time per scanned record", "scan"),
    {
      what: `${engine} peak memory, 10× the records`,
      above: side("large", engine, "scan", "peak_memory"),
      below: side("small", engine, "scan", "peak_memory"),
      bound: engine === "hash-index" ? null : { atMost: 1.5 },
    },
  ];
}
