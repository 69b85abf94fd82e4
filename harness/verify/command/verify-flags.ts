import { InputError } from "../../../workloads/input-error.ts";
import { parseCount, parseDuration } from "../../../workloads/quantities.ts";
import { didYouMean } from "../../../workloads/suggest.ts";
import { type Flag, number, single } from "../../cli/flag-values.ts";
import { CHECK_NAMES, type CheckName, type VerifyPlan } from "../findings.ts";

export interface VerifyFlags extends Partial<Record<keyof typeof COUNT_FLAGS, Flag>> {
  engine?: string[] | undefined;
  seed: Flag;
  duration?: Flag;
  only?: string[] | undefined;
  round?: Flag;
  dataDir?: Flag;
  timeout?: Flag;
  json?: boolean | undefined;
}

export interface VerifySettings extends Omit<VerifyPlan, "scratchDir"> {
  dataDir: string | null;
  timeoutMs: number;
}

export const DEFAULT_TIMEOUT_MS = 60_000;
const DEFAULT_DURATION_MS = 30_000;
/** Node's timers end here. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;
const LAST_ROUND = 100_000_000;

/** Each with its check, and the count that it has when only others are given. */
const COUNT_FLAGS = {
  operations: ["--operations", "model", 5000],
  crashStates: ["--crash-states", "crashes", 2000],
  faults: ["--faults", "faults", 300],
  bitFlips: ["--bit-flips", "damage", 300],
  kills: ["--kills", "kills", 6],
} as const;

export function readVerifyFlags(flags: VerifyFlags): VerifySettings {
  const checks = checksOf(flags.only);
  const timeoutMs = number("--timeout", flags.timeout, parseDuration, 1) ?? DEFAULT_TIMEOUT_MS;
  return {
    seed: number("--seed", flags.seed, parseCount, 0)!,
    checks,
    budget: budgetOf(flags, checks),
    dataDir: single("--data-dir", flags.dataDir),
    timeoutMs: Math.min(LONGEST_TIMEOUT_MS, timeoutMs),
  };
}

function checksOf(only: readonly string[] | undefined): readonly CheckName[] {
  const names = only?.flatMap((text) => text.split(",")).map((name) => name.trim()) ?? CHECK_NAMES;
  for (const name of names) {
    if (CHECK_NAMES.some((known) => known === name)) continue;
    throw new InputError(
      `--only: there is no check "${name}".${didYouMean(name, [...CHECK_NAMES])} The checks are: ${CHECK_NAMES.join(", ")}.`,
    );
  }
  return CHECK_NAMES.filter((name) => names.includes(name));
}

function budgetOf(flags: VerifyFlags, checks: readonly CheckName[]): VerifyPlan["budget"] {
  const milliseconds = number("--duration", flags.duration, parseDuration, 1);
  const round = number("--round", flags.round, parseCount, 1, LAST_ROUND);
  const counts = Object.entries(COUNT_FLAGS).map(([name, [flag, check, otherwise]]) => {
    const given = number(flag, flags[name as keyof typeof COUNT_FLAGS], parseCount, 0);
    if (given !== null && !checks.includes(check)) {
      throw new InputError(`${flag} would do nothing, since --only leaves out "${check}".`);
    }
    return { name, flag, given, count: given ?? otherwise };
  });
  const countFlag = counts.find(({ given }) => given !== null)?.flag;
  const limits = [milliseconds && "--duration", round && "--round", countFlag].filter(Boolean);
  if (limits.length > 1) {
    throw new InputError(`${limits.join(" and ")} each say how much to do. Give only one of them.`);
  }
  if (round !== null) {
    if (checks.length === 1) return { kind: "round", round };
    throw new InputError("--round needs one check, as in --only crashes --round 3.");
  }
  if (countFlag === undefined) {
    return { kind: "time", milliseconds: milliseconds ?? DEFAULT_DURATION_MS };
  }
  return {
    kind: "counts",
    counts: Object.fromEntries(counts.map(({ name, count }) => [name, count])),
  };
}
