import { InputError } from "../../../workloads/input-error.ts";
import { parseCount, parseDuration } from "../../../workloads/quantity-text.ts";
import { didYouMean } from "../../../workloads/suggest.ts";
import {
  CHECK_NAMES,
  type CheckName,
  LEVEL_NAMES,
  type Level,
  type Place,
  type VerifyPlan,
} from "../../verify/findings.ts";
import { LEVELS } from "../../verify/levels.ts";
import type { VerifyOptions } from "../../verify/verify.ts";
import { EXIT } from "../exit-codes.ts";
import { defineCommand, engine, json, number, text, texts } from "./flags.ts";

type SingleFlag =
  "seed" | "level" | "duration" | "round" | "dataDir" | "timeout" | keyof typeof COUNT_FLAGS;
type VerifyFlags = Partial<Record<SingleFlag, string | undefined>> & {
  only?: string[] | undefined;
};

const DEFAULT_TIMEOUT_MS = 60_000;
/** Node's timers end here. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;
const LAST_ROUND = 100_000_000;
/** The pauses between lines of progress double, from the first to the longest. */
const FIRST_PAUSE_MS = 2000;
const LONGEST_PAUSE_MS = 30_000;

/** Each with its check, and the count that it has when only others are given. */
const COUNT_FLAGS = {
  operations: ["--operations", "model", 5000],
  crashStates: ["--crash-states", "crashes", 2000],
  faults: ["--faults", "faults", 300],
  bitFlips: ["--bit-flips", "damage", 300],
  kills: ["--kills", "kills", 6],
} as const;

export const verify = defineCommand({
  usage: "verify",
  summary: "Hold engines to the contract, with crashes and faults",
  flags: (command) =>
    command.options({
      engine,
      level: {
        ...text,
        describe: "basic (right answers), durable (crashes too) or full, the default",
      },
      seed: { ...text, default: "1", describe: "Decides every workload, option and fault" },
      duration: { ...text, describe: "The time for all engines together; by level 5s, 15s or 30s" },
      "crash-states": {
        ...text,
        describe: "Crash states to try on each engine, in place of a duration",
      },
      "bit-flips": { ...text, describe: "Bits to flip in each engine's files" },
      faults: { ...text, describe: "Disk calls to fail for each engine" },
      operations: { ...text, describe: "Operations to compare with the model" },
      kills: { ...text, describe: "Times to kill each engine's process" },
      only: {
        ...texts,
        describe: "Some of contract, fault-cases, model, crashes, faults, damage, kills",
      },
      round: { ...text, describe: "Repeat one round of one check, as a failure names it" },
      "data-dir": { ...text, describe: "Where real stores go; by default the temporary folder" },
      timeout: { ...text, describe: "Fail an engine that stands still this long; 1m by default" },
      json,
    }),
  examples: [
    ["loglab verify", "All four engines, for 30 seconds"],
    ["loglab verify --engine lsm:compaction=tiered --seed 7", "One option held fixed"],
    ["loglab verify --engine ./my-engine.ts --level basic", "A first draft, one failure at a time"],
    ["loglab verify --engine ./my-engine.ts --duration 5s", "Your own engine"],
    ["loglab verify --crash-states 100k --bit-flips 10k", "The same work on any machine"],
  ],
  async run(flags) {
    const settings = readVerifyFlags(flags);
    const { ENGINES } = await import("../../../engines/registry.ts");
    const { renderTerminal } = await import("../../../report/writers/terminal.ts");
    const { shellCommand } = await import("../../../results/format.ts");
    const { EXEC_PREFIX } = await import("../../trial/designs.ts");
    const { parseEngineChoices } = await import("../../trial/engine-choice.ts");
    const { progressText, verificationArticle } = await import("../../verify/article.ts");
    const { verify: verifyEngines } = await import("../../verify/verify.ts");
    const { interruptionSignal } = await import("../../experiments/experiment.ts");
    const { printJson, tell } = await import("../present.ts");
    const engines = parseEngineChoices(flags.engine ?? ENGINES.map(({ name }) => name));
    const names = engines.map(({ id }) => id);
    const isDue = new Map(names.map((name) => [name, progressTimer()]));
    // Starting this program was part of the time.
    if (settings.budget.kind === "time") settings.budget.milliseconds -= performance.now();

    const result = await verifyEngines(
      { ...settings, engines },
      {
        signal: interruptionSignal(),
        onStart: () => tell(`Verifying ${names.join(", ")} with seed ${settings.seed}`),
        onProgress: (name, report) => isDue.get(name)!() && tell(progressText(name, report)),
      },
    );
    for (const [index, { failures, advice }] of result.engines.entries()) {
      // A choice's id may be a label, which names nothing in another command.
      const { design, options } = engines[index]!;
      const given = Object.entries(options).map(([name, value]) => `${name}=${value}`);
      const parts = design.startsWith(EXEC_PREFIX) ? [...given, design] : [design, ...given];
      for (const finding of [...failures, ...advice]) {
        finding.command = shellCommand(repeatWords(parts.join(":"), finding, settings));
      }
    }
    if (flags.json) printJson(result);
    else console.log(renderTerminal(verificationArticle(result)));
    if (result.engines.some(({ status }) => status === "failed")) return EXIT.finding;
    return result.passed ? EXIT.done : EXIT.couldNotFinish;
  },
});

type Settings = Omit<VerifyOptions, "engines">;

export function readVerifyFlags(flags: VerifyFlags): Settings {
  const level = levelOf(flags.level ?? "full");
  const checks = checksOf(flags.only, level);
  const timeoutMs = number("--timeout", flags.timeout, parseDuration, 1) ?? DEFAULT_TIMEOUT_MS;
  return {
    seed: number("--seed", flags.seed, parseCount, 0)!,
    level,
    checks,
    budget: budgetOf(flags, level, checks),
    dataDir: flags.dataDir ?? null,
    timeoutMs: Math.min(LONGEST_TIMEOUT_MS, timeoutMs),
  };
}

function levelOf(name: string): Level {
  const level = LEVEL_NAMES.find((known) => known === name);
  if (level !== undefined) return level;
  throw new InputError(
    `--level: there is no level "${name}".${didYouMean(name, [...LEVEL_NAMES])} The levels are: ${LEVEL_NAMES.join(", ")}.`,
  );
}

function checksOf(only: readonly string[] | undefined, level: Level): readonly CheckName[] {
  const { checks } = LEVELS[level];
  const names = only?.flatMap((text) => text.split(",")).map((name) => name.trim()) ?? checks;
  for (const name of names) {
    if (checks.some((known) => known === name)) continue;
    if (CHECK_NAMES.some((known) => known === name)) {
      throw new InputError(
        `--only: --level ${level} leaves out "${name}". Its checks are: ${checks.join(", ")}.`,
      );
    }
    throw new InputError(
      `--only: there is no check "${name}".${didYouMean(name, [...CHECK_NAMES])} The checks are: ${CHECK_NAMES.join(", ")}.`,
    );
  }
  return CHECK_NAMES.filter((name) => names.includes(name));
}

function budgetOf(
  flags: VerifyFlags,
  level: Level,
  checks: readonly CheckName[],
): VerifyPlan["budget"] {
  const milliseconds = number("--duration", flags.duration, parseDuration, 1);
  const round = number("--round", flags.round, parseCount, 1, LAST_ROUND);
  const counts = Object.entries(COUNT_FLAGS).map(([name, [flag, check, otherwise]]) => {
    const given = number(flag, flags[name as keyof typeof COUNT_FLAGS], parseCount, 0);
    if (given !== null && !checks.includes(check)) {
      const cause = LEVELS[level].checks.includes(check) ? "--only" : `--level ${level}`;
      throw new InputError(`${flag} would do nothing, since ${cause} leaves out "${check}".`);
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
    return { kind: "time", milliseconds: milliseconds ?? LEVELS[level].defaultDurationMs };
  }
  return {
    kind: "counts",
    counts: Object.fromEntries(counts.map(({ name, count }) => [name, count])),
  };
}

function repeatWords(choice: string, { check, round }: Place, settings: Settings): string[] {
  const { seed, level, dataDir, timeoutMs } = settings;
  return [
    ...["loglab", "verify", "--engine", choice, "--seed", String(seed)],
    ...(level === "full" ? [] : ["--level", level]),
    ...["--only", check, "--round", String(round)],
    ...(dataDir === null ? [] : ["--data-dir", dataDir]),
    ...(timeoutMs === DEFAULT_TIMEOUT_MS ? [] : ["--timeout", `${timeoutMs / 1000}s`]),
  ];
}

/** Says whether the next line of progress is due. */
function progressTimer(): () => boolean {
  let printedAt = performance.now();
  let pauseMs = FIRST_PAUSE_MS;
  return () => {
    if (performance.now() - printedAt < pauseMs) return false;
    pauseMs = Math.min(LONGEST_PAUSE_MS, 2 * pauseMs);
    printedAt = performance.now();
    return true;
  };
}
