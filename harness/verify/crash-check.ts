import type { DiskCall } from "../../engines/disk/faulty-disk.ts";
import { Random } from "../../workloads/random.ts";
import { type Crash, crashWorkload } from "./crash-workload.ts";
import { during } from "./failures.ts";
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

/** Crashes a seeded workload before each call that changes the disk. Returns the states judged. */
export async function checkCrashes(site: MemorySite, effort: Effort): Promise<number> {
  const { seed, steps, share } = effort;
  const random = new Random(seed, STREAM.faults);
  const trial = new Trial(site);
  const waiting: { label: string; fork: Trial }[] = [];
  let calls = 0;
  let judged = 0;

  // An engine's call cannot be paused, so crash states wait until its step is over.
  trial.plan = (call) => {
    const place = `call ${calls++} (${call.kind} ${call.path})`;
    for (const crash of sample(crashesBefore(call), share, random)) {
      waiting.push({ label: `${crash} before ${place}`, fork: trial.fork(crash) });
    }
    return undefined;
  };

  for (const [number, step] of crashWorkload(seed, steps).entries()) {
    await during(`seed ${seed}, step ${number} (${step.kind})`, async () => {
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
