import { existsSync } from "node:fs";
import { join } from "node:path";
import { compareRuns, whyIncomparable } from "../../../results/comparison/compare-runs.ts";
import type { Comparison } from "../../../results/comparison/comparison.ts";
import { areOneEngine } from "../../../results/comparison/gating.ts";
import { loadRun } from "../../../results/run-folder.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { EXIT } from "../../cli/exit-codes.ts";
import { single } from "../../cli/flag-values.ts";
import { interruptionSignal } from "../experiment.ts";
import { printable } from "../../../report/writers/terminal.ts";
import { compareWithBaseline } from "./baseline.ts";
import {
  type CompareFlags,
  type CompareSettings,
  checkFlagsFit,
  readCompareFlags,
} from "./compare-flags.ts";
import { oneEngine, planContest } from "./contest.ts";
import { runGate, type Watch } from "./gate.ts";
import { compareCommits } from "./commits.ts";
import { render } from "./output/render.ts";
import { selfTestCommand } from "./self-test.ts";

const EXIT_CODES: Record<Comparison["verdict"], number> = {
  passed: EXIT.done,
  regressed: EXIT.finding,
  "wrong-answer": EXIT.finding,
  unfinished: EXIT.couldNotFinish,
  inconclusive: EXIT.inconclusive,
};

/** Returns the exit code. */
export async function compareCommand(flags: CompareFlags): Promise<number> {
  const settings = readCompareFlags(flags);
  const [range, baseline] = [single("--git", flags.git), single("--baseline", flags.baseline)];
  if (flags.selfTest) {
    checkFlagsFit("--self-test", flags);
    return selfTestCommand(flags, watch());
  }
  if (baseline !== null) {
    checkFlagsFit("--baseline", flags);
    const { comparison, isAccepted } = await compareWithBaseline(baseline, flags, watch());
    if (!isAccepted) return finish(comparison, settings);
    if (comparison.changes.length > 0 || settings.format !== "table") finish(comparison, settings);
    console.error(printable(`The present counts are now in ${baseline}.`));
    return EXIT.done;
  }
  if (range !== null) {
    checkFlagsFit("--git", flags);
    const build = single("--build", flags.build);
    return finish(await compareCommits(range, build, settings, watch()), settings);
  }
  return finish(await compareNamed(flags, settings), settings);
}

function finish(comparison: Comparison, { format }: CompareSettings): number {
  console.log(render(comparison, format));
  return EXIT_CODES[comparison.verdict];
}

function watch(): Watch {
  const onProgress = (line: string) => console.error(printable(line));
  return { signal: interruptionSignal(), onProgress };
}

async function compareNamed(flags: CompareFlags, settings: CompareSettings): Promise<Comparison> {
  const [base, head] = [single("BASE", flags.base), single("HEAD", flags.head)];
  if (base === null || head === null) {
    throw new InputError(
      'Name two run folders or two engines, or give --git, --baseline or --self-test. See "loglab compare --help".',
    );
  }
  if (![base, head].some(isRunFolder)) {
    checkFlagsFit("two engines", flags);
    return compareEngines({ base, head }, settings);
  }
  checkFlagsFit("two run folders", flags);
  const [one, other] = [base, head].map((name) => ({ name, run: loadRun(name) }));
  const difference = whyIncomparable(one!.run, other!.run);
  if (difference === null) return compareRuns(one!, other!, settings.limits);
  throw new InputError(printable(`${base} and ${head} did not do the same work. ${difference}`));
}

async function compareEngines(names: { base: string; head: string }, settings: CompareSettings) {
  const [base, head] = [engineNamed("BASE", names.base), engineNamed("HEAD", names.head)];
  const watching = watch();
  const entrants = [base, { ...head, id: head.id === base.id ? `${head.id}#2` : head.id }];
  const contest = await planContest(entrants, settings, 2);
  const labels = { base: base.id, head: head.id };
  const isOneEngine = areOneEngine(base.design, head.design);
  return runGate({ ...settings, ...watching, contest, names: labels, isOneEngine });
}

function engineNamed(side: string, text: string) {
  try {
    return oneEngine(text);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const cause = error.message.replace(`--engine ${text}: `, "");
    throw new InputError(`${side} "${text}" is neither a run folder nor an engine: ${cause}`);
  }
}

/** A folder may also be a module's. */
function isRunFolder(path: string): boolean {
  return ["run.json", "run.json.gz"].some((name) => existsSync(join(path, name)));
}
