// The program that `git bisect run` calls for each commit. Its exit code is git's answer.

import { readFileSync } from "node:fs";
import { messageOf } from "../../../engines/errors.ts";
import { escapeText } from "../../../results/format.ts";
import { interruptionSignal } from "../experiment.ts";
import type { BisectStep } from "./bisect.ts";
import { compareCommits } from "./commits.ts";
import { git } from "./work-trees.ts";

const ANSWERS = { good: 0, bad: 1, skipped: 125, interrupted: 130 };

const step = JSON.parse(readFileSync(process.argv[2]!, "utf8")) as BisectStep;
const commit = git(["rev-parse", "BISECT_HEAD"]);
const signal = interruptionSignal();
process.chdir(step.cwd);

const [answer, reason] = await compareCommits(
  { ...step, range: `${step.good}..${commit}` },
  { signal },
).then(
  ({ comparison: { verdict, failures } }): [keyof typeof ANSWERS, string?] => {
    if (verdict === "regressed" || verdict === "wrong-answer") return ["bad"];
    const isGood =
      verdict === "passed" || (step.limits.only!.length === 0 && failures.length === 0);
    return isGood ? ["good"] : ["skipped", failures[0]?.reason ?? "it could not be decided"];
  },
  (error: unknown): [keyof typeof ANSWERS, string] => ["skipped", messageOf(error)],
);
if (!signal.aborted) {
  const title = git(["log", "-1", "--no-show-signature", "--format=%h %s", commit, "--"]);
  console.error(escapeText(`${title}: ${answer}${reason ? `, as ${reason}` : ""}`));
}
process.exit(ANSWERS[signal.aborted ? "interrupted" : answer]);
