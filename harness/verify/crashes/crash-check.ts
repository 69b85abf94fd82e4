// Crashes a workload before each call that changes the disk, and judges every recovery.

import type { DiskCall } from "../../../engines/disk/faulty-disk.ts";
import { Random } from "../../../workloads/random.ts";
import { PARTITIONS } from "../record-source.ts";
import { series } from "../records.ts";
import { choosePoints, Meter, type Search } from "../search.ts";
import { type MemorySite, STREAM } from "../site.ts";
import { CRASH_NAMES, type Crash, type Step } from "./crash-workload.ts";
import { changesDisk, checkRecovery, isSync } from "./recovery-check.ts";
import { Trial } from "./trial.ts";

/** An instant of a workload, with the disk as it then was: synced and unsynced parts alike. */
interface Moment {
  copy: Trial;
  stepCount: number;
  /** The call that was about to be made, or null between steps. */
  call: DiskCall | null;
}

const TAIL_CUTS = 100;
const NAME_CRASHES = [...Array<Crash>(4).fill("mixture"), "kill", "kill"] as const;

export async function tryCrashes(
  site: MemorySite,
  steps: readonly Step[],
  search: Search,
  crashesAt: (moment: Moment) => readonly Crash[] = everyCrash,
): Promise<void> {
  const trial = new Trial(site);
  const moments: Moment[] = [];
  const keep = (call: DiskCall | null) => {
    const { stepCount } = trial;
    if (search.isShrinking && stepCount < steps.length) return;
    moments.push({ copy: trial.fork("kill"), stepCount, call });
  };
  trial.plan = (call) => {
    if (changesDisk(call)) keep(call);
    return undefined;
  };
  await trial.takeAll(steps, ({ kind }) => kind !== "crash" && keep(null));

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
    await trial.blame(`${CRASH_NAMES[crash]}, ${instant}`, stepCount, () =>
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
export function checkCrashesInCreation(site: MemorySite): Promise<void> {
  const steps = PARTITIONS.map((spec): Step => ({ kind: "append", spec, records: series(1, 2) }));
  steps.splice(-1, 0, { kind: "sync" });
  return tryCrashes(
    site,
    [{ kind: "open" }, ...steps, { kind: "close" }],
    wholeSearch(),
    ({ call }) => (call?.kind === "syncDirectory" ? NAME_CRASHES : []),
  );
}

/** Many cuts of one long unsynced tail, so that some leave whole batches behind a torn one. */
export function checkCrashesInLongTail(site: MemorySite): Promise<void> {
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
  return tryCrashes(site.onNewDisk(1), steps, wholeSearch(), ({ call, stepCount }) =>
    call === null && stepCount === steps.length ? Array<Crash>(TAIL_CUTS).fill("mixture") : [],
  );
}

function wholeSearch(): Search {
  return { seed: 1, points: Infinity, meter: new Meter() };
}
