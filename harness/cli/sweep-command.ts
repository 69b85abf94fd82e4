import { hasReachedEnd, type Run } from "../../results/run.ts";
import { loadRun } from "../../results/run-folder.ts";
import { InputError } from "../../workloads/input-error.ts";
import { checkPlaces, makeRunFolder, type Places } from "../experiments/folders.ts";
import { holdRunFolder } from "../experiments/run-lock.ts";
import { planSweep } from "../experiments/sweep/plan-sweep.ts";
import {
  checkResumable,
  type EarlierSweep,
  findEarlierSweep,
  slotsLeft,
} from "../experiments/sweep/resume.ts";
import { conduct, emptyRun } from "../experiments/experiment.ts";
import { present, terminalWatch } from "./present.ts";
import { trialFlags } from "./commands/flags.ts";
import { EXIT } from "./exit-codes.ts";
import { type Flag, single } from "./flag-values.ts";
import { shellCommand } from "../../results/format.ts";
import { type RunFlags, type RunSettings, readRunFlags } from "./run-flags.ts";
import { describeSweepPlan, sweepPlanJson } from "./sweep-text.ts";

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

interface SweepFlags extends Omit<RunFlags, "workload" | "replay" | "seed"> {
  seed?: Flag;
  workload?: string | undefined;
  vary?: string[] | undefined;
  shard?: Flag;
  /** Empty where it is given without a folder. */
  resume?: Flag;
  dryRun?: boolean | undefined;
}

/** Returns the exit code. */
export async function sweepCommand(flags: SweepFlags): Promise<number> {
  const given = readRunFlags("sweep", {
    ...flags,
    workload: [flags.workload ?? ""],
    seed: flags.seed ?? trialFlags.seed.default,
  });
  const isResuming = flags.resume !== undefined;
  const settings = { ...given, out: resumedFolder(flags.resume, given.out) ?? given.out };
  const isDryRun = flags.dryRun ?? false;
  const places = checkPlaces(settings.out, settings.dataDir, { isResuming, isDryRun });
  const fresh = flags.workload === undefined ? null : await planRun(flags, settings, places);
  if (fresh === null && (!isResuming || PLAN_FLAGS.some((name) => flags[name] !== undefined))) {
    throw new InputError(
      'Name a workload, as in "loglab sweep append --vary batch=1,10,100", or give --resume FOLDER alone.',
    );
  }
  const earlier = isResuming ? findEarlierSweep(settings.out, fresh?.run ?? null) : null;
  if (earlier !== null) checkResumable(earlier, fresh?.run ?? null, places);
  const run = earlier?.run ?? fresh!.run;

  const slots = slotsLeft(run);
  const say = settings.json ? console.error : console.log;
  say(describeSweepPlan(run, slots, fresh?.notices ?? []));
  if (isDryRun) {
    if (settings.json) console.log(JSON.stringify(sweepPlanJson(run, slots), null, 2));
    return EXIT.done;
  }
  const folder = earlier ? takeOver(earlier) : makeRunFolder(places, new Date(run.startedAt));
  try {
    return await present(
      await conduct({ ...settings, run, folder, places, slots }, terminalWatch()),
      settings.json,
    );
  } finally {
    const dataDir = settings.dataDir === null ? [] : ["--data-dir", settings.dataDir];
    const command = shellCommand(["loglab", "sweep", "--resume", folder, ...dataDir]);
    if (!hasReachedEnd(run)) console.error(`To go on: ${command}`);
  }
}

function takeOver({ folder, run }: EarlierSweep): string {
  holdRunFolder(folder, { isResuming: true });
  if (loadRun(folder).trials.length === run.trials.length) return folder;
  throw new InputError(`Another loglab has just added trials to ${folder}. Resume it again.`);
}

async function planRun(flags: SweepFlags, settings: RunSettings, places: Places) {
  const { index, shardCount } = parseShard(single("--shard", flags.shard));
  const vary = flags.vary ?? [];
  const { axes, shardOfPoint, notices, ...plan } = await planSweep({
    ...settings,
    vary,
    hasDeviceFlag: flags.device !== undefined,
    shardCount,
    dataDir: places.existingDataDir,
    freeBytes: places.freeBytes,
  });
  const extra = [
    ...vary.flatMap((flag) => ["--vary", flag]),
    ...(shardCount > 1 ? ["--shard", `${index}/${shardCount}`] : []),
  ];
  const command = `${settings.command} ${shellCommand(extra)}`;
  const empty = emptyRun(plan, { ...settings, command }, places);
  const { machine, commit, startedAt } = empty;
  const shard = { index, machine, commit, startedAt, dataDir: settings.dataDir };
  const sweep = { axes, shardCount, shardOfPoint, shards: [shard] };
  // As it will be stored, so that it compares equal to what was.
  return { run: JSON.parse(JSON.stringify({ ...empty, sweep })) as Run, notices };
}

function resumedFolder(flag: Flag, out: string | null): string | null {
  const folder = flag === "" ? null : single("--resume", flag);
  if (folder !== null && out !== null && folder !== out) {
    throw new InputError(
      `--resume ${folder} goes on in that folder, so --out ${out} has no use. Drop one.`,
    );
  }
  return folder;
}

function parseShard(text: string | null): { index: number; shardCount: number } {
  const [, index, shardCount] = (/^(\d+)\/(\d+)$/.exec(text?.trim() ?? "1/1") ?? []).map(Number);
  if (index && shardCount && index <= shardCount && shardCount <= MOST_SHARDS)
    return { index, shardCount };
  throw new InputError(
    `--shard ${text}: write it as I/N, with I from 1 to N and N at most ${MOST_SHARDS}, as in --shard 2/8.`,
  );
}
