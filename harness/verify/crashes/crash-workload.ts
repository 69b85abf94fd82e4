import type { NewRecord } from "../../../engines/contract.ts";
import type { CutOutcome } from "../../../engines/disk/memory-directory.ts";
import { Random } from "../../../workloads/random.ts";
import type { PartitionSpec } from "../model.ts";
import { PARTITIONS, RecordSource } from "../record-source.ts";
import { STREAM } from "../site.ts";

export type Crash = "kill" | CutOutcome;

export const CRASH_NAMES: Readonly<Record<Crash, string>> = {
  kill: "a kill",
  "lose-all": "a power cut that loses all that is unsynced",
  "keep-all": "a power cut that keeps all that is unsynced",
  mixture: "a power cut that keeps, loses and tears unsynced writes",
};

export type Step =
  | { kind: "open" | "sync" | "close" }
  | { kind: "append"; spec: PartitionSpec; records: readonly NewRecord[] }
  /** `share` of what is retained, since the offsets depend on what earlier crashes took. */
  | { kind: "deleteBefore"; spec: PartitionSpec; share: number }
  | { kind: "read"; spec: PartitionSpec }
  | { kind: "maintain"; budgetBytes: number }
  | { kind: "crash"; crash: Crash };

const INTERRUPTIONS: readonly Step[] = [
  { kind: "crash", crash: "kill" },
  { kind: "crash", crash: "mixture" },
  { kind: "close" },
];

/**
 * A short life of a store, from its creation to a clean close. It has a kill, a power cut and a
 * restart of its own, so a check that visits every call also visits every call of a recovery.
 */
export function crashWorkload(seed: number, length: number, interruptions = INTERRUPTIONS): Step[] {
  const random = new Random(seed, STREAM.workload);
  const source = new RecordSource(random, 2500);
  const steps = Array.from({ length }, () => [nextStep(random, source)]);
  // Even the shortest workload must have something synced to lose.
  steps[length >> 1]!.unshift(
    { kind: "append", spec: PARTITIONS[0]!, records: source.batch() },
    { kind: "sync" },
  );
  for (const interruption of interruptions) {
    steps[random.below(length)]!.push(interruption, { kind: "open" });
  }
  return [{ kind: "open" }, ...steps.flat(), { kind: "close" }];
}

/** Mends a workload that has lost steps, so that a store is opened when it is needed, and only then. */
export function withOpenings(steps: readonly Step[]): Step[] {
  let isOpen = false;
  return steps.flatMap((step): Step[] => {
    const opening: Step[] = isOpen ? [] : [{ kind: "open" }];
    isOpen = step.kind !== "close" && step.kind !== "crash";
    return step.kind === "open" ? opening : [...opening, step];
  });
}

function nextStep(random: Random, source: RecordSource): Step {
  // Mostly the first partition, so that one grows enough to roll and to lose whole files.
  const spec = PARTITIONS[random.below(2) * random.below(PARTITIONS.length)]!;
  const draw = random.below(100);
  if (draw < 62) return { kind: "append", spec, records: source.batch() };
  if (draw < 76) return { kind: "sync" };
  if (draw < 86) return { kind: "deleteBefore", spec, share: Math.min(1, 1.2 * random.next()) };
  if (draw < 96) return { kind: "maintain", budgetBytes: 2 ** (8 + random.below(9)) };
  return { kind: "read", spec };
}
