// The flags of `loglab compare`, as options.

import type { Limits } from "../../results/comparison/comparison.ts";
import { DEFAULT_LIMIT } from "../../results/comparison/gating.ts";
import { ROLES } from "../../results/comparison/metric-roles.ts";
import { shellCommand } from "../../results/format.ts";
import { type Metric, METRIC_NAMES } from "../../results/metrics.ts";
import { InputError } from "../../workloads/input-error.ts";
import { parseDecimal, parseDuration } from "../../workloads/quantity-text.ts";
import { didYouMean, findName } from "../../workloads/suggest.ts";
import type { CompareOptions } from "../experiments/compare/plan.ts";
import type { PlantChoice } from "../experiments/compare/self-test-cases.ts";
import { type Flag, number, single } from "./flag-values.ts";
import { readRunFlags } from "./run-flags.ts";

export const FORMATS = ["table", "markdown", "json", "junit"] as const;
const DEFAULT_BUDGET_MS = 60_000;
const DEFAULT_PLANTS = ["none", "15%", "sync", "bytes=6%", "ladder"];
const DEFAULT_WORKLOAD = "append";
/** Many short pairs decide sooner than a few long ones. */
const DEFAULT_SIZE = "records=200k";

export type Format = (typeof FORMATS)[number];

export interface CompareFlags {
  base?: Flag;
  head?: Flag;
  workload?: string[] | undefined;
  failOver?: string[] | undefined;
  budget?: Flag;
  format?: Flag;
  git?: Flag;
  build?: Flag;
  engine?: string[] | undefined;
  baseline?: Flag;
  accept?: boolean | undefined;
  selfTest?: boolean | undefined;
  rounds?: Flag;
  plant?: string[] | undefined;
  set?: string[] | undefined;
  seed?: Flag;
  device?: string[] | undefined;
  cache?: Flag;
  dataDir?: Flag;
  out?: Flag;
  timeout?: Flag;
  json?: boolean | undefined;
}

const RUNNING = ["workload", "set", "seed", "device", "cache", "dataDir", "timeout"] as const;

/** What each way to compare takes, besides `--fail-over` and the format. */
const MODES = {
  "two run folders": ["base", "head", "out"],
  "two engines": ["base", "head", ...RUNNING, "budget", "out"],
  "--git": ["git", "build", "engine", ...RUNNING, "budget", "out"],
  "--baseline": ["baseline", "accept", "engine", ...RUNNING, "out"],
  "--self-test": ["selfTest", "rounds", "plant", "engine", ...RUNNING, "budget"],
} satisfies Record<string, (keyof CompareFlags)[]>;

type Mode = keyof typeof MODES;

/** A flag that would be passed over is a mistake, which could leave a gate weaker than it looks. */
export function checkFlagsFit(mode: Mode, flags: CompareFlags): void {
  const fitting: string[] = MODES[mode];
  const stray = Object.values(MODES)
    .flat()
    .find((name) => flags[name] !== undefined && !fitting.includes(name));
  if (stray === undefined) return;
  const written =
    stray === "base" || stray === "head" ? `"${String(flags[stray])}"` : flagName(stray);
  throw new InputError(`${written} does not go with ${mode}. See "loglab compare --help".`);
}

export function readCompareFlags(flags: CompareFlags): CompareOptions & { format: Format } {
  const { workload = [DEFAULT_WORKLOAD], seed = "1", timeout = "2m" } = flags;
  const isSized =
    flags.workload !== undefined || flags.set?.some((text) => /^records=/i.test(text));
  const set = [...(isSized ? [] : [DEFAULT_SIZE]), ...(flags.set ?? [])];
  return {
    ...readRunFlags("compare", { ...flags, workload, set, seed, timeout }),
    limits: parseLimits(flags.failOver ?? []),
    budgetMs: number("--budget", flags.budget, parseDuration, 1) ?? DEFAULT_BUDGET_MS,
    format: formatOf(flags),
    command: commandOf(flags),
  };
}

/** Repeats the comparison. It does not accept a baseline again, and keeps no folder. */
function commandOf(flags: CompareFlags): string {
  const names = new Set([...Object.values(MODES).flat(), "failOver"] as const);
  const words = [...names].flatMap((name) => {
    const values = [flags[name] ?? []].flat().filter((value) => typeof value === "string");
    if (name === "base" || name === "head") return values;
    return name === "out" ? [] : values.flatMap((value) => [flagName(name), value]);
  });
  return shellCommand(["loglab", "compare", ...words]);
}

function flagName(name: keyof CompareFlags): string {
  return `--${name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
}

function formatOf(flags: CompareFlags): Format {
  const written = single("--format", flags.format) ?? (flags.json ? "json" : "table");
  const format = findName(written, FORMATS);
  if (format === undefined) {
    throw new InputError(
      `--format ${written}: there is no such format.${didYouMean(written, FORMATS)} The formats are: ${FORMATS.join(", ")}.`,
    );
  }
  if (flags.json && format !== "json") {
    throw new InputError(`--json and --format ${written} contradict each other. Give one.`);
  }
  return format;
}

/** `--fail-over 5% --fail-over bytes_written=0%,latency_p99=20%,throughput=off` */
export function parseLimits(flags: readonly string[]): Limits {
  const limits: Limits = { general: DEFAULT_LIMIT, named: {} };
  const seen = new Set<Metric | null>();
  for (const text of flags.flatMap(splitList)) {
    const place = `--fail-over ${text}`;
    const [, name, written = ""] = /^(?:([^=]*)=)?(.*)$/s.exec(text)!;
    const metric = name === undefined ? null : metricNamed(name.trim(), place);
    if (seen.has(metric)) {
      throw new InputError(`${place}: ${metric ?? "the general limit"} is given twice.`);
    }
    seen.add(metric);
    if (metric === null) limits.general = parsePercentage(written, place);
    else limits.named[metric] = /^\s*off$/i.test(written) ? null : parsePercentage(written, place);
  }
  return limits;
}

export function parsePlants(flags: readonly string[] = DEFAULT_PLANTS): PlantChoice[] {
  return flags.flatMap(splitList).map((written) => {
    const text = written.toLowerCase();
    if (text === "none") return null;
    if (text === "sync") return { kind: "sync" };
    if (text === "ladder") return "ladder";
    const [, isBytes, size] = /^(bytes=)?([\d.,]+%)$/.exec(text) ?? [];
    const share = size === undefined ? 0 : parsePercentage(size, `--plant ${written}`);
    if (share > 0 && share <= 1) return { kind: isBytes ? "bytes" : "slowdown", share };
    throw new InputError(
      `--plant ${written}: write none, sync, ladder, a slowdown such as 15%, or bytes=6%. A size is above 0% and at most 100%.`,
    );
  });
}

/** A comma between digits is left for the number's own parser to complain of. */
function splitList(flag: string): string[] {
  return flag.split(/(?<!\d),|,(?!\d)/).map((part) => part.trim());
}

/** The sign is required, since 0.5 could be meant either way. Over 100% is allowed. */
function parsePercentage(text: string, place: string): number {
  const digits = /^\s*(?:(.+)%|(0))$/.exec(text);
  try {
    if (digits !== null) return parseDecimal(digits[1] ?? digits[2]!) / 100;
    throw new InputError(`"${text}" is not a percentage. Write it like 5% or 0.5%.`);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(`${place}: ${error.message}`);
  }
}

function metricNamed(name: string, place: string): Metric {
  const metric = findName(name, METRIC_NAMES);
  const gateable = METRIC_NAMES.filter((each) => ROLES[each].better !== null);
  if (metric === undefined) {
    throw new InputError(
      `${place}: there is no metric "${name}".${didYouMean(name, gateable)} The metrics are: ${gateable.join(", ")}.`,
    );
  }
  if (gateable.includes(metric)) return metric;
  throw new InputError(
    `${place}: neither more nor less ${metric} is worse, so it cannot be gated.`,
  );
}
