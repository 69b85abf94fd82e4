import { existsSync } from "node:fs";
import { join } from "node:path";
import { renderBlocks } from "../../../report/writers/terminal.ts";
import type { Comparison } from "../../../results/comparison/comparison.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { parseCount } from "../../../workloads/quantity-text.ts";
import type { Compared, CompareWatch } from "../../experiments/compare/plan.ts";
import type { CompareFlags, Format } from "../compare-flags.ts";
import { EXIT } from "../exit-codes.ts";
import { number, single } from "../flag-values.ts";
import { interruptionSignal, print, printJson } from "../present.ts";
import { defineCommand, json, text, trialFlags } from "./flags.ts";

const { set, device, cache, timeout } = trialFlags;

const MOST_ROUNDS = 1000;
const EXIT_CODES: Record<Comparison["verdict"], number> = {
  passed: EXIT.done,
  regressed: EXIT.finding,
  "wrong-answer": EXIT.finding,
  unfinished: EXIT.couldNotFinish,
  inconclusive: EXIT.inconclusive,
};

export const compare = defineCommand({
  usage: "compare [base] [head]",
  summary: "Gate a change: compare two runs, two engines, two commits or a baseline",
  flags: (command) =>
    command
      .positional("base", { type: "string", describe: "A run folder, or an engine as in --engine" })
      .positional("head", { type: "string", describe: "The same, after the change" })
      .options({
        workload: {
          ...text,
          array: true,
          describe: "A preset or a file; may repeat; by default append, with 200k records",
        },
        "fail-over": {
          ...text,
          array: true,
          describe: "5% (the default), METRIC=0% or METRIC=off; may repeat",
        },
        budget: { ...text, describe: "The time for paired timings to decide; 60s by default" },
        format: { ...text, describe: "table (the default), markdown, json or junit" },
        git: { ...text, describe: "BASE..HEAD: compare --engine as each of two commits has it" },
        build: { ...text, describe: "With --git, a shell command to run in each work tree" },
        engine: {
          ...text,
          array: true,
          describe: "The engine of --git, --baseline or --self-test",
        },
        baseline: { ...text, describe: "A file of counts to hold the present code to" },
        accept: { type: "boolean", describe: "Write the present counts to --baseline" },
        "self-test": { type: "boolean", describe: "Measure the gate itself, on this machine" },
        rounds: { ...text, describe: "With --self-test, comparisons of each case" },
        plant: {
          ...text,
          array: true,
          describe: "With --self-test, some of none, 15%, sync, bytes=6%, ladder",
        },
        set,
        seed: { ...text, describe: "Decides every record, lookup and turn; 1 by default" },
        device,
        cache,
        "data-dir": { ...text, describe: "The disk under test; by default the current folder's" },
        out: {
          ...text,
          describe: "A run folder for the trials and a report; by default none is kept",
        },
        timeout: { ...text, describe: `${timeout.describe}; ${timeout.default} by default` },
        json,
      }),
  examples: [
    ["loglab compare ./old.ts ./new.ts --workload tour", "Two engines, taking turns"],
    ["loglab compare --git main..HEAD --build make --engine exec:./log", "Two commits"],
    ["loglab compare lsm lsm:cacheBytes=4MiB --out my-run", "Keep the trials, with a report"],
    ["loglab compare runs/before runs/after --fail-over bytes_written=0%", "Two stored runs"],
    ["loglab compare --baseline counts.yaml --accept --engine ./log.ts", "Record the counts"],
    ["loglab compare --baseline counts.yaml --format markdown", "Hold the code to them"],
    ["loglab compare --self-test --engine ./log.ts", "How far can the gate be trusted here?"],
  ],
  run(flags) {
    if (flags.selfTest) return runSelfTest(flags);
    const [baseline, range] = [single("--baseline", flags.baseline), single("--git", flags.git)];
    if (baseline !== null) return runBaseline(baseline, flags);
    return range === null ? runNamed(flags) : runCommits(range, flags);
  },
});

async function runNamed(flags: CompareFlags): Promise<number> {
  const [base, head] = [single("BASE", flags.base), single("HEAD", flags.head)];
  const { checkFlagsFit, readCompareFlags } = await import("../compare-flags.ts");
  const options = readCompareFlags(flags);
  if (base === null || head === null) {
    throw new InputError(
      'Name two run folders or two engines, or give --git, --baseline or --self-test. See "loglab compare --help".',
    );
  }
  if ([base, head].some(isRunFolder)) {
    checkFlagsFit("two run folders", flags);
    const { compareRunFolders } = await import("../../experiments/compare/runs.ts");
    return finish(compareRunFolders({ ...options, base, head }), options.format);
  }
  checkFlagsFit("two engines", flags);
  const { compareEngines } = await import("../../experiments/compare/engines.ts");
  return finish(await compareEngines({ ...options, base, head }, watch()), options.format);
}

/** A folder may also be a module's. */
function isRunFolder(path: string): boolean {
  return ["run.json", "run.json.gz"].some((name) => existsSync(join(path, name)));
}

async function runCommits(range: string, flags: CompareFlags): Promise<number> {
  const { checkFlagsFit, readCompareFlags } = await import("../compare-flags.ts");
  const { compareCommits } = await import("../../experiments/compare/commits.ts");
  checkFlagsFit("--git", flags);
  const options = { ...readCompareFlags(flags), range, build: single("--build", flags.build) };
  return finish(await compareCommits(options, watch()), options.format);
}

async function runBaseline(path: string, flags: CompareFlags): Promise<number> {
  const { checkFlagsFit, readCompareFlags } = await import("../compare-flags.ts");
  const { readBaseline } = await import("../../experiments/compare/baseline-file.ts");
  const { compareWithBaseline } = await import("../../experiments/compare/baseline.ts");
  checkFlagsFit("--baseline", flags);
  const stored = existsSync(path) ? readBaseline(path) : null;
  const merged = { ...stored?.flags, ...flags };
  const { format, ...options } = readCompareFlags(merged);
  const own = {
    path,
    stored,
    accept: flags.accept ?? false,
    cache: single("--cache", merged.cache),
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
  const { checkFlagsFit, parsePlants, readCompareFlags } = await import("../compare-flags.ts");
  const { selfTest, selfTestArticle } = await import("../../experiments/compare/self-test.ts");
  const { renderComment } = await import("../../../report/writers/markdown.ts");
  checkFlagsFit("--self-test", flags);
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
  console.log(await render(compared.comparison, format));
  await report(compared, format);
  return EXIT_CODES[compared.comparison.verdict];
}

export async function render(comparison: Comparison, format: Format): Promise<string> {
  if (format === "json") return JSON.stringify(comparison, null, 2);
  if (format === "junit")
    return (await import("../../experiments/compare/junit.ts")).junit(comparison);
  const { comparisonBlocks, comparisonComment } = await import(
    "../../../report/comparison/article.ts"
  );
  const { renderComment } = await import("../../../report/writers/markdown.ts");
  return format === "table"
    ? renderBlocks(comparisonBlocks(comparison))
    : renderComment(comparisonComment(comparison));
}

async function report({ kept }: Compared, format: Format): Promise<void> {
  if (kept === null) return;
  const { writeReport } = await import("../../experiments/experiment.ts");
  const text = `Report: ${await writeReport(kept)}`;
  print([{ kind: "paragraph", text }], { json: format !== "table" });
}

function watch(): CompareWatch {
  return { signal: interruptionSignal(), onProgress: tell };
}

/** On standard error, which no format is piped from. */
function tell(text: string): void {
  print([{ kind: "paragraph", text }], { json: true });
}
