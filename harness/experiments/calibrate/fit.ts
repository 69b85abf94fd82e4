// From the probes' timings to a profile's figures: each probe, less what the model adds by itself.

import { median, sum } from "simple-statistics";
import { clampFigure } from "../../devices/load-profile.ts";
import { type FigureName, msFor, PAGE_BYTES, type SomeFigures } from "../../devices/profile.ts";
import { CALL_BYTES, PACED_CALL_BYTES, SHORT_READ_PAGES, type Timings } from "./probes.ts";

type Scalar = Exclude<keyof Timings, "cachedReadMs" | "appendMs">;

/** No solid-state disk is this slow. */
const SPINNING_LATENCY_MS = 3;
const USUAL_TURN_MS = 60_000 / 7200;

export function fitFigures(rounds: readonly Timings[]): SomeFigures {
  const figures: SomeFigures = {};
  const measured = (name: FigureName, value: number, note: string): number => {
    figures[name] = { value: clampFigure(name, value), basis: "measured", note };
    return figures[name].value;
  };
  const typical = (name: Scalar): number => median(rounds.map((round) => round[name]));
  const line = (name: "cachedReadMs" | "appendMs"): Line =>
    fitLine(
      CALL_BYTES,
      CALL_BYTES.map((_, index) => median(rounds.map((round) => round[name][index]!))),
    );

  const [read, append] = [line("cachedReadMs"), line("appendMs")];
  const callMs = measured("callMs", read.fixedMs, "Cached reads of five sizes, the fixed part");
  measured("readCopyBytesPerSecond", 1000 / read.byteMs, "The same reads, the part for each byte");
  measured("writeCallMs", append.fixedMs, "Appends of five sizes, the fixed part");
  measured("writeCopyBytesPerSecond", 1000 / append.byteMs, "The same appends, for each byte");

  const streamRate = typical("streamReadBytesPerSecond");
  const readLatencyMs = typical("randomReadMs") - read.fixedMs - PAGE_BYTES * read.byteMs;
  measured("readBytesPerSecond", streamRate, "A cold file, read in order");
  measured("readLatencyMs", readLatencyMs, "Cold random pages, one at a time");
  const fillMs = typical("pacedReadMs") - read.fixedMs - PACED_CALL_BYTES * read.byteMs;
  const fillRate = (1000 * PACED_CALL_BYTES) / Math.max(0, fillMs);
  measured(
    "fillBytesPerSecond",
    fillRate,
    "A cold file, read in order with pauses, less the copying",
  );
  const furtherPageMs = (typical("shortReadMs") - typical("randomReadMs")) / (SHORT_READ_PAGES - 1);
  const knownPageMs =
    msFor(PAGE_BYTES, streamRate) + msFor(PAGE_BYTES, fillRate) + PAGE_BYTES * read.byteMs;
  measured(
    "readPageMs",
    furtherPageMs - knownPageMs,
    "Cold random reads of four pages, less those of one",
  );
  measured("readIops", typical("queuedReadsPerSecond"), "Cold random pages, from many threads");

  const syncMs = typical("emptySyncMs");
  const pageWriteMs = append.fixedMs + PAGE_BYTES * append.byteMs;
  const overwriteMs = typical("overwriteSyncMs");
  const writeLatencyMs = overwriteMs - pageWriteMs - syncMs;
  measured("flushMs", syncMs - callMs, "A sync with nothing to write");
  measured("writeLatencyMs", writeLatencyMs, "A random page overwritten and synced, less a flush");
  const commitMs = measured(
    "journalCommitMs",
    typical("appendSyncMs") - overwriteMs,
    "A page appended and synced, less one overwritten and synced",
  );
  const scatteredMs = beyond(typical("scatteredSyncMs"), overwriteMs);
  // The sync that was taken off wrote one page too.
  const writeIops = (1000 * (typical("scatteredPages") - 1)) / scatteredMs;
  measured("writeIops", writeIops, "One sync of many scattered pages");
  const rate = (durationMs: number): number =>
    (1000 * typical("largeBytes")) / Math.max(0, durationMs);
  const largeMs = beyond(typical("largeSyncMs"), overwriteMs + commitMs);
  measured("writeBytesPerSecond", rate(largeMs), "One sync of a large new file");

  const [warmMs, coldMs] = [typical("warmDeleteMs"), typical("coldDeleteMs")];
  measured("createMs", typical("createMs") - callMs, "Empty files created");
  const deleteMs = measured("deleteMs", typical("deleteMs"), "Empty files deleted");
  const smallMs = typical("smallDeleteMs");
  measured("freeMs", smallMs - deleteMs, "Synced files of one page deleted, less empty ones");
  measured("freeBytesPerSecond", rate(coldMs - smallMs), "A large cold file, less a small one");
  measured("dropBytesPerSecond", rate(warmMs - coldMs), "A large cached file, less a cold one");

  // The kernel's own flag is no guide: most virtual disks say that they rotate.
  const isStreamFast = msFor(128 * 2 ** 10, streamRate) < readLatencyMs / 2;
  const leastLatencyMs = Math.min(readLatencyMs, writeLatencyMs);
  if (readLatencyMs > SPINNING_LATENCY_MS && isStreamFast) {
    const turnMs = clampFigure("turnMs", Math.min(USUAL_TURN_MS, leastLatencyMs));
    const note = "Random reads are as slow as a spinning disk's";
    figures.turnMs = { value: turnMs, basis: "assumed", note: `${note}; 7,200 rpm or faster` };
    const seekMs = clampFigure("shortestSeekMs", turnMs / 8);
    figures.shortestSeekMs = { value: seekMs, basis: "assumed", note: "An eighth of a turn" };
  }
  return figures;
}

/** A time less its fixed part, which noise must not make the whole of it. */
function beyond(totalMs: number, fixedMs: number): number {
  return Math.max(totalMs - fixedMs, totalMs / 2);
}

interface Line {
  fixedMs: number;
  byteMs: number;
}

/** Least squares on relative errors, so that small calls count as much as large ones. */
function fitLine(bytes: readonly number[], timesMs: readonly number[]): Line {
  const total = (term: (size: number, timeMs: number) => number): number =>
    sum(timesMs.map((timeMs, index) => term(bytes[index]!, timeMs) / (timeMs * timeMs)));
  const weight = total(() => 1);
  const meanBytes = total((size) => size) / weight;
  const meanMs = total((_, timeMs) => timeMs) / weight;
  const slope =
    total((size, timeMs) => (size - meanBytes) * (timeMs - meanMs)) /
    total((size) => (size - meanBytes) ** 2);
  const byteMs = Math.max(0, slope);
  return { fixedMs: meanMs - byteMs * meanBytes, byteMs };
}
