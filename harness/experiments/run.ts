// `loglab run`: from what a person asks for to a finished run.

import { inputWarning } from "../../results/warnings.ts";
import { shellCommand } from "../../results/format.ts";
import { withoutLogins } from "../trial/logins.ts";
import { InputError } from "../../workloads/input-error.ts";
import { parseBounded, parseCount, parseDuration } from "../../workloads/quantity-text.ts";
import { parsePageCache, REAL } from "./devices.ts";
import { conduct, emptyRun, type Finished, type Watch } from "./experiment.ts";
import { checkPlaces } from "./folders.ts";
import { makePlan, type RunOptions } from "./plan.ts";
import { scheduleTrials } from "./schedule.ts";

const MOST_TRIALS = 1000;
const SCALES = { least: 0.01, most: 1000 };
/** What the tour gets unless it is told otherwise. More trials would not fit into two minutes. */
const TOUR = { name: "tour", devices: [REAL, "hdd"], realTrials: 3, simulationLanes: 2 };
/** Node's timers end here. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

export async function runWorkloads(options: RunOptions, watch: Watch): Promise<Finished> {
  const places = checkPlaces(options.out, options.dataDir);
  const { existingDataDir: dataDir, freeBytes } = places;
  const plan = await makePlan({ ...options, dataDir, freeBytes });
  const isTour = String(options.workloads) === TOUR.name;
  if (isTour && options.repeat === null) {
    for (const each of plan.workloads) each.repeat = Math.min(each.repeat, TOUR.realTrials);
  }
  const run = emptyRun(plan, options, places);
  const slots = scheduleTrials(plan);
  const { timeoutMs } = options;
  const simulationLanes = isTour ? TOUR.simulationLanes : 1;
  run.warnings.push(...plan.notices.map(inputWarning));
  return conduct({ run, slots, places, timeoutMs, notices: plan.notices, simulationLanes }, watch);
}

type List = "workloads" | "replays" | "engines" | "devices" | "set";
type Single = "cache" | "duration" | "scale" | "repeat" | "seed" | "dataDir" | "out" | "timeout";

/** Options as people write them, in flags or in a program: `16MiB`, `5s`, `1k`. */
export type WrittenOptions = { [Name in List]?: string[] | undefined } & {
  [Name in Single]?: string | null | undefined;
};

export function parseRunOptions(commandName: string, written: WrittenOptions): RunOptions {
  const { workloads = [], replays = [], engines = [], devices = [], set = [] } = written;
  const { cache = null, duration = null, dataDir = null, out = null } = written;
  const repeat = written.repeat
    ? parseBounded("--repeat", written.repeat, parseCount, 1, MOST_TRIALS)
    : null;
  const scale = written.scale ? parseScale(written.scale, written) : null;
  const seed = parseBounded("--seed", written.seed ?? "1", parseCount, 0);
  const timeoutMs = parseBounded("--timeout", written.timeout ?? "2m", parseDuration, 1);
  // Other engines, and workers, may not run on a simulated device.
  const isPlainTour =
    commandName === "run" &&
    String(workloads) === TOUR.name &&
    replays.length + engines.length === 0 &&
    !set.some((text) => /^\s*workers\b/i.test(text));
  const words = [
    ["loglab", commandName, ...workloads],
    repeated("--replay", replays),
    repeated("--engine", engines.map(withoutLogins)),
    repeated("--device", devices),
    repeated("--cache", [cache]),
    repeated("--set", set),
    repeated("--duration", [duration]),
    repeated("--scale", [scale]),
    repeated("--data-dir", [dataDir]),
    repeated("--repeat", [repeat]),
    repeated("--seed", [seed]),
  ];
  return {
    workloads,
    replays,
    engines,
    devices: devices.length > 0 ? devices : isPlainTour ? TOUR.devices : [REAL],
    pageCacheBytes: cache === null ? null : parsePageCache("--cache", cache),
    set,
    durationMs: duration === null ? null : parseBounded("--duration", duration, parseDuration, 1),
    scale: scale ?? 1,
    repeat,
    seed,
    dataDir,
    out,
    timeoutMs: Math.min(LONGEST_TIMEOUT_MS, timeoutMs),
    command: shellCommand(words.flat()),
  };
}

function parseScale(text: string, { duration, replays = [] }: WrittenOptions): number {
  const scale = Number(text.trim().replace(/[x×]$/i, ""));
  const refuse = (problem: string) => new InputError(`--scale ${text}: ${problem}`);
  if (!(scale >= SCALES.least && scale <= SCALES.most))
    throw refuse(`it must be a number from ${SCALES.least} to ${SCALES.most}, such as 4.`);
  if (duration) throw refuse("--duration also decides the size of the stores. Keep one.");
  if (replays.length > 0) throw refuse("a replay's size is given with --set records=N.");
  return scale;
}

function repeated(flag: string, values: readonly (string | number | null)[]): string[] {
  return values.flatMap((value) => (value === null ? [] : [flag, String(value)]));
}
