// How the command line follows an experiment, and shows its results.

import { SingleBar } from "cli-progress";
import type { Block } from "../../report/article.ts";
import { planBlocks, summaryArticle } from "../../report/summary.ts";
import { renderBlocks, renderTerminal } from "../../report/writers/terminal.ts";
import { escapeText } from "../../results/format.ts";
import { absentShards } from "../../results/merge.ts";
import { unitOf } from "../../results/metrics.ts";
import { type Reading, readingsOf, subjectOf } from "../../results/phase-summary.ts";
import type { Run, Trial } from "../../results/run.ts";
import {
  type Experiment,
  type Finished,
  interruptionSignal,
  type Watch,
  writeReport,
} from "../experiments/experiment.ts";
import type { AnySlot } from "../experiments/schedule.ts";
import { EXIT } from "./exit-codes.ts";

/** Until the trials begin there is nothing to clear up, so Ctrl-C ends the process at once. */
export function terminalWatch(onStart?: (experiment: Experiment) => void): Watch {
  let signal: AbortSignal | undefined;
  let progress: Progress | undefined;
  return {
    get signal() {
      return (signal ??= interruptionSignal());
    },
    onStart(experiment) {
      onStart?.(experiment);
      progress = new Progress(experiment.slots.length);
    },
    onActivity: (slot, activity) => progress?.show(slot, activity),
    onTrial: (trial) => progress?.finishTrial(trial),
    onEnd: () => progress?.stop(),
  };
}

export function showPlan({ run, slots, notices = [] }: Experiment, json: boolean): void {
  print(planBlocks(run, slots.length, notices), { json });
}

/** Beside `--json`, what is meant for people goes to standard error. */
export function print(blocks: readonly Block[], { json = false } = {}): void {
  if (json) console.error(renderBlocks(blocks, process.stderr.columns ?? 0));
  else console.log(renderBlocks(blocks));
}

/** Never wrapped, so that a path or a command can be copied. */
export function printLine(text: string, { json }: { json?: boolean | undefined } = {}): void {
  (json ? console.error : console.log)(escapeText(text));
}

/** On standard error, which no format is piped from. */
export function tell(text: string): void {
  printLine(text, { json: true });
}

export function printJson(value: unknown): void {
  console.log(JSON.stringify(value, null, 2));
}

/** Returns the exit code. */
export async function present(finished: Finished, json: boolean): Promise<number> {
  const { run, folder } = finished;
  // First, so that a report that cannot be written does not take the tables with it.
  if (!json) console.log(`\n${renderTerminal(summaryArticle(run))}\n`);
  const report = await writeReport(finished);
  if (json) printJson(runJson(run, folder, report));
  else printLine(`Report: ${report}`);
  return exitCodeOf(run);
}

export function exitCodeOf({ status, trials }: Run): number {
  if (trials.some(({ isFinding }) => isFinding)) return EXIT.finding;
  return status === "complete" ? EXIT.done : EXIT.couldNotFinish;
}

/** What `loglab run --json` prints: the trials already combined. `run.json` has each one. */
export function runJson(run: Run, folder: string, report: string) {
  return {
    status: run.status,
    folder,
    report,
    results: readingsOf(run).map(resultOf),
    unfinished: run.trials
      .filter(({ status }) => status !== "ok")
      .map(({ workload, engine, number, status, reason }) => ({
        ...subjectOf(run, workload),
        engine,
        trial: number,
        status,
        reason,
      })),
    ...(run.sweep && {
      shards: { present: run.sweep.shards.map(({ index }) => index), ...absentShards(run) },
    }),
    warnings: run.warnings.map((warning) => ({ ...warning, ...subjectOf(run, warning.workload) })),
  };
}

function resultOf(reading: Reading) {
  const { workload, engine, phase, operation, metric, value, interval, trials, source } = reading;
  return {
    workload: workload.baseName,
    parameters: workload.parameters,
    device: workload.device.name,
    engine: engine.id,
    phase,
    operation,
    metric,
    value,
    interval,
    trials,
    unit: unitOf(metric, operation),
    source,
  };
}

/** On standard error: a bar in a terminal, and otherwise a line for each trial. */
class Progress {
  readonly #total: number;
  readonly #bar: SingleBar | null;
  readonly #startedAt = performance.now();
  #finished = 0;

  constructor(total: number) {
    this.#total = total;
    const format = "{bar} {value}/{total} trials{left} | {doing}";
    // Line wrapping stays on, because a run that is killed could not turn it back on.
    const options = { barsize: 20, fps: 4, clearOnComplete: true, linewrap: true };
    this.#bar = process.stderr.isTTY
      ? new SingleBar({ ...options, format, gracefulExit: false })
      : null;
    this.#bar?.start(total, 0, { left: "", doing: "" });
  }

  show(slot: AnySlot, activity: string): void {
    this.#bar?.update({ doing: escapeText(`${slot.engine.id}: ${activity}`) });
  }

  finishTrial({ workload, engine, number, status, reason }: Trial): void {
    const [finished, total] = [++this.#finished, this.#total];
    // The trials to come are taken to last as long as those so far.
    const leftMs = ((performance.now() - this.#startedAt) / finished) * (total - finished);
    const left = finished < total ? `; about ${formatWait(leftMs)} left` : "";
    if (this.#bar !== null) return this.#bar.update(finished, { left });
    const ending = reason === null ? status : `${status}: ${reason}`;
    const place = `[${finished}/${total}] ${workload}, ${engine}, trial ${number}`;
    tell(`${place}: ${ending}${left}`);
  }

  stop(): void {
    this.#bar?.stop();
  }
}

function formatWait(timeMs: number): string {
  const seconds = Math.ceil(timeMs / 1000);
  if (seconds < 120) return `${seconds} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 360) / 10} h`;
}
