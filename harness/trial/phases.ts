// The steps of a trial on one store: a phase of the workload, the reopening, and the rehearsal before them.

import type { EngineStatistics } from "../../engines/contract.ts";
import { REOPEN_PHASE } from "../../results/metrics.ts";
import { batchRecords, onlyExpires, type Phase, type Workload } from "../../workloads/workload.ts";
import { meanSize } from "../../workloads/random.ts";
import { plannedRecords } from "../../workloads/size.ts";
import { checkRun } from "../load/answers.ts";
import { searchRate } from "../load/rate-search.ts";
import { OPERATION_CODES, type Recorder } from "../load/recorder.ts";
import { HEARTBEAT_MS, type LoadOutcome } from "../load/run-load.ts";
import { footprintBytes, TouchedMemory } from "./kernel.ts";
import type { MeteredStore } from "./metered-store.ts";
import { type PhaseTally, takeTally } from "./tally.ts";
import type { ServerUnderTest, Testbed } from "./testbed.ts";
import { WarmUp } from "./warm-up.ts";

const ONE_RECORD = { maxRecords: 1, maxBytes: 1 };
/** Of plain writes into the page cache. */
const FASTEST_BYTES_PER_MS = 1_500_000;

/** Sets the cache as the phase asks, runs it, and leaves no dirty pages for the next. */
export async function runPhase(
  store: MeteredStore,
  phase: Phase,
  number: number,
): Promise<PhaseTally> {
  const memory = touchMemoryFor(store, phase);
  const isCacheAsAsked = await prepareCache(store, phase.cache);
  const search = await searchIfAsked(store, phase, number);
  const diskBytesBefore = onlyExpires(phase) ? store.diskBytes() : null;
  const { recorder, before, endSample } = begin(store);
  const outcome = await store.run(search?.hold ?? phase, number, recorder, memory);
  // Before the sync, which may write out and free what the engine was holding.
  const statistics = await inspect(store, recorder);

  let finalSyncMs: number | null = null;
  const canSync = store.server?.limits.sync === undefined;
  if (canSync && (phase.produce !== null || phase.retention !== null)) {
    const startedAt = recorder.now();
    await store.engine.sync();
    finalSyncMs = recorder.now() - startedAt;
    store.meetOthers();
  }
  if (!isCacheAsAsked) outcome.marks.push(store.server ? "server-not-cold" : "cold-unconfirmed");
  if (store.log.isDecoded && movesRecords(phase)) outcome.marks.push("decoded");
  if (search?.sustainableRate === null && !outcome.marks.includes("saturated")) {
    outcome.marks.push("saturated");
  }
  const finished = { name: phase.name, recorder, outcome, finalSyncMs, before, statistics };
  const tally = takeTally(store, { ...finished, diskBytesBefore, io: endSample() });
  memory?.close();
  return { ...tally, sustainableRate: search?.sustainableRate || null };
}

function movesRecords({ produce, consume, lookups }: Phase): boolean {
  return produce !== null || consume.length > 0 || lookups.some(({ by }) => by === "offset");
}

/**
 * Times a clean reopening with warm files, up to the first record of every partition, so that an
 * engine gains nothing by putting off its loading.
 */
export async function runReopen(store: MeteredStore): Promise<PhaseTally> {
  await store.close();
  store.device.warm(store.dir, store.heartbeat);
  const { recorder, before, endSample } = begin(store);
  recorder.start();
  await store.open();
  for (const partition of store.log.partitions) {
    const { handle, startOffset, endOffset } = partition;
    if (startOffset === endOffset) continue;
    const records = await handle.read(startOffset, ONE_RECORD);
    checkRun(store.log.source, partition, startOffset, ONE_RECORD, records);
  }
  const elapsedMs = recorder.now();
  recorder.engineMs = elapsedMs;
  recorder.add(OPERATION_CODES.open, Number.NaN, 0, elapsedMs, 1);
  const outcome = {
    elapsedMs,
    deferredMs: 0,
    marks: [],
    dependedOnClock: false,
    mayDeliverOthers: false,
    clients: null,
  };
  const statistics = await inspect(store, recorder);
  const finished = { name: REOPEN_PHASE, recorder, outcome, finalSyncMs: null, before, statistics };
  return takeTally(store, { ...finished, io: endSample() });
}

function begin(store: MeteredStore) {
  const recorder = store.newRecorder();
  store.meetOthers();
  return { recorder, before: store.readMeters(), endSample: store.device.sampleRequests() };
}

async function inspect(
  store: MeteredStore,
  recorder: Recorder,
): Promise<EngineStatistics | undefined> {
  store.meetOthers();
  const statistics = await recorder.whilePaused(() => store.statistics());
  store.meetOthers();
  return statistics;
}

/** For the page cache that the phase's appends will fill. */
function touchMemoryFor(store: MeteredStore, phase: Phase): TouchedMemory | null {
  const { device, dir, log, heartbeat } = store;
  if (device.source === "simulated" || phase.produce === null || !phase.measured) return null;
  const records = plannedRecords(phase);
  const bytes = Math.min(
    footprintBytes(records, records * Math.max(1, meanSize(log.workload.valueBytes))),
    FASTEST_BYTES_PER_MS * (phase.durationMs ?? Infinity),
  );
  const memory = new TouchedMemory(`${dir}.hole`, bytes, heartbeat);
  // Freeing takes time, and the stopwatch can stand still for that only between calls that are not due.
  const canPause = (store.engine.maxInFlight ?? 1) === 1 && phase.produce.rate === "max";
  memory.free(canPause ? FASTEST_BYTES_PER_MS * HEARTBEAT_MS : Infinity);
  return memory;
}

async function prepareCache(store: MeteredStore, cache: Phase["cache"]): Promise<boolean> {
  if (store.isBaseline || cache === "as-is") return true;
  if (cache === "warm") {
    store.device.warm(store.dir, store.heartbeat);
    return true;
  }
  if (store.server !== undefined) return false;
  // Reopening empties the engine's own caches. It may read the files, so they are evicted after it.
  await store.close();
  await store.open();
  return store.device.evict(store.dir, store.heartbeat);
}

async function searchIfAsked(store: MeteredStore, phase: Phase, number: number) {
  if (phase.produce?.rate !== "search") return null;
  const { maxInFlight = 1 } = store.engine;
  const search = await searchRate(phase, phase.produce, maxInFlight, async (step) => {
    const recorder = store.newRecorder();
    const { elapsedMs } = await store.run(step, number, recorder);
    recorder.digest();
    const appends = recorder.totals.get("append");
    const appendedRecords = appends?.completed ?? 0;
    const quickestMs = (appends?.latency.percentileMicroseconds(1) ?? 0) / 1000;
    const isComplete = [...recorder.totals.values()].every(({ missed }) => missed === 0);
    return { appendedRecords, busyMs: elapsedMs - recorder.waitedMs, isComplete, quickestMs };
  });
  if (store.server?.limits.sync === undefined) await store.engine.sync();
  return search;
}

// The rehearsal warms the JIT. Without it a short trial would mostly measure how soon V8 compiles each engine.

/** Code compiled for one phase and one store is undone by the next, and settles on the second round. */
export const REHEARSAL_ROUNDS = 2;
const WRITE_MS = 250;
const READ_MS = 80;
/** Enough for a rehearsal's small cache to fill and turn over, and little enough to sync quickly. */
const WRITE_BYTES = 6 * 2 ** 20;
/** More partitions would run the same code, and take long to create and sync. */
const MOST_TOPICS = 2;
const MOST_PARTITIONS = 8;
/** A simulated clock may stand still, so counts bound the work as well as time. */
const MOST_RECORDS = 500_000;
const MOST_LOOKUPS = 50_000;
const MOST_REWINDS = 50;
const READ_PASSES = 3;

/** V8 drops compiled code when the last object of a shape that it relies on is collected. */
const keptAlive: LoadOutcome[] = [];

/**
 * Runs a brief, flat-out version of the workload on stores that are then thrown away. Nobody knows how
 * long another program's compiler needs, so one that will keep its process goes on until it is steady.
 */
export async function rehearse(
  workload: Workload,
  isWarm: boolean,
  newStore: (narrow: Workload) => MeteredStore,
  { server, keepsProgram = () => false }: Pick<Testbed, "server" | "keepsProgram">,
): Promise<void> {
  const { traffic } = workload;
  const narrow: Workload = {
    ...workload,
    topics: Math.min(workload.topics, MOST_TOPICS),
    partitions: Math.min(workload.partitions, MOST_PARTITIONS),
    ...(traffic && {
      traffic: { ...traffic, partitions: traffic.partitions.slice(0, MOST_PARTITIONS) },
    }),
  };
  keptAlive.length = 0;
  const warmUp = new WarmUp();
  const startedAt = performance.now();
  const elapsedMs = () => performance.now() - startedAt;
  const isStillCold = () =>
    keepsProgram() ? !warmUp.isOver : elapsedMs() < (server?.warmUpMs ?? 0);
  for (let round = isWarm ? 1 : 0; round < REHEARSAL_ROUNDS || isStillCold(); round++) {
    const store = newStore(narrow);
    const rates: number[] = [];
    await store.whileOpen(async () => {
      for (const [number, phase] of briefPhases(workload, server).entries()) {
        const recorder = store.newRecorder();
        keptAlive[number] = await store.run(phase, number, recorder);
        if (keepsProgram()) rates.push(serviceRate(recorder));
      }
    });
    warmUp.noteRound(elapsedMs(), rates);
  }
}

/** Records and lookups for each millisecond in the engine. */
function serviceRate(recorder: Recorder): number {
  recorder.digest();
  const totals = [...recorder.totals.values()];
  return totals.reduce((sum, { completed }) => sum + completed, 0) / recorder.engineMs;
}

function briefPhases(workload: Workload, server: ServerUnderTest | undefined): Phase[] {
  const mostRecords = Math.min(
    MOST_RECORDS,
    Math.ceil(WRITE_BYTES / meanSize(workload.valueBytes)),
  );
  const canSeek = server?.limits.seek === undefined;
  return workload.phases.flatMap((phase) => {
    if (server?.unsupportedPhases.includes(phase.name)) return [];
    const { produce, retention } = phase;
    // It is a warm-up itself.
    if (!phase.measured && produce === null && retention === null) return [];
    const brief: Phase = {
      ...phase,
      durationMs: Math.min(produce === null ? READ_MS : WRITE_MS, phase.durationMs ?? Infinity),
      untilDrained: null,
      // So little data would never reach a limit of age or size.
      retention: retention && {
        ...retention,
        keep: retention.keep ?? 0.5,
        everyRecords: Math.min(retention.everyRecords, Math.ceil(mostRecords / 8)),
      },
      produce: produce && {
        ...produce,
        records: Math.min(produce.records ?? Infinity, mostRecords),
        rate: "max",
        batch: batchRecords(workload, produce),
      },
      consume: phase.consume.map(({ from, rewind, ...consume }) => ({
        ...consume,
        from: produce === null && canSeek ? "start" : from,
        rewind: rewind && { ...rewind, times: Math.min(rewind.times, MOST_REWINDS) },
      })),
      lookups: phase.lookups.map((lookups) => ({
        ...lookups,
        rate: "max",
        count: Math.min(lookups.count ?? Infinity, MOST_LOOKUPS),
      })),
    };
    // One pass over so little data ends before the compiler has taken notice.
    const onlyScans = produce === null && phase.consume.length > 0;
    return Array.from({ length: onlyScans && canSeek ? READ_PASSES : 1 }, () => brief);
  });
}
