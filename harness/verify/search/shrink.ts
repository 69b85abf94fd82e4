// Makes a failing sequence short by trying it again without ever smaller parts of it. The effort is
// bounded by attempts and not by time, so that the same failure always shrinks to the same sequence.

import type { NewRecord } from "../../../engines/contract.ts";
import { SequenceFailure } from "../failures.ts";

interface Shrinkable<Step> {
  steps: readonly Step[];
  /** Throws a `SequenceFailure` if these steps still fail. */
  retry: (steps: readonly Step[]) => Promise<unknown>;
  /** Makes steps that have lost some of their number valid again. */
  mend: (steps: readonly Step[]) => readonly Step[];
  attempts: number;
}

export async function shrink<Step extends object>(
  { steps, retry, mend, attempts }: Shrinkable<Step>,
  first: SequenceFailure,
): Promise<SequenceFailure> {
  let failure = first;
  let best = steps.slice(0, first.stepCount);
  let attemptsLeft = attempts;

  const stillFails = async (candidate: readonly Step[]): Promise<boolean> => {
    attemptsLeft--;
    try {
      await retry(candidate);
    } catch (error) {
      if (!(error instanceof SequenceFailure)) return false;
      failure = error;
      best = candidate.slice(0, error.stepCount);
      return true;
    }
    return false;
  };

  const dropRuns = async (length: number) => {
    for (
      let end = best.length;
      end > 0 && attemptsLeft > 0;
      end = Math.min(best.length, end - length)
    ) {
      const candidate = mend([...best.slice(0, Math.max(0, end - length)), ...best.slice(end)]);
      if (candidate.length > 0 && candidate.length < best.length) await stillFails(candidate);
    }
  };

  const simplifyBatches = async () => {
    for (let index = 0; index < best.length; index++) {
      const step = best[index]!;
      for (const records of "records" in step ? simpler(step.records as NewRecord[]) : []) {
        if (attemptsLeft <= 0) return;
        if (!(await stillFails(best.with(index, { ...step, records })))) continue;
        index--;
        break;
      }
    }
  };

  for (let length = best.length >> 1; length > 1; length >>= 1) await dropRuns(length);
  for (let before: unknown; before !== best; ) {
    before = best;
    await dropRuns(1);
    await simplifyBatches();
  }
  return failure;
}

/** Each has fewer records or fewer parts than the batch, so simplifying comes to an end. */
function simpler(records: readonly NewRecord[]): NewRecord[][] {
  const half = records.length >> 1;
  const halves = half === 0 ? [] : [records.slice(0, half), records.slice(half)];
  const isPlain = records.every((record) => !("key" in record || "headers" in record));
  return isPlain
    ? halves
    : [...halves, records.map(({ timestamp, value }) => ({ timestamp, value }))];
}
