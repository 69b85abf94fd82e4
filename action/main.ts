// The steps of the GitHub Action in ../action.yml. Inputs and the event come from the environment.

import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../engines/errors.ts";
import { postComment, pullRequestOf } from "./comment.ts";
import { runGate } from "./gate.ts";
import { readResult, resultMarkdown } from "./result.ts";

const { env } = process;
const folder = join(env.RUNNER_TEMP!, "loglab");

try {
  const event: unknown = JSON.parse(readFileSync(env.GITHUB_EVENT_PATH!, "utf8"));
  if (process.argv[2] === "gate") {
    const problem = runGate(folder, event);
    appendFileSync(env.GITHUB_STEP_SUMMARY!, `${resultMarkdown(readResult(folder))}\n`);
    if (problem !== null) throw new Error(problem);
  } else {
    const pullRequest = await pullRequestOf(event);
    const isPosted =
      pullRequest !== null && (await postComment(pullRequest, resultMarkdown(readResult(folder))));
    if (pullRequest !== null && !isPosted) {
      console.log(
        "::notice::This run may not comment, as a fork's may not. The result is in the job's summary.",
      );
    }
  }
} catch (error) {
  // On one line, so that no part of it can be read as another command to the runner.
  console.log(
    `::error::${messageOf(error)
      .replaceAll("%", "%25")
      .replace(/[\r\n]+/g, " ")}`,
  );
  process.exitCode = 1;
}
