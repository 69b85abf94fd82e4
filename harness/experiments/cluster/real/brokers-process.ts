// The program that puts real brokers through a scenario. They are its children, and end with it.

import { messageOf } from "../../../../engines/errors.ts";
import { sendToRun, serveTask } from "../../../trial/supervised.ts";
import type { Failure } from "../../../trial/trial-task.ts";
import type { Loss } from "../model/audit.ts";
import type { Outcome } from "../model/simulate.ts";
import { enact, type RealTask } from "./enact.ts";

export type RealOutcome = ({ status: "ok" } & Outcome<Loss>) | Failure;

await serveTask(async (task: RealTask): Promise<RealOutcome> => {
  let activity = "starting";
  const report = (next = activity) => sendToRun({ activity: (activity = next) });
  try {
    return { status: "ok", ...(await enact(task, report)) };
  } catch (error) {
    const reason = `${messageOf(error)} (during ${activity})`;
    return { status: "failed", reason, isFinding: false };
  }
});
