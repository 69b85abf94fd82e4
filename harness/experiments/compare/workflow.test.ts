// The last step of the workflow that users copy, in GitHub's shell, with a stand-in for loglab.

import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { EXIT } from "../../cli/exit-codes.ts";
import { refusalOf } from "../../../tests/manual/parser.fixture.ts";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";

const { env, jobs } = parse(readFileSync("examples/github-actions.yml", "utf8"));

test.each([
  { code: EXIT.done, status: 0, warns: false },
  { code: EXIT.finding, status: 1, warns: false },
  { code: EXIT.couldNotFinish, status: 3, warns: false },
  { code: EXIT.inconclusive, status: 0, warns: true },
])("after exit code $code, the job ends with $status", ({ code, status, warns }) => {
  const summary = join(scratchFolder(), "summary.md");
  const script = `npx() { printf '%s\\n' "$@"; return ${code}; }\n${jobs.compare.steps.at(-1).run}`;
  const ended = spawnSync("bash", ["--norc", "-eo", "pipefail", "-c", script], {
    env: { ...process.env, ...env, GITHUB_STEP_SUMMARY: summary },
    encoding: "utf8",
  });
  expect([ended.status, ended.stdout.includes("::warning::")]).toEqual([status, warns]);

  const words = readFileSync(summary, "utf8").trim().split("\n");
  expect(words).toEqual(expect.arrayContaining([env.ENGINE, env.BUILD]));
  expect(refusalOf(words.slice(words.indexOf("loglab") + 1))).toBeNull();
});
