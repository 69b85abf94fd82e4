// `loglab bisect GOOD..BAD`: finds what has regressed between two commits, and then lets
// `git bisect run` find the commit. Each step compares one commit with GOOD, on those metrics alone.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import type { Change, Comparison } from "../../../results/comparison/comparison.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { sendSignal } from "../../../engines/adapters/plug-ins/process-tree.ts";
import { endWithUs } from "../../trial/children.ts";
import { type CommitOptions, compareCommits } from "./commits.ts";
import type { CompareWatch } from "./plan.ts";
import { ENVIRONMENT, git, resolveRange, withWorkTrees } from "./work-trees.ts";

const STEP_PROGRAM = fileURLToPath(new URL("./bisect-step-process.js", import.meta.url));

export interface BisectStep extends CommitOptions {
  good: string;
  /** The user's, from which the engine and the workloads are named. */
  cwd: string;
}

/** `--json` prints exactly this. */
export interface Bisection {
  /** Of the two ends. */
  comparison: Comparison;
  /** The names that `--fail-over` has for what was followed. */
  metrics: string[];
  /** One if it was found, and several if some could not be built or decided. */
  commits: { hash: string; subject: string }[];
}

export async function bisect(options: CommitOptions, watch: CompareWatch): Promise<Bisection> {
  const [good, bad] = resolveRange(options.range, "bisect");
  if (git(["merge-base", good.commit, bad.commit]) !== good.commit || good.commit === bad.commit) {
    throw new InputError(`${good.name} must be an earlier commit on the way to ${bad.name}.`);
  }
  const { comparison } = await compareCommits(options, watch);
  const metrics = followed(comparison.changes);
  if (metrics.length === 0 && comparison.verdict !== "wrong-answer") {
    return { comparison, metrics, commits: [] };
  }
  watch.onProgress?.(`Looking for the commit that changed ${metrics.join(", ") || "an answer"}`);
  const limits = { ...options.limits, only: metrics };
  const step: BisectStep = { ...options, limits, good: good.commit, cwd: process.cwd() };
  // A work tree has a bisection of its own, so one of the user's is not disturbed.
  const log = await withWorkTrees([bad], async ([tree]) => {
    const stepPath = join(tree!.root, "..", "step.json");
    writeFileSync(stepPath, JSON.stringify(step));
    const inTree = ["-C", tree!.root, "bisect"];
    git([...inTree, "start", "--no-checkout", bad.commit, good.commit, "--"]);
    await runGit([...inTree, "run", process.execPath, STEP_PROGRAM, stepPath], watch.signal);
    return git([...inTree, "log"]);
  });
  const found = log.matchAll(/^# (?:possible )?first bad commit: \[(\w+)\] (.*)$/gm);
  const commits = Array.from(found, ([, hash, subject]) => ({ hash: hash!, subject: subject! }));
  return { comparison, metrics, commits };
}

/**
 * Counts decide a step in seconds, and for certain, so the timings are followed only without one.
 * What was accepted is followed only if nothing else has regressed, or its commit would get the blame.
 */
function followed(changes: readonly Change[]): string[] {
  const wanted = changes.some(({ verdict }) => verdict === "regressed") ? "regressed" : "accepted";
  const regressed = changes.filter(({ verdict }) => verdict === wanted);
  const counts = regressed.filter(({ isExact }) => isExact);
  const names = (counts.length > 0 ? counts : regressed).map(
    ({ phase, metric }) => `${phase}.${metric}`,
  );
  return [...new Set(names)];
}

async function runGit(words: string[], signal: AbortSignal): Promise<void> {
  const child = spawn("git", words, {
    env: ENVIRONMENT,
    stdio: ["ignore", "pipe", 2],
    detached: true,
  });
  endWithUs(child);
  // To the whole group, so that a step can remove its own work trees. Its output closes when it has.
  const interrupt = () => sendSignal(-child.pid!, "SIGINT");
  signal.addEventListener("abort", interrupt);
  await Promise.all([text(child.stdout!), once(child, "close")]);
  signal.removeEventListener("abort", interrupt);
}
