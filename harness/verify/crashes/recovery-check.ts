// Judges one crash state. A recovery can answer well and still leave a trap, such as a stale frame
// behind the tail or bytes that only the cache holds, so the store then lives on and crashes again.

import type { NewRecord } from "../../../engines/contract.ts";
import type { DiskCall } from "../../../engines/disk/faulty-disk.ts";
import type { Random } from "../../../workloads/random.ts";
import { CRASH_NAMES, type Crash, type Step } from "./crash-workload.ts";
import { during } from "../failures.ts";
import type { Search } from "../search.ts";
import { PARTITIONS } from "../record-source.ts";
import { series } from "../records.ts";
import type { Trial } from "./trial.ts";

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

/** A crash before any other call leaves what a crash before the next of these leaves. */
export function changesDisk(call: DiskCall): boolean {
  return CHANGING_CALLS.has(call.kind);
}

export function isSync(call: DiskCall): boolean {
  return call.kind === "sync" || call.kind === "syncDirectory";
}

/** Every disk image that is recovered and judged is counted, which makes two or three. */
export async function checkRecovery(trial: Trial, random: Random, search: Search): Promise<void> {
  const { meter, isShallow } = search;
  if (isShallow) return trial.take({ kind: "open" });
  const interrupted = await recoverAndInterrupt(trial, random);
  meter.count("crashStates");
  if (interrupted !== null) {
    await during("after a power cut in that recovery", () => reopen(interrupted, random));
    meter.count("crashStates");
    meter.count("crashesInRecovery");
  }

  const steps: Step[] = random.below(4) === 0 ? [] : [nextAppend(trial, random)];
  const ending = ([null, "sync", "sync", "close"] as const)[random.below(4)];
  if (ending) steps.push({ kind: ending });
  const crash = SECOND_CRASHES[random.below(SECOND_CRASHES.length)]!;
  const story = ["recovery", ...steps.map((step) => step.kind)].join(", ");
  await during(`after ${story} and ${CRASH_NAMES[crash]}`, async () => {
    for (const step of steps) await trial.take(step);
    await reopen(trial.fork(crash), random);
  });
  meter.count("crashStates");
  meter.count("crashesAfterRecovery");
}

/** Recovers. Half of the time, also returns what a power cut at one of its calls would have left. */
async function recoverAndInterrupt(trial: Trial, random: Random): Promise<Trial | null> {
  let interrupted: Trial | null = null;
  let calls = 0;
  const isWanted = random.below(2) === 0;
  trial.plan = (call) => {
    // Taking the nth call with chance 1/n picks evenly without knowing how many will come.
    if (isWanted && changesDisk(call) && random.below(++calls) === 0) {
      interrupted = trial.fork("mixture");
    }
    return undefined;
  };
  await reopen(trial, random);
  trial.plan = () => undefined;
  return interrupted;
}

async function reopen(trial: Trial, random: Random): Promise<void> {
  await trial.take({ kind: "open" });
  // Opening has compared every record. This walk costs as much again, and finds less.
  if (random.below(3) === 0) await trial.checkInvariants();
}

/** The twin of a lost batch ends where that did, so whatever lay behind it lines up again. */
function nextAppend({ lost }: Trial, random: Random): Step {
  const batch = lost[random.below(lost.length)];
  if (batch === undefined) return { kind: "append", spec: PARTITIONS[0]!, records: series(1, 2) };
  return { kind: "append", spec: batch.spec, records: batch.records.map(twinOf) };
}

function twinOf(record: NewRecord): NewRecord {
  return { ...record, value: record.value?.map((byte) => ~byte) ?? null };
}
