import type { DiskCall } from "../../engines/disk/faulty-disk.ts";
import { Random } from "../../workloads/random.ts";
import { type Crash, crashWorkload, type Step } from "./crash-workload.ts";
import { during } from "./failures.ts";
import { PARTITIONS } from "./record-source.ts";
import { series } from "./records.ts";
import { changesDisk, checkRecovery, isSync } from "./recovery-check.ts";
import { type MemorySite, STREAM } from "./site.ts";
import { Trial } from "./trial.ts";

export interface Effort {
  seed: number;
  /** The length of the workload. */
  steps: number;
  /** The part of all crash or fault points to try, chosen by the seed. 1 tries every one. */
  share: number;
}

const TAIL_CUTS = 200;
const NAME_CRASHES = [...Array<Crash>(8).fill("mixture"), ...Array<Crash>(3).fill("kill")];

/** Crashes a seeded workload before each call that changes the disk. Returns the states judged. */
export function checkCrashes(site: MemorySite, { seed, steps, share }: Effort): Promise<number> {
  const random = new Random(seed, STREAM.faults);
  return during(`seed ${seed}`, () =>
    crashAlong(site, crashWorkload(seed, steps), random, (call) =>
      sample(crashesBefore(call), share, random),
    ),
  );
}

/** A store and its partitions are made only once, so a workload tries those moments too seldom. */
export async function checkCrashesInCreation(site: MemorySite): Promise<void> {
  const steps = PARTITIONS.map((spec): Step => ({ kind: "append", spec, records: series(1, 2) }));
  steps.splice(-1, 0, { kind: "sync" });
  await crashAlong(
    site,
    [{ kind: "open" }, ...steps, { kind: "close" }],
    new Random(1, STREAM.faults),
    (call) => (call.kind === "syncDirectory" ? NAME_CRASHES : []),
  );
}

/** Many cuts of one long unsynced tail, so that some leave whole batches behind a torn one. */
export async function checkCrashesInLongTail(site: MemorySite): Promise<void> {
  const appendOf = (first: number): Step => ({
    kind: "append",
    spec: PARTITIONS[0]!,
    records: series(first, 1, 150),
  });
  const tail = [2, 3, 4, 5].map(appendOf);
  const steps: Step[] = [{ kind: "open" }, appendOf(1), { kind: "sync" }, ...tail];
  const trial = new Trial(site.onNewDisk(1));
  const random = new Random(1, STREAM.faults);
  for (const step of steps) await trial.take(step);
  for (let cut = 0; cut < TAIL_CUTS; cut++) {
    await during(`power cut ${cut}`, () => checkRecovery(trial.fork("mixture"), random));
  }
}

async function crashAlong(
  site: MemorySite,
  steps: readonly Step[],
  random: Random,
  choose: (call: DiskCall) => readonly Crash[],
): Promise<number> {
  const trial = new Trial(site);
  const waiting: { label: string; fork: Trial }[] = [];
  let calls = 0;
  let judged = 0;

  // An engine's call cannot be paused, so crash states wait until its step is over.
  trial.plan = (call) => {
    const place = `call ${calls++} (${call.kind} ${call.path})`;
    for (const crash of choose(call)) {
      waiting.push({ label: `${crash} before ${place}`, fork: trial.fork(crash) });
    }
    return undefined;
  };

  for (const [number, step] of steps.entries()) {
    await during(`step ${number} (${step.kind})`, async () => {
      await trial.take(step);
      if (step.kind === "sync" || step.kind === "close") {
        waiting.push({ label: "lose-all after it", fork: trial.fork("lose-all") });
      }
      for (const { label, fork } of waiting.splice(0)) {
        await during(label, () => checkRecovery(fork, random));
        judged++;
      }
    });
  }
  return judged;
}

function crashesBefore(call: DiskCall): Crash[] {
  if (!changesDisk(call)) return [];
  // What is durable changes only at a sync, and just before one the most is at stake.
  if (isSync(call)) return ["kill", "keep-all", "mixture", "mixture", "lose-all"];
  return ["kill", "keep-all", "mixture"];
}

/** Rounds up or down by chance, so a share of a third or more leaves no call without a crash. */
function sample(crashes: Crash[], share: number, random: Random): Crash[] {
  const count = Math.floor(share * crashes.length + random.next());
  return Array.from({ length: count }, () => crashes.splice(random.below(crashes.length), 1)[0]!);
}
