// Fails each call of a seeded workload in turn, once and from then on.

import assert from "node:assert/strict";
import type { DiskCall, Fault } from "../../engines/disk/faulty-disk.ts";
import { Random } from "../../workloads/random.ts";
import type { Effort } from "./crash-check.ts";
import { crashWorkload, type Step } from "./crash-workload.ts";
import { assertFails, during, tolerate } from "./failures.ts";
import { PARTITIONS } from "./record-source.ts";
import { series } from "./records.ts";
import { changesDisk, checkRecovery, isSync } from "./recovery-check.ts";
import { type MemorySite, STREAM } from "./site.ts";
import { Trial } from "./trial.ts";

/** Longer than any batch of the workload, so that its length tells it from a failed one. */
const LATER_APPEND: Step = { kind: "append", spec: PARTITIONS[0]!, records: series(1, 25, 4) };

/** Returns the number of faults judged. */
export async function checkFaults(site: MemorySite, effort: Effort): Promise<number> {
  const { seed, share } = effort;
  const steps = crashWorkload(seed, effort.steps);
  const random = new Random(seed, STREAM.faults);
  // Each replay gets a disk with the same draws, so that call n is the same call every time.
  const newTrial = () => new Trial(site.onNewDisk(seed));
  let judged = 0;
  for (const [target, call] of (await listCalls(newTrial(), steps)).entries()) {
    for (const isLasting of [false, true]) {
      // Calls that change nothing are many and much alike, so a sample takes fewer of them.
      if (random.next() >= (changesDisk(call) ? share : share ** 2)) continue;
      const fault = faultFor(call, random);
      const label = `${fault.code} ${isLasting ? "from" : "at"} call ${target} (${call.kind} ${call.path})`;
      await during(`seed ${seed}, ${label}`, async () => {
        const trial = newTrial();
        await runIntoFault(trial, steps, { target, fault, isLasting });
        await during("after a power cut", () => checkRecovery(trial.fork("mixture"), random));
        await during("after reopening", () => checkRecovery(trial.fork("kill"), random));
      });
      judged++;
    }
  }
  return judged;
}

async function listCalls(trial: Trial, steps: readonly Step[]): Promise<DiskCall[]> {
  const calls: DiskCall[] = [];
  trial.plan = (call) => void calls.push(call);
  for (const step of steps) await trial.take(step);
  return calls;
}

function faultFor({ kind }: DiskCall, random: Random): Fault {
  if (kind === "write") return { code: "ENOSPC", maxBytes: random.below(2 ** random.below(12)) };
  const needsHandle = kind === "open" || kind === "create" || kind === "list";
  return { code: needsHandle && random.below(2) === 0 ? "EMFILE" : "EIO" };
}

async function runIntoFault(
  trial: Trial,
  steps: readonly Step[],
  { target, fault, isLasting }: { target: number; fault: Fault; isLasting: boolean },
): Promise<void> {
  let calls = 0;
  let hasSyncFailed = false;
  trial.plan = (call) => {
    const number = calls++;
    if (number < target || (number > target && !isLasting)) return undefined;
    hasSyncFailed ||= isSync(call);
    return number === target ? fault : { code: "EIO" };
  };

  let canGoOn = true;
  for (const step of steps) {
    const error = await tolerate(["IO"], () => trial.take(step));
    if (error !== null) {
      assert.ok(calls > target, `failed before the fault: ${error.message}`);
      // A recovery that was not judged to its end leaves the ledgers behind the store.
      canGoOn = step.kind !== "open";
    }
    if (calls > target) break;
  }
  assert.ok(calls > target, "the same seed made fewer calls the second time");

  if (trial.isOpen && canGoOn) await goOnAfterFault(trial, hasSyncFailed);
  if (trial.isOpen) await tolerate(["IO"], () => trial.take({ kind: "close" }));
  assert.equal(trial.site.disk.openHandles, 0, "handles are left open");
}

/** The engine may refuse whatever it likes. What it accepts, the ledgers hold it to. */
async function goOnAfterFault(trial: Trial, hasSyncFailed: boolean): Promise<void> {
  for (const step of [LATER_APPEND, { kind: "sync" } as const]) {
    if (hasSyncFailed) {
      await during(`${step.kind} after a failed sync`, () =>
        assertFails("IO", () => trial.take(step)),
      );
    } else {
      await tolerate(["IO"], () => trial.take(step));
    }
  }
  for (const spec of trial.ledgers.keys()) {
    await during("reading on", () => tolerate(["IO"], () => trial.take({ kind: "read", spec })));
  }
}
