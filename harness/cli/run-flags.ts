import { InputError } from "../../workloads/input-error.ts";
import { parseCount, parseDuration } from "../../workloads/quantities.ts";

const MOST_TRIALS = 1000;
/** Node's timers end here. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

/** yargs gives an array for a flag that is repeated. */
type Flag = string | string[] | undefined;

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
  const repeat = number("--repeat", flags.repeat, parseCount, 1, MOST_TRIALS);
  const seed = number("--seed", flags.seed, parseCount, 0, Number.MAX_SAFE_INTEGER);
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
    durationMs:
      duration === null ? null : number("--duration", duration, parseDuration, 1, Infinity),
    repeat,
    seed,
    dataDir,
    out: single("--out", flags.out),
    timeoutMs: Math.min(
      LONGEST_TIMEOUT_MS,
      number("--timeout", flags.timeout, parseDuration, 1, Infinity),
    ),
    command: words.flat().map(quoteForShell).join(" "),
  };
}

function single(name: string, flag: Flag): string | null {
  if (Array.isArray(flag))
    throw new InputError(`${name} is given ${flag.length} times. Give it once.`);
  if (flag === "") throw new InputError(`${name} is empty. Give it a value.`);
  return flag ?? null;
}

function number(
  name: string,
  flag: Flag,
  parse: (text: string) => number,
  least: number,
  most: number,
): number {
  const text = single(name, flag)!;
  let value: number;
  try {
    value = parse(text);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(`${name} ${text}: ${error.message}`);
  }
  if (value < least)
    throw new InputError(
      `${name} ${text}: it must be ${least === 0 ? "zero or more" : "above zero"}.`,
    );
  if (value > most) throw new InputError(`${name} ${text}: it must be at most ${most}.`);
  return value;
}

function quoteForShell(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
