// Crashes a workload before each call that changes the disk, and judges every recovery.

import type { NewRecord } from "../../../engines/contract.ts";
import type { DiskCall } from "../../../engines/disk/faulty-disk.ts";
import { Random } from "../../../workloads/random.ts";
import { during } from "../failures.ts";
import { choosePoints, fixedSearch, type Search } from "../meter.ts";
import { PARTITIONS, series } from "../records.ts";
import { type MemoryStore, STREAM } from "../test-store.ts";
import { type Crash, CRASH_NAMES, CrashRun, type Step } from "./crash-run.ts";

/** An instant of a workload, with the disk as it then was: synced and unsynced parts alike. */
interface Moment {
  copy: CrashRun;
  stepCount: number;
  /** The call that was about to be made, or null between steps. */
  call: DiskCall | null;
}

const TAIL_CUTS = 100;
const NAME_CRASHES = [...Array<Crash>(4).fill("mixture"), "kill", "kill"] as const;

const CHANGING_CALLS = new Set<DiskCall["kind"]>([
  "create",
  "write",
  "truncate",
  "sync",
  "makeDirectory",
  "rename",
  "remove",
  "syncDirectory",
]);

const SECOND_CRASHES: readonly Crash[] = ["lose-all", "lose-all", "mixture", "mixture", "kill"];

export async function tryCrashes(
  store: MemoryStore,
  steps: readonly Step[],
  search: Search,
  crashesAt: (moment: Moment) => readonly Crash[] = everyCrash,
): Promise<void> {
  const run = new CrashRun(store);
  const moments: Moment[] = [];
  const keep = (call: DiskCall | null) => {
    const { stepCount } = run;
    if (search.isShrinking && stepCount < steps.length) return;
    moments.push({ copy: run.fork("kill"), stepCount, call });
  };
  run.plan = (call) => {
    if (changesDisk(call)) keep(call);
    return undefined;
  };
  await run.takeAll(steps, ({ kind }) => kind !== "crash" && keep(null));

  const random = new Random(search.seed, STREAM.faults);
  const points = moments.flatMap((moment) =>
    crashesAt(moment).map((crash) => ({ ...moment, crash })),
  );
  let judged = 0;
  for (const { copy, stepCount, call, crash } of choosePoints(points, search, random)) {
    const instant =
      call === null
        ? "after the last operation"
        : `in the last operation, before its ${call.kind} of ${call.path}`;
    await run.blame(`${CRASH_NAMES[crash]}, ${instant}`, stepCount, () =>
      checkRecovery(copy.fork(crash), random, search),
    );
    judged++;
  }
  if (judged === points.length) search.meter.count("wholeCrashWorkloads");
}

function everyCrash({ call }: Moment): readonly Crash[] {
  // Once a step has returned, more is promised of the same disk.
  if (call === null) return ["kill", "lose-all"];
  // Only a sync changes what is durable, so losing all gives the same disk at every call up to it.
  if (isSync(call)) return ["kill", "keep-all", "mixture", "mixture", "lose-all"];
  return ["kill", "keep-all", "mixture"];
}

/** A store and its partitions are made only once, so a workload tries those moments too seldom. */
export function checkCrashesInCreation(store: MemoryStore): Promise<void> {
  const steps = PARTITIONS.map((spec): Step => ({ kind: "append", spec, records: series(1, 2) }));
  steps.splice(-1, 0, { kind: "sync" });
  return tryCrashes(
    store,
    [{ kind: "open" }, ...steps, { kind: "close" }],
    fixedSearch(),
    ({ call }) => (call?.kind === "syncDirectory" ? NAME_CRASHES : []),
  );
}

/** Many cuts of one long unsynced tail, so that some leave whole batches behind a torn one. */
export function checkCrashesInLongTail(store: MemoryStore): Promise<void> {
  const appendOf = (first: number): Step => ({
    kind: "append",
    spec: PARTITIONS[0]!,
    records: series(first, 1, 150),
  });
  const steps: Step[] = [
    { kind: "open" },
    appendOf(1),
    { kind: "sync" },
    ...[2, 3, 4, 5].map(appendOf),
  ];
  return tryCrashes(store.onNewDisk(1), steps, fixedSearch(), ({ call, stepCount }) =>
    call === null && stepCount === steps.length ? Array<Crash>(TAIL_CUTS).fill("mixture") : [],
  );
}

/** A crash before any other call leaves what a crash before the next of these leaves. */
export function changesDisk(call: DiskCall): boolean {
  return CHANGING_CALLS.has(call.kind);
}

export function isSync(call: DiskCall): boolean {
  return call.kind === "sync" || call.kind === "syncDirectory";
}

/**
 * Judges one crash state. A recovery can answer well and still leave a trap, such as a stale frame
 * behind the tail or bytes that only the cache holds, so the store then lives on and crashes again.
 * Every disk image that is recovered and judged is counted, which makes two or three.
 */
export async function checkRecovery(run: CrashRun, random: Random, search: Search): Promise<void> {
  const { meter, isShallow } = search;
  if (isShallow) return run.take({ kind: "open" });
  const interrupted = await recoverAndInterrupt(run, random);
  meter.count("crashStates");
  if (interrupted !== null) {
    await during("after a power cut in that recovery", () => reopen(interrupted, random));
    meter.count("crashStates");
    meter.count("crashesInRecovery");
  }

  const steps: Step[] = random.below(4) === 0 ? [] : [nextAppend(run, random)];
  const ending = ([null, "sync", "sync", "close"] as const)[random.below(4)];
  if (ending) steps.push({ kind: ending });
  const crash = SECOND_CRASHES[random.below(SECOND_CRASHES.length)]!;
  const operations = ["recovery", ...steps.map((step) => step.kind)].join(", ");
  await during(`after ${operations} and ${CRASH_NAMES[crash]}`, async () => {
    for (const step of steps) await run.take(step);
    await reopen(run.fork(crash), random);
  });
  meter.count("crashStates");
  meter.count("crashesAfterRecovery");
}

/** Recovers. Half of the time, also returns what a power cut at one of its calls would have left. */
async function recoverAndInterrupt(run: CrashRun, random: Random): Promise<CrashRun | null> {
  let interrupted: CrashRun | null = null;
  let calls = 0;
  const isWanted = random.below(2) === 0;
  run.plan = (call) => {
    // Taking the nth call with chance 1/n picks evenly without knowing how many will come.
    if (isWanted && changesDisk(call) && random.below(++calls) === 0) {
      interrupted = run.fork("mixture");
    }
    return undefined;
  };
  await reopen(run, random);
  run.plan = () => undefined;
  return interrupted;
}

async function reopen(run: CrashRun, random: Random): Promise<void> {
  await run.take({ kind: "open" });
  // Opening has compared every record. This walk costs as much again, and finds less.
  if (random.below(3) === 0) await run.checkInvariants();
}

/** A batch as long as a lost one ends where that did, so whatever lay behind it lines up again. */
function nextAppend({ lost }: CrashRun, random: Random): Step {
  const batch = lost[random.below(lost.length)];
  if (batch === undefined) return { kind: "append", spec: PARTITIONS[0]!, records: series(1, 2) };
  return { kind: "append", spec: batch.spec, records: batch.records.map(inverted) };
}

function inverted(record: NewRecord): NewRecord {
  return { ...record, value: record.value?.map((byte) => ~byte) ?? null };
}
