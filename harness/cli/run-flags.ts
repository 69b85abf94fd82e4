import { parseCount, parseDuration } from "../../workloads/quantity-text.ts";
import { parsePageCache, REAL } from "../experiments/devices.ts";
import type { RunOptions } from "../experiments/plan.ts";
import { type Flag, number, single } from "./flag-values.ts";
import { shellCommand } from "../../results/format.ts";

const MOST_TRIALS = 1000;
/** Node's timers end here. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

export interface RunFlags {
  workload?: string[] | undefined;
  replay?: string[] | undefined;
  device?: string[] | undefined;
  cache?: Flag;
  engine?: string[] | undefined;
  set?: string[] | undefined;
  duration?: Flag;
  repeat?: Flag;
  seed: Flag;
  dataDir?: Flag;
  out?: Flag;
  timeout: Flag;
  json?: boolean | undefined;
}

export type RunSettings = RunOptions & { json: boolean };

export function readRunFlags(
  commandName: string,
  flags: RunFlags,
  defaultWorkloads = ["tour"],
): RunSettings {
  const replays = flags.replay ?? [];
  const workloads =
    flags.workload?.length || replays.length ? (flags.workload ?? []) : defaultWorkloads;
  const devices = flags.device ?? [];
  const cache = single("--cache", flags.cache);
  const engines = flags.engine ?? [];
  const set = flags.set ?? [];
  const duration = single("--duration", flags.duration);
  const dataDir = single("--data-dir", flags.dataDir);
  const repeat = number("--repeat", flags.repeat, parseCount, 1, MOST_TRIALS);
  const seed = number("--seed", flags.seed, parseCount, 0)!;
  const words = [
    ["loglab", commandName, ...workloads],
    repeated("--replay", replays),
    repeated("--engine", engines),
    repeated("--device", devices),
    repeated("--cache", [cache]),
    repeated("--set", set),
    repeated("--duration", [duration]),
    repeated("--data-dir", [dataDir]),
    repeated("--repeat", [repeat]),
    repeated("--seed", [seed]),
  ];
  return {
    workloads,
    replays,
    engines,
    devices: devices.length > 0 ? devices : [REAL],
    pageCacheBytes: cache === null ? null : parsePageCache("--cache", cache),
    set,
    durationMs: number("--duration", flags.duration, parseDuration, 1),
    repeat,
    seed,
    dataDir,
    out: single("--out", flags.out),
    timeoutMs: Math.min(LONGEST_TIMEOUT_MS, number("--timeout", flags.timeout, parseDuration, 1)!),
    json: flags.json ?? false,
    command: shellCommand(words.flat()),
  };
}

function repeated(flag: string, values: readonly (string | number | null)[]): string[] {
  return values.flatMap((value) => (value === null ? [] : [flag, String(value)]));
}
