// The program that is killed. It takes its steps on the real disk, and reports each that returns.

import { buffer } from "node:stream/consumers";
import { deserialize } from "node:v8";
import { RealDisk } from "../../../engines/disk/real-disk.ts";
import { findDesign } from "../../trial/designs.ts";
import { killOwnGroup, sendToRun } from "../../trial/supervised.ts";
import { changesDisk } from "./crash-check.ts";
import { CrashRun } from "./crash-run.ts";
import { messageOf } from "../failures.ts";
import { TestStore } from "../test-store.ts";
import type { KillReport, KillTask } from "./kill-check.ts";

const task = deserialize(await buffer(process.stdin)) as KillTask;
const { design, options, dir, isStrict, steps, kill } = task;
const send = (progress: KillReport) => sendToRun({ progress });

const store = new TestStore(
  (_, disk) => findDesign(design)!.open({ ...options, dir, disk }),
  new RealDisk(),
  dir,
  isStrict,
);
const run = new CrashRun(store);
let calls = 0;
run.plan = (call) => {
  if (kill.at !== "call" || run.stepCount <= kill.afterSteps || !changesDisk(call)) {
    return undefined;
  }
  if (calls++ < kill.afterCalls) return undefined;
  send({ diesBefore: call });
  killOwnGroup();
  return undefined;
};

try {
  for (const step of steps) {
    await run.take(step);
    send({ acknowledged: run.stepCount, takesEncoded: run.takesEncoded });
    if (kill.at === "acknowledgement" && run.stepCount === kill.afterSteps) break;
  }
} catch (error) {
  send({ problem: messageOf(error) });
}
killOwnGroup();
