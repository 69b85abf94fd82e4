// The program that runs one trial. It loads no parser and no chart, so that its memory and its
// compiled code are the engine's.

import { rmSync, writeSync } from "node:fs";
import { json } from "node:stream/consumers";
import { RealDisk } from "../../engines/disk/real-disk.ts";
import { systemCode } from "../../engines/errors.ts";
import { openEngine } from "../../engines/open-engine.ts";
import { ENGINES } from "../../engines/registry.ts";
import { BASELINES } from "./baselines.ts";
import { fitsOnDisk, isNearlyFull } from "./disk-space.ts";
import { WrongAnswer } from "./load/answers.ts";
import { RealClock } from "./load/clock.ts";
import type { Contender } from "./trial/contender.ts";
import { runTrial } from "./trial/run-trial.ts";
import { MESSAGE_DESCRIPTOR, type TrialMessage, type TrialTask } from "./trial-task.ts";

const QUIET_MS = 100;
const REHEARSAL_CACHE_BYTES = 2 ** 20;

const task = (await json(process.stdin)) as TrialTask;
let activity = "starting";
let lastSentAt = 0;
let isDiskLow = false;

try {
  const phases = await runTrial({
    workload: task.workload,
    contender: contenderFor(task),
    seed: task.seed,
    dir: task.dir,
    surroundings: {
      clock: new RealClock(),
      disk: new RealDisk(),
      hasRoom: (records, bytes) =>
        task.design === "null" || (!isDiskLow && fitsOnDisk(records, bytes, task.freeBytes)),
      heartbeat() {
        if (performance.now() - lastSentAt < QUIET_MS) return;
        send({ activity });
        // The estimate cannot know what an engine holds on to past retention.
        isDiskLow = isNearlyFull(task.dir, task.freeBytes);
      },
    },
    announce(next) {
      activity = next;
      send({ activity });
    },
  });
  send({ outcome: { status: "ok", phases } });
} catch (error) {
  const reason = `${error instanceof Error ? error.message : String(error)} (during ${activity})`;
  const isFinding = error instanceof WrongAnswer || systemCode(error) === "CORRUPT";
  send({ outcome: { status: "failed", reason, isFinding } });
}

function contenderFor({ design, options }: TrialTask): Contender {
  const baseline = BASELINES.find(({ name }) => name === design);
  if (baseline !== undefined) return { isBaseline: true, open: (site) => baseline.open(site) };
  return {
    isBaseline: false,
    open: ({ dir, disk, onEvent, isRehearsal }) =>
      openEngine(design, {
        ...(isRehearsal ? withSmallCache(design, options) : options),
        dir,
        disk,
        onEvent,
      }),
  };
}

/** Leaves out the options that scale with the cache, so that they shrink with it. */
function withSmallCache(design: string, options: TrialTask["options"]): TrialTask["options"] {
  const table = ENGINES.find(({ name }) => name === design)?.options ?? {};
  const fixed = Object.entries(options).filter(([name]) => {
    const spec = table[name];
    return spec?.kind !== "bytes" || typeof spec.default !== "function";
  });
  const cacheBytes = Math.min(Number(options.cacheBytes), REHEARSAL_CACHE_BYTES);
  return { ...Object.fromEntries(fixed), cacheBytes };
}

/** Written synchronously, because a trial never returns to the event loop. */
function send(message: TrialMessage): void {
  const line = Buffer.from(`${JSON.stringify(message)}\n`);
  try {
    for (let done = 0; done < line.length; ) done += writeSync(MESSAGE_DESCRIPTOR, line, done);
  } catch {
    // The run was killed, so nobody else is left to clear up.
    rmSync(task.storesDir, { recursive: true, force: true });
    process.exit(3);
  }
  lastSentAt = performance.now();
}
