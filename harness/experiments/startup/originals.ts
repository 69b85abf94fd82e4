// The stores that trials copy. Each engine makes its own once, at its first trial.

import { mkdtempSync, renameSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { type Supervision, supervise } from "../../trial/supervise.ts";
import type { Failure, TrialOutcome } from "../../trial/trial-task.ts";
import { type Original, type Step, type Subject, storePathIn } from "./steps.ts";

const STEP_PROGRAM = fileURLToPath(new URL("./step-process.js", import.meta.url));

/** A store of each size as a kill left it, and the same once it was recovered, checked and closed. */
interface Originals {
  status: "ok";
  crashed: Original[];
  closed: Original[];
}

export function superviseStep(step: Step, supervision: Supervision): Promise<TrialOutcome> {
  return supervise<TrialOutcome>(STEP_PROGRAM, step, supervision);
}

export async function makeOriginals(
  subject: Subject,
  sizes: readonly Omit<Original, "path">[],
  supervision: Supervision,
): Promise<Originals | Failure> {
  const home = mkdtempSync(join(subject.storesDir, "originals-"));
  const made: Originals = { status: "ok", crashed: [], closed: [] };
  for (const size of sizes) {
    const keep = (state: "crashed" | "closed"): Original => {
      const original = { ...size, path: join(home, `${state}-${size.records}`) };
      renameSync(storePathIn(subject), original.path);
      made[state].push(original);
      return original;
    };
    const { records } = size;
    const filled = await superviseStep({ step: "fill", subject, records }, supervision);
    if (filled.status === "failed") return filled;
    const crashed = keep("crashed");
    const recovered = await superviseStep({ step: "recover", subject, crashed }, supervision);
    if (recovered.status === "failed") return recovered;
    keep("closed");
  }
  return made;
}
