import type { Limits } from "../../../results/comparison/comparison.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { parseDuration } from "../../../workloads/quantity-text.ts";
import { didYouMean, findName } from "../../../workloads/suggest.ts";
import { type Flag, number, single } from "../../cli/flag-values.ts";
import { type RunSettings, readRunFlags } from "../../cli/run-flags.ts";
import { parseLimits } from "./fail-over.ts";

export const FORMATS = ["table", "markdown", "json", "junit"] as const;
const DEFAULT_BUDGET_MS = 60_000;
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
  timeout?: Flag;
  json?: boolean | undefined;
}

export interface CompareSettings extends RunSettings {
  limits: Limits;
  budgetMs: number;
  format: Format;
}

const RUNNING = ["workload", "set", "seed", "device", "cache", "dataDir", "timeout"] as const;

/** What each way to compare takes, besides `--fail-over` and the format. */
const MODES = {
  "two run folders": ["base", "head"],
  "two engines": ["base", "head", ...RUNNING, "budget"],
  "--git": ["git", "build", "engine", ...RUNNING, "budget"],
  "--baseline": ["baseline", "accept", "engine", ...RUNNING],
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
    stray === "base" || stray === "head"
      ? `"${String(flags[stray])}"`
      : `--${stray.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
  throw new InputError(`${written} does not go with ${mode}. See "loglab compare --help".`);
}

export function readCompareFlags(flags: CompareFlags): CompareSettings {
  const { workload = [DEFAULT_WORKLOAD], seed = "1", timeout = "2m" } = flags;
  const isSized =
    flags.workload !== undefined || flags.set?.some((text) => /^records=/i.test(text));
  const set = [...(isSized ? [] : [DEFAULT_SIZE]), ...(flags.set ?? [])];
  return {
    ...readRunFlags("compare", { ...flags, workload, set, seed, timeout }),
    limits: parseLimits(flags.failOver ?? []),
    budgetMs: number("--budget", flags.budget, parseDuration, 1) ?? DEFAULT_BUDGET_MS,
    format: formatOf(flags),
  };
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
