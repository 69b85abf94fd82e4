// How often a replay repeats its traffic, and how fast it plays it.

import type { Traffic } from "../workload.ts";

/** A trial of a few seconds. Longer traffic is cut at the first of these, and shorter is repeated. */
export const USUAL_SIZE = { records: 250_000, batches: 50_000, bytes: 128 * 2 ** 20 };

/** The usual size is paced over this long, so that the mean rate is one that every design sustains. */
const USUAL_PACED_MS = 5000;
const SHORTEST_PACED_MS = 3000;
/** Enough latencies for a 99th percentile. */
const FEWEST_PACED_BATCHES = 2000;

export interface Pacing {
  records: number;
  /** Records a second, on average. */
  rate: number;
}

/** The whole passes that make up a share of the usual size; at least one. */
export function passesIn(traffic: Traffic, share: number): number {
  return Math.max(1, Math.floor(share / sizeOf(traffic)));
}

/** Records a second, as recorded. Infinity for traffic without timing. */
export function recordedRate({ records, passMs }: Traffic): number {
  return (records * 1000) / passMs;
}

/** The length of the paced phase when nothing else sets it. */
export function usualPacedMs(traffic: Traffic): number {
  const size = pacedPasses(traffic) * sizeOf(traffic);
  return Math.max(SHORTEST_PACED_MS, Math.round(size * USUAL_PACED_MS));
}

/**
 * Without a `speed`, time is compressed just enough to fit, and never stretched. Without a
 * `durationMs`, the phase plays whole passes.
 */
export function choosePacing(
  traffic: Traffic,
  speed: number | null,
  durationMs: number | null,
): Pacing {
  const lengthMs = durationMs ?? usualPacedMs(traffic);
  const wantedPasses = pacedPasses(traffic);
  const fittingRate = (wantedPasses * traffic.records * 1000) / lengthMs;
  const rate =
    traffic.passMs === 0
      ? fittingRate
      : recordedRate(traffic) * (speed ?? Math.max(1, fittingRate / recordedRate(traffic)));
  const fittingRecords = Math.max(1, Math.round((rate * lengthMs) / 1000));
  if (durationMs !== null) return { records: fittingRecords, rate };
  const passes = Math.min(wantedPasses, Math.floor(fittingRecords / traffic.records));
  return { records: Math.max(1, passes) * traffic.records, rate };
}

function pacedPasses(traffic: Traffic): number {
  return Math.min(passesIn(traffic, 1), Math.ceil(FEWEST_PACED_BATCHES / traffic.batches));
}

/** One pass, as a share of the usual size. */
function sizeOf({ records, batches, bytes }: Traffic): number {
  return Math.max(
    records / USUAL_SIZE.records,
    batches / USUAL_SIZE.batches,
    bytes / USUAL_SIZE.bytes,
  );
}
