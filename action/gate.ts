// Verifies the engine and compares it with its base, through the command line, as a user would.

import { spawnSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { z } from "zod";
import { EXIT } from "../harness/cli/exit-codes.ts";
import { RESULT_FILES } from "./result.ts";

const LOGLAB = fileURLToPath(new URL("../harness/cli/main.js", import.meta.url));

const input = (name: string) => process.env[`INPUT_${name}`]?.trim() ?? "";
const flag = (name: string, value: string) => (value === "" ? [] : [`${name}=${value}`]);

/** Leaves its results in `folder`. Returns why the job must fail, or null. */
export function runGate(folder: string, event: unknown): string | null {
  checkInputs();
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  const [engine, build] = [input("ENGINE"), input("BUILD")];
  const loglab = (words: string[], resultFile: string) => {
    const { status, stdout } = spawnSync(process.execPath, [LOGLAB, ...words, "--json"], {
      stdio: ["ignore", "pipe", "inherit"],
      maxBuffer: 2 ** 28,
    });
    if (stdout.length > 0) writeFileSync(join(folder, resultFile), stdout);
    return { status, stdout };
  };

  let isDurabilityUnchecked = false;
  if (engine !== "" && input("VERIFY") !== "off") {
    if (build !== "" && spawnSync("/bin/sh", ["-c", build], { stdio: "inherit" }).status !== 0) {
      return "The build failed.";
    }
    const words = ["verify", `--engine=${engine}`, ...flag("--duration", input("VERIFY"))];
    const { status, stdout } = loglab(words, RESULT_FILES.verification);
    if (status !== EXIT.done) return "The engine did not pass loglab verify.";
    isDurabilityUnchecked = /"isDurabilityChecked": false/.test(stdout.toString());
  }

  const range = engine === "" ? null : rangeOf(event);
  const sides =
    range === null
      ? [input("BASE"), input("HEAD")]
      : [`--git=${range}`, `--engine=${engine}`, ...flag("--build", build)];
  const settings = [
    ...flag("--workload", input("WORKLOAD")),
    ...flag("--fail-over", input("FAIL_OVER")),
    ...flag("--budget", input("BUDGET")),
  ];
  const out = `--out=${join(folder, "run")}`;
  const { status } = loglab(
    ["compare", ...sides, ...settings, out, "--data-dir=."],
    RESULT_FILES.comparison,
  );
  if (status === EXIT.finding) return "loglab found a regression. The job's summary has it.";
  if (status !== EXIT.done && status !== EXIT.inconclusive) return "The comparison did not finish.";
  if (status === EXIT.done && !isDurabilityUnchecked) return null;
  const doubt = "The result is inconclusive. The job's summary says what is open.";
  if (input("INCONCLUSIVE") !== "pass") return doubt;
  console.log(`::warning::${doubt}`);
  return null;
}

function checkInputs(): void {
  if (process.env.GITHUB_EVENT_NAME === "pull_request_target") {
    throw new Error(
      "pull_request_target would run a fork's code with your secrets. Use pull_request.",
    );
  }
  const given = ["ENGINE", "BASE", "HEAD"].filter((name) => input(name) !== "").join();
  if (given !== "ENGINE" && given !== "BASE,HEAD") {
    throw new Error('Give the input "engine", or else both "base" and "head".');
  }
  if (!["fail", "pass"].includes(input("INCONCLUSIVE"))) {
    throw new Error('The input "inconclusive" is "fail" or "pass".');
  }
}

const pushEvent = z.object({
  before: z.string().regex(/^(?!0+$)[0-9a-f]+$/),
  forced: z.literal(false).optional(),
});

/** A pull request is checked out as its merge into the base. A push may bring several commits. */
function rangeOf(event: unknown): string {
  const git = (...words: string[]) => spawnSync("git", words, { encoding: "utf8" });
  if (git("rev-parse", "--is-shallow-repository").stdout.trim() === "true") {
    throw new Error('The checkout has too few commits. Give actions/checkout "fetch-depth: 0".');
  }
  const isPush = process.env.GITHUB_EVENT_NAME === "push";
  return `${(isPush && pushEvent.safeParse(event).data?.before) || "HEAD^1"}..HEAD`;
}
