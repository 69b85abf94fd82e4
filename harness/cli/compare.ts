// `loglab compare` has five forms. This picks one, turns its flags into options, and prints the result.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { SERVERS } from "../../engines/adapters/servers/registry.ts";
import { comparisonBlocks, comparisonComment } from "../../report/comparison/article.ts";
import { renderComment } from "../../report/writers/markdown.ts";
import { renderBlocks } from "../../report/writers/terminal.ts";
import type { Comparison, Limits } from "../../results/comparison/comparison.ts";
import { ROLES } from "../../results/comparison/metric-roles.ts";
import { shellCommand } from "../../results/format.ts";
import { withoutLogins } from "../trial/logins.ts";
import { METRIC_NAMES, type Metric } from "../../results/metrics.ts";
import { InputError } from "../../workloads/input-error.ts";
import { parseCount, parseDecimal, parseDuration } from "../../workloads/quantity-text.ts";
import { didYouMean, findName } from "../../workloads/suggest.ts";
import { readBaseline } from "../experiments/compare/baseline-file.ts";
import { compareWithBaseline } from "../experiments/compare/baseline.ts";
import { compareCommits } from "../experiments/compare/commits.ts";
import { compareEngines } from "../experiments/compare/engines.ts";
import { junit } from "../experiments/compare/junit.ts";
import {
  type Compared,
  type CompareOptions,
  type CompareWatch,
  limitName,
} from "../experiments/compare/plan.ts";
import { compareRunFolders } from "../experiments/compare/runs.ts";
import { type PlantChoice, selfTest, selfTestArticle } from "../experiments/compare/self-test.ts";
import { interruptionSignal, writeReport } from "../experiments/experiment.ts";
import { number } from "./commands/flags.ts";
import { EXIT } from "./exit-codes.ts";
import { print, printJson, printLine, tell } from "./present.ts";
import { readRunFlags, type RunFlags } from "./run-flags.ts";

export const FORMATS = ["table", "markdown", "json", "junit"] as const;
const DEFAULT_BUDGET_MS = 100_000;
const DEFAULT_PLANTS = ["none", "15%", "sync", "bytes=6%", "ladder"];
const DEFAULT_WORKLOAD = "gate";

const MOST_ROUNDS = 1000;
export const EXIT_CODES: Record<Comparison["verdict"], number> = {
  passed: EXIT.done,
  regressed: EXIT.finding,
  "wrong-answer": EXIT.finding,
  unfinished: EXIT.couldNotFinish,
  inconclusive: EXIT.inconclusive,
};

type Format = (typeof FORMATS)[number];

type TextFlag = "base" | "head" | "budget" | "format" | "git" | "build" | "baseline" | "rounds";

interface CompareFlags extends RunFlags, Partial<Record<TextFlag, string | undefined>> {
  failOver?: string[] | undefined;
  plant?: string[] | undefined;
  accept?: boolean | undefined;
  selfTest?: boolean | undefined;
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

/** Returns the exit code. */
export function runCompare(flags: CompareFlags): Promise<number> {
  if (flags.selfTest) return runSelfTest(flags);
  if (flags.baseline !== undefined) return runBaseline(flags.baseline, flags);
  return flags.git === undefined ? runNamed(flags) : runCommits(flags.git, flags);
}

async function runNamed(flags: CompareFlags): Promise<number> {
  const { base, head } = flags;
  const options = readCompareFlags(flags);
  if (base === "" || head === "") {
    throw new InputError(`${base === "" ? "BASE" : "HEAD"} is empty. Give it a value.`);
  }
  if (base === undefined || head === undefined) {
    throw new InputError(
      'Name two run folders or two engines, or give --git, --baseline or --self-test. See "loglab compare --help".',
    );
  }
  if ([base, head].some(isRunFolder)) {
    checkFlagsFit("two run folders", flags);
    return finish(compareRunFolders({ ...options, base, head }), options.format);
  }
  checkFlagsFit("two engines", flags);
  return finish(await compareEngines({ ...options, base, head }, watch()), options.format);
}

/** A folder may also be a module's. */
function isRunFolder(path: string): boolean {
  return ["run.json", "run.json.gz"].some((name) => existsSync(join(path, name)));
}

async function runCommits(range: string, flags: CompareFlags): Promise<number> {
  checkFlagsFit("--git", flags);
  checkNoServer("--git", flags);
  const options = { ...readCompareFlags(flags), range, build: flags.build ?? null };
  return finish(await compareCommits(options, watch()), options.format);
}

async function runBaseline(path: string, flags: CompareFlags): Promise<number> {
  checkFlagsFit("--baseline", flags);
  const stored = existsSync(path) ? readBaseline(path) : null;
  const merged = { ...stored?.flags, ...flags };
  checkNoServer("--baseline", merged);
  const { format, ...options } = readCompareFlags(merged);
  const own = {
    path,
    stored,
    accept: flags.accept ?? false,
    cache: merged.cache ?? null,
  };
  const compared = await compareWithBaseline({ ...options, ...own }, watch());
  if (!compared.isAccepted) return finish(compared, format);
  // A first baseline has nothing to be compared with.
  const isEmpty = compared.comparison.changes.length === 0 && format === "table";
  await (isEmpty ? report(compared, format) : finish(compared, format));
  tell(`The present counts are now in ${path}.`);
  return EXIT.done;
}

async function runSelfTest(flags: CompareFlags): Promise<number> {
  checkFlagsFit("--self-test", flags);
  checkNoServer("--self-test", flags);
  const { format, ...options } = readCompareFlags(flags);
  if (format === "junit") throw new InputError("--self-test prints a table, markdown or json.");
  const rounds = number("--rounds", flags.rounds, parseCount, 1, MOST_ROUNDS);
  const result = await selfTest({ ...options, plants: parsePlants(flags.plant), rounds }, watch());
  if (format === "json") printJson(result);
  else if (format === "markdown") console.log(renderComment(selfTestArticle(result)));
  else print(selfTestArticle(result).opening);
  if (!result.isFinished) return EXIT.couldNotFinish;
  return result.cases.some(({ isMet }) => isMet === false) ? EXIT.finding : EXIT.done;
}

async function finish(compared: Compared, format: Format): Promise<number> {
  // First, so that a report that cannot be written does not take the verdict with it.
  console.log(render(compared.comparison, format));
  await report(compared, format);
  return EXIT_CODES[compared.comparison.verdict];
}

export function render(comparison: Comparison, format: Format): string {
  if (format === "json") return JSON.stringify(comparison, null, 2);
  if (format === "junit") return junit(comparison);
  return format === "table"
    ? renderBlocks(comparisonBlocks(comparison))
    : renderComment(comparisonComment(comparison));
}

async function report({ kept }: Compared, format: Format): Promise<void> {
  if (kept !== null) printLine(`Report: ${await writeReport(kept)}`, { json: format !== "table" });
}

export function watch(): CompareWatch {
  return { signal: interruptionSignal(), onProgress: tell };
}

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

/** A server has no exact counts, is no part of a commit, and takes no planted regression. */
export function checkNoServer(mode: Mode, { engine = [] }: CompareFlags): void {
  const names = SERVERS.flatMap(({ name, schemes }) => [name, ...Object.keys(schemes)]);
  const isServer = new RegExp(`(^|,)\\s*(${names.join("|")})($|[:,])`, "i");
  if (!engine.some((flag) => isServer.test(flag))) return;
  throw new InputError(
    `A server does not go with ${mode}. Compare two engines, or two run folders.`,
  );
}

export function readCompareFlags(flags: CompareFlags): CompareOptions & { format: Format } {
  const { workload = [DEFAULT_WORKLOAD], seed = "1", timeout = "2m" } = flags;
  return {
    ...readRunFlags("compare", { ...flags, workload, seed, timeout }),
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
  return shellCommand(["loglab", "compare", ...words.map(withoutLogins)]);
}

function flagName(name: keyof CompareFlags): string {
  return `--${name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
}

function formatOf(flags: CompareFlags): Format {
  const written = flags.format ?? (flags.json ? "json" : "table");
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

/** `--fail-over 5% --fail-over bytes_written=0%,append.latency_p99=20%,throughput=off` */
export function parseLimits(flags: readonly string[]): Limits {
  const limits: Limits = { general: null, named: {} };
  const seen = new Set<string | null>();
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

function metricNamed(written: string, place: string): string {
  const known = limitName(written);
  const name = written.split(".").at(-1)!;
  const metric = known?.split(".").at(-1) as Metric | undefined;
  const gateable = METRIC_NAMES.filter((each) => ROLES[each].better !== null);
  if (metric === undefined) {
    throw new InputError(
      `${place}: there is no metric "${name}".${didYouMean(name, gateable)} The metrics are: ${gateable.join(", ")}.`,
    );
  }
  if (gateable.includes(metric)) return known!;
  throw new InputError(
    `${place}: neither more nor less ${metric} is worse, so it cannot be gated.`,
  );
}
