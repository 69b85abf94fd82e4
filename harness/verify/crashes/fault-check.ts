// Fails each call of a workload in turn, once and from then on.

import assert from "node:assert/strict";
import type { DiskCall, Fault } from "../../../engines/disk/faulty-disk.ts";
import { Random } from "../../../workloads/random.ts";
import { assertFails, during, tolerate } from "../failures.ts";
import { PARTITIONS, series } from "../records.ts";
import { choosePoints, Meter, type Search } from "../meter.ts";
import { type MemoryStore, STREAM } from "../test-store.ts";
import { CrashRun, type Step } from "./crash-run.ts";
import { changesDisk, checkRecovery, isSync } from "./crash-check.ts";

interface FaultPoint {
  /** Counts from 0 over the whole workload. */
  target: number;
  call: DiskCall;
  stepCount: number;
  isLasting: boolean;
}

/** Longer than any batch of the workload, so that its length tells it from a failed one. */
const LATER_APPEND: Step = { kind: "append", spec: PARTITIONS[0]!, records: series(1, 25, 4) };
/** Calls that change nothing are many and much alike, so a sample takes one in this many. */
const READS_PER_SAMPLED = 8;

/** Which calls go on failing once an error lasts. */
const FAILS_AGAIN: Readonly<Record<string, (call: DiskCall) => boolean>> = {
  EIO: () => true,
  EMFILE: needsHandle,
  ENOSPC: needsSpace,
};

export async function tryFaults(
  store: MemoryStore,
  steps: readonly Step[],
  search: Search,
): Promise<void> {
  const { seed, meter } = search;
  const random = new Random(seed, STREAM.faults);
  // Each replay gets a disk with the same draws, so that call n is the same call every time.
  const newRun = () => new CrashRun(store.onNewDisk(seed));
  const undisturbed = newRun();
  const all = await listPoints(undisturbed, steps);
  const points = all.filter(({ call, stepCount }) => {
    if (search.isShrinking) return stepCount === steps.length;
    return (
      all.length <= search.points || changesDisk(call) || random.below(READS_PER_SAMPLED) === 0
    );
  });

  const uncounted = { ...search, meter: new Meter() };
  let judged = 0;
  for (const point of choosePoints(points, search, random)) {
    const fault = faultFor(point, random);
    await undisturbed.blame(faultText(point, fault), point.stepCount, () =>
      checkFault(newRun(), steps, point, fault, (crashed) =>
        checkRecovery(crashed, random, uncounted),
      ),
    );
    judged++;
    meter.count("faults");
    if (point.isLasting) meter.count("lastingFaults");
  }
  if (judged === all.length) meter.count("wholeFaultWorkloads");
}

async function listPoints(run: CrashRun, steps: readonly Step[]): Promise<FaultPoint[]> {
  const calls: Omit<FaultPoint, "isLasting">[] = [];
  run.plan = (call) => void calls.push({ target: calls.length, call, stepCount: run.stepCount });
  await run.takeAll(steps);
  return calls.flatMap((call) => [false, true].map((isLasting) => ({ ...call, isLasting })));
}

function faultFor({ call, isLasting }: FaultPoint, random: Random): Fault {
  if (call.kind === "write") {
    const maxBytes = random.below(2 ** random.below(12));
    if (!isLasting && random.below(4) === 0) return { maxBytes: maxBytes + 1 };
    return { code: random.below(4) === 0 ? "EIO" : "ENOSPC", maxBytes };
  }
  const codes = Object.keys(FAILS_AGAIN).filter((code) => FAILS_AGAIN[code]!(call));
  return { code: codes[random.below(codes.length)]! };
}

function needsHandle({ kind }: DiskCall): boolean {
  return kind === "open" || kind === "create" || kind === "list";
}

function needsSpace({ kind }: DiskCall): boolean {
  return kind === "write" || kind === "create" || kind === "makeDirectory" || kind === "sync";
}

function faultText({ call, isLasting }: FaultPoint, { code, maxBytes }: Fault): string {
  const place = `in the last operation, a ${call.kind} of ${call.path}`;
  if (code === undefined) return `${place} takes at most ${maxBytes} bytes`;
  const part = maxBytes === undefined ? "" : ` after at most ${maxBytes} bytes`;
  return `${place} fails with ${code}${part}, ${isLasting ? "and so do later calls" : "once"}`;
}

async function checkFault(
  run: CrashRun,
  steps: readonly Step[],
  { target, stepCount, isLasting }: FaultPoint,
  fault: Fault,
  judge: (crashed: CrashRun) => Promise<void>,
): Promise<void> {
  const { isStrict } = run.store;
  // A plug-in may pass the disk's own error on.
  const excused = isStrict ? ["IO"] : ["IO", ...Object.keys(FAILS_AGAIN)];
  let calls = 0;
  let hasSyncFailed = false;
  run.plan = (call) => {
    const number = calls++;
    const isHit =
      number === target || (number > target && isLasting && FAILS_AGAIN[fault.code!]!(call));
    if (!isHit) return undefined;
    hasSyncFailed ||= isSync(call) && fault.code !== undefined;
    return number === target ? fault : { code: fault.code! };
  };

  let canGoOn = true;
  for (const step of steps.slice(0, stepCount)) {
    const error = await tolerate(fault.code === undefined ? [] : excused, () => run.take(step));
    if (error === null) continue;
    assert.ok(calls > target, `failed before the fault: ${error.message}`);
    // A recovery that was not judged to its end leaves the ledgers behind the store.
    canGoOn = step.kind !== "open";
    break;
  }
  if (isStrict) assert.ok(calls > target, "the same seed made fewer calls the second time");

  // Only our engines promise to cope with pages that a failed sync has marked clean.
  const isTrusted = () => isStrict || !hasSyncFailed;
  if (run.isOpen && canGoOn && isTrusted()) await goOnAfterFault(run, excused, hasSyncFailed);
  if (run.isOpen && isTrusted()) await tolerate(excused, () => run.take({ kind: "close" }));
  if (isStrict) assert.equal(run.memoryDisk.openHandles, 0, "handles are left open");

  await during("after a power cut", () => judge(run.fork("mixture")));
  if (isTrusted()) await during("after reopening", () => judge(run.fork("kill")));
}

/** The engine may refuse whatever it likes. What it accepts, the ledgers hold it to. */
async function goOnAfterFault(
  run: CrashRun,
  excused: readonly string[],
  hasSyncFailed: boolean,
): Promise<void> {
  for (const step of [LATER_APPEND, { kind: "sync" } as const]) {
    if (hasSyncFailed) {
      await during(`${step.kind} after a failed sync`, () =>
        assertFails("IO", () => run.take(step)),
      );
    } else {
      await during(`a later ${step.kind}`, () => tolerate(excused, () => run.take(step)));
    }
  }
  for (const spec of run.ledgers.keys()) {
    await during("reading on", () => tolerate(excused, () => run.take({ kind: "read", spec })));
  }
}
