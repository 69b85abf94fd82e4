// The program that is killed. It takes its steps on the real disk, and reports each that returns.

import { buffer } from "node:stream/consumers";
import { deserialize } from "node:v8";
import { RealDisk } from "../../../engines/disk/real-disk.ts";
import { findDesign } from "../../trial/designs/find-design.ts";
import { killOwnGroup, sendToRun } from "../../trial/supervised.ts";
import { changesDisk } from "../crashes/recovery-check.ts";
import { Trial } from "../crashes/trial.ts";
import { messageOf } from "../failures.ts";
import { Site } from "../site.ts";
import type { VictimReport, VictimTask } from "./kill-check.ts";

const task = deserialize(await buffer(process.stdin)) as VictimTask;
const { design, options, dir, isStrict, steps, kill } = task;
const send = (progress: VictimReport) => sendToRun({ progress });

const site = new Site(
  (_, disk) => findDesign(design)!.open({ ...options, dir, disk }),
  new RealDisk(),
  dir,
  isStrict,
);
const trial = new Trial(site);
let calls = 0;
trial.plan = (call) => {
  if (kill.at !== "call" || trial.stepCount <= kill.afterSteps || !changesDisk(call)) {
    return undefined;
  }
  if (calls++ < kill.afterCalls) return undefined;
  send({ diesBefore: call });
  killOwnGroup();
  return undefined;
};

try {
  for (const step of steps) {
    await trial.take(step);
    send({ acknowledged: trial.stepCount });
    if (kill.at === "acknowledgement" && trial.stepCount === kill.afterSteps) break;
  }
} catch (error) {
  send({ problem: messageOf(error) });
}
killOwnGroup();
