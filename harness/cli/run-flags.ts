import { parseCount, parseDuration } from "../../workloads/quantities.ts";
import { type Flag, number, shellCommand, single } from "./flag-values.ts";

const MOST_TRIALS = 1000;
/** Node's timers end here. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

export interface RunFlags {
  workload?: string[] | undefined;
  engine?: string[] | undefined;
  set?: string[] | undefined;
  duration?: Flag;
  repeat: Flag;
  seed: Flag;
  dataDir?: Flag;
  out?: Flag;
  timeout: Flag;
  json?: boolean | undefined;
}

export interface RunSettings {
  workloads: string[];
  engines: string[];
  set: string[];
  durationMs: number | null;
  repeat: number;
  seed: number;
  dataDir: string | null;
  out: string | null;
  timeoutMs: number;
  /** Repeats the run, into a new folder. */
  command: string;
}

export function readRunFlags(flags: RunFlags): RunSettings {
  const workloads = flags.workload?.length ? flags.workload : ["tour"];
  const engines = flags.engine ?? [];
  const set = flags.set ?? [];
  const duration = single("--duration", flags.duration);
  const dataDir = single("--data-dir", flags.dataDir);
  const repeat = number("--repeat", flags.repeat, parseCount, 1, MOST_TRIALS)!;
  const seed = number("--seed", flags.seed, parseCount, 0)!;
  const words = [
    ["loglab", "run", ...workloads],
    engines.flatMap((engine) => ["--engine", engine]),
    set.flatMap((setting) => ["--set", setting]),
    duration === null ? [] : ["--duration", duration],
    dataDir === null ? [] : ["--data-dir", dataDir],
    ["--repeat", String(repeat), "--seed", String(seed)],
  ];
  return {
    workloads,
    engines,
    set,
    durationMs: number("--duration", flags.duration, parseDuration, 1),
    repeat,
    seed,
    dataDir,
    out: single("--out", flags.out),
    timeoutMs: Math.min(LONGEST_TIMEOUT_MS, number("--timeout", flags.timeout, parseDuration, 1)!),
    command: shellCommand(words.flat()),
  };
}
