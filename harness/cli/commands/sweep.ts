import { InputError } from "../../../workloads/input-error.ts";
import type { Experiment } from "../../experiments/experiment.ts";
import type { SweepOptions } from "../../experiments/sweep/sweep.ts";
import { EXIT } from "../exit-codes.ts";
import { defineCommand, text, texts, trialFlags } from "./flags.ts";

const MOST_SHARDS = 10_000;
/** A stored sweep has these already. */
const PLAN_FLAGS = [
  "vary",
  "shard",
  "engine",
  "set",
  "device",
  "cache",
  "duration",
  "repeat",
  "seed",
] as const;

export const sweep = defineCommand({
  usage: "sweep [workload]",
  summary: "Run a workload over a grid of parameters, and map which design wins where",
  flags: (command) =>
    command
      .positional("workload", { type: "string", describe: "A preset or a workload file" })
      .options({
        vary: {
          ...texts,
          describe: "name=a,b,c: a workload key, an engine option, device or cache; may repeat",
        },
        ...trialFlags,
        // Without a default, so that a seed given with --resume can be told from none.
        seed: {
          ...text,
          describe: trialFlags.seed.describe,
          defaultDescription: trialFlags.seed.default,
        },
        resume: {
          type: "string",
          describe: "Go on with a stopped sweep: that of --out, or of this folder",
        },
        shard: { ...text, describe: "I/N: run only the Ith of N parts, for loglab merge" },
        "dry-run": { type: "boolean", describe: "Only state the points and the trials" },
      }),
  examples: [
    ["loglab sweep append --vary batch=1,10,100 --set records=100k", "What batching buys"],
    [
      "loglab sweep lookup --vary indexIntervalBytes=512,4KiB,64KiB --vary device=hdd,nvme",
      "An option, on two devices",
    ],
    ["loglab sweep --resume my-sweep", "Go on after an interruption"],
  ],
  async run(flags) {
    const { readRunFlags } = await import("../run-flags.ts");
    const isResuming = flags.resume !== undefined;
    const workload = flags.workload === undefined ? [] : [flags.workload];
    const { json, ...given } = readRunFlags("sweep", { ...flags, workload }, []);
    const isResumingAlone = isResuming && PLAN_FLAGS.every((name) => flags[name] === undefined);
    if (workload.length === 0 && !isResumingAlone) {
      throw new InputError(
        'Name a workload, as in "loglab sweep append --vary batch=1,10,100", or give --resume FOLDER alone.',
      );
    }
    const options = {
      ...given,
      out: resumedFolder(flags.resume, given.out) ?? given.out,
      vary: flags.vary ?? [],
      hasDeviceFlag: flags.device !== undefined,
      shard: parseShard(flags.shard ?? null),
      isResuming,
    };
    return flags.dryRun ? showDryRun(options, json) : runAndPresent(options, json);
  },
});

async function showDryRun(options: SweepOptions, json: boolean): Promise<number> {
  const { prepareSweep } = await import("../../experiments/sweep/sweep.ts");
  const { printJson, showPlan } = await import("../present.ts");
  const experiment = await prepareSweep(options, true);
  showPlan(experiment, json);
  if (json) printJson({ points: experiment.run.workloads.length, trials: experiment.slots.length });
  return EXIT.done;
}

async function runAndPresent(options: SweepOptions, json: boolean): Promise<number> {
  const { shellCommand } = await import("../../../results/format.ts");
  const { hasReachedEnd } = await import("../../../results/run.ts");
  const { runSweep } = await import("../../experiments/sweep/sweep.ts");
  const { present, showPlan, tell, terminalWatch } = await import("../present.ts");
  let started: Experiment | undefined;
  const watch = terminalWatch((experiment) => showPlan((started = experiment), json));
  try {
    return await present(await runSweep(options, watch), json);
  } finally {
    if (started?.folder !== undefined && !hasReachedEnd(started.run)) {
      const dataDir = options.dataDir === null ? [] : ["--data-dir", options.dataDir];
      const command = shellCommand(["loglab", "sweep", "--resume", started.folder, ...dataDir]);
      tell(`To go on: ${command}`);
    }
  }
}

/** `flag` is empty where it is given without a folder. */
function resumedFolder(flag: string | undefined, out: string | null): string | null {
  const folder = flag || null;
  if (folder !== null && out !== null && folder !== out) {
    throw new InputError(
      `--resume ${folder} goes on in that folder, so --out ${out} has no use. Drop one.`,
    );
  }
  return folder;
}

function parseShard(text: string | null): { index: number; count: number } {
  const [, index, count] = (/^(\d+)\/(\d+)$/.exec(text?.trim() ?? "1/1") ?? []).map(Number);
  if (index && count && index <= count && count <= MOST_SHARDS) return { index, count };
  throw new InputError(
    `--shard ${text}: write it as I/N, with I from 1 to N and N at most ${MOST_SHARDS}, as in --shard 2/8.`,
  );
}
