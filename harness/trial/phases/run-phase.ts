import type { EngineStatistics } from "../../../engines/contract.ts";
import { REOPEN_PHASE } from "../../../results/metrics.ts";
import type { Phase } from "../../../workloads/workload.ts";
import { checkRun } from "../../load/answers.ts";
import { searchRate } from "../../load/rate-search.ts";
import { OPERATION_CODES, type Recorder } from "../../load/recorder.ts";
import type { Bench } from "./bench.ts";
import { type PhaseTally, takeTally } from "./tally.ts";

const ONE_RECORD = { maxRecords: 1, maxBytes: 1 };

/** Sets the cache as the phase asks, runs it, and leaves no dirty pages for the next. */
export async function runPhase(bench: Bench, phase: Phase, number: number): Promise<PhaseTally> {
  const isCacheAsAsked = await prepareCache(bench, phase.cache);
  const search = await searchIfAsked(bench, phase, number);
  const { recorder, before, endSample } = begin(bench);
  const outcome = await bench.run(search?.hold ?? phase, number, recorder);
  // Before the sync, which may write out and free what the engine was holding.
  const statistics = await inspect(bench, recorder);

  let finalSyncMs: number | null = null;
  if (phase.produce !== null || phase.retention !== null) {
    const startedAt = recorder.now();
    await bench.engine.sync();
    finalSyncMs = recorder.now() - startedAt;
    bench.meetOthers();
  }
  if (!isCacheAsAsked) outcome.marks.push("cold-unconfirmed");
  if (search?.sustainableRate === null && !outcome.marks.includes("saturated")) {
    outcome.marks.push("saturated");
  }
  const finished = { name: phase.name, recorder, outcome, finalSyncMs, before, statistics };
  const tally = takeTally(bench, { ...finished, io: endSample() });
  return { ...tally, sustainableRate: search?.sustainableRate || null };
}

/**
 * Times a clean reopening with warm files, up to the first record of every partition, so that an
 * engine gains nothing by putting off its loading.
 */
export async function runReopen(bench: Bench): Promise<PhaseTally> {
  await bench.close();
  bench.device.warm(bench.dir, bench.heartbeat);
  const { recorder, before, endSample } = begin(bench);
  recorder.start();
  await bench.open();
  for (const partition of bench.log.partitions) {
    const { handle, startOffset, endOffset } = partition;
    if (startOffset === endOffset) continue;
    const records = await handle.read(startOffset, ONE_RECORD);
    checkRun(bench.log.source, partition, startOffset, ONE_RECORD, records);
  }
  const elapsedMs = recorder.now();
  recorder.engineMs = elapsedMs;
  recorder.add(OPERATION_CODES.open, Number.NaN, 0, elapsedMs, 1);
  const outcome = { elapsedMs, deferredMs: 0, marks: [], dependedOnClock: false, cast: null };
  const statistics = await inspect(bench, recorder);
  const finished = { name: REOPEN_PHASE, recorder, outcome, finalSyncMs: null, before, statistics };
  return takeTally(bench, { ...finished, io: endSample() });
}

function begin(bench: Bench) {
  const recorder = bench.newRecorder();
  bench.meetOthers();
  return { recorder, before: bench.readMeters(), endSample: bench.device.sampleRequests() };
}

async function inspect(bench: Bench, recorder: Recorder): Promise<EngineStatistics | undefined> {
  bench.meetOthers();
  const statistics = await recorder.whilePaused(() => bench.statistics());
  bench.meetOthers();
  return statistics;
}

async function prepareCache(bench: Bench, cache: Phase["cache"]): Promise<boolean> {
  if (bench.contender.isBaseline || cache === "as-is") return true;
  if (cache === "warm") {
    bench.device.warm(bench.dir, bench.heartbeat);
    return true;
  }
  // Reopening empties the engine's own caches. It may read the files, so they are evicted after it.
  await bench.close();
  await bench.open();
  return bench.device.evict(bench.dir, bench.heartbeat);
}

async function searchIfAsked(bench: Bench, phase: Phase, number: number) {
  if (phase.produce?.rate !== "search") return null;
  const search = await searchRate(phase, phase.produce, async (step) => {
    const recorder = bench.newRecorder();
    const { elapsedMs } = await bench.run(step, number, recorder);
    recorder.digest();
    const appendedRecords = recorder.totals.get("append")?.completed ?? 0;
    const isComplete = [...recorder.totals.values()].every(({ missed }) => missed === 0);
    return { appendedRecords, busyMs: elapsedMs - recorder.waitedMs, isComplete };
  });
  await bench.engine.sync();
  return search;
}
