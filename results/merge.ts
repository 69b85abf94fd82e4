// Joins the shards of a sweep.

import { planDifference } from "./differences.ts";
import { statusAtEnd, type Run, type Sweep } from "./run.ts";
import { RunFolderError } from "./run-folder.ts";
import { withTrialWarnings } from "./warnings.ts";

export interface Part {
  /** How to name it in an error. */
  folder: string;
  run: Run;
}

/** A part may itself be a merge, so that a late shard can be added. */
export function mergeShards(parts: readonly Part[]): Run {
  const first = parts[0]!;
  const owners = new Map<number, string>();
  for (const { folder, run } of parts) {
    if (run.sweep === null)
      throw new RunFolderError(`${folder} is a plain run, not a shard of a sweep.`);
    const difference = planDifference(first.run, run);
    if (difference !== null) {
      throw new RunFolderError(
        `${first.folder} and ${folder} are not of one sweep. They differ in ${difference}.`,
      );
    }
    if (run.loglabVersion !== first.run.loglabVersion) {
      throw new RunFolderError(
        `${first.folder} is from loglab ${first.run.loglabVersion} and ${folder} from ${run.loglabVersion}, whose engines may differ.`,
      );
    }
    for (const { index } of run.sweep.shards) {
      const owner = owners.get(index);
      if (owner !== undefined) {
        throw new RunFolderError(
          `${owner} and ${folder} both hold shard ${index}/${run.sweep.shardCount}. Leave one out.`,
        );
      }
      owners.set(index, folder);
    }
  }

  const runs = parts.map(({ run }) => run);
  runs.sort((left, right) => left.sweep!.shards[0]!.index - right.sweep!.shards[0]!.index);
  const shards = runs
    .flatMap(({ sweep }) => sweep!.shards)
    .sort((left, right) => left.index - right.index);
  const merged: Run = {
    ...runs[0]!,
    startedAt: runs.map(({ startedAt }) => startedAt).sort()[0]!,
    command: runs[0]!.command.replace(/ --shard \d+\/\d+$/, ""),
    sweep: { ...runs[0]!.sweep!, shards },
    trials: runs.flatMap(({ trials }) => trials),
    warnings: runs.flatMap(({ warnings }) => warnings),
  };
  const { missing, unfinished } = absentShards(merged);
  return withTrialWarnings({
    ...merged,
    status: missing.length + unfinished.length > 0 ? "interrupted" : statusAtEnd(merged.trials),
  });
}

/** The numbers of the shards whose points a sweep lacks, and of those that stopped early. */
export function absentShards({ sweep, workloads, trials }: Run): {
  missing: number[];
  unfinished: number[];
} {
  const { shardOfPoint, shards } = sweep as Sweep;
  const trialsLeft = new Map(
    workloads.map((each) => [each.name, each.repeat * Object.keys(each.engineOptions).length]),
  );
  for (const { workload } of trials) trialsLeft.set(workload, trialsLeft.get(workload)! - 1);
  const wanting = new Set(
    shardOfPoint.filter((_, point) => trialsLeft.get(workloads[point]!.name)! > 0),
  );
  const present = shards.map(({ index }) => index);
  return {
    missing: [...new Set(shardOfPoint)]
      .filter((index) => !present.includes(index))
      .sort((left, right) => left - right),
    unfinished: present.filter((index) => wanting.has(index)),
  };
}
