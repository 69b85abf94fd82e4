// The steps of a start-up trial. Each runs in a process of its own.

import * as fs from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { RealDisk } from "../../../engines/disk/real-disk.ts";
import type { PhaseResult } from "../../../results/run.ts";
import type { Workload } from "../../../workloads/workload.ts";
import { timedPhase } from "../micro/timed-phase.ts";
import { topicName } from "../../load/tracked-log.ts";
import type { TrialSite } from "../schedule.ts";
import { evictFiles, removeStore, warmFiles } from "../../trial/kernel.ts";
import { Contents } from "./contents.ts";
import { timeOnce } from "./hyperfine.ts";
import { type Answer, OPENING_VARIABLE, type Opening } from "./opening.ts";

const TIMED_PROGRAM = fileURLToPath(new URL("./timed-process.js", import.meta.url));
const EMPTY_PROGRAM = fileURLToPath(new URL("./empty-process.js", import.meta.url));

/** Whose store it is, and where. An engine meets every store at the same path, in case it notes that. */
export interface Subject extends TrialSite, Pick<Opening, "design" | "options"> {
  workload: Workload;
}

/** A store that is kept, and of which engines get only copies. */
export interface Original {
  records: number;
  label: string;
  path: string;
}

export type Step =
  | { step: "fill"; subject: Subject; records: number }
  | { step: "recover"; subject: Subject; crashed: Original }
  | { step: "time"; subject: Subject; originals: Original[]; isCold: boolean }
  | { step: "start"; subject: TrialSite; loadsLoglab: boolean; label: string };

/** The store did not hold what was appended to it. */
export class WrongContents extends Error {}

export function storePathIn({ dir }: TrialSite): string {
  return join(dir, "store");
}

/** `announce` tells the run what is being done, and that the step is alive. */
export async function takeStep(
  task: Step,
  announce: (activity: string) => void,
): Promise<PhaseResult[]> {
  switch (task.step) {
    case "fill": {
      const { subject, records } = task;
      const heartbeat = () => announce("filling a store");
      heartbeat();
      await contentsOf(subject, records).fill(await open(subject), heartbeat);
      return [];
    }
    case "recover": {
      const { subject, crashed } = task;
      const heartbeat = () => announce(`checking ${crashed.label} after a kill`);
      // What the killed process left dirty would otherwise be written during someone's timed run.
      syncTree(crashed.path, heartbeat);
      restore(crashed, storePathIn(subject), heartbeat);
      const engine = await open(subject);
      await contentsOf(subject, crashed.records).check(engine, heartbeat);
      await engine.close();
      return [];
    }
    case "time":
      return task.originals.map((original) =>
        timeOpening(task.subject, original, task.isCold, () =>
          announce(`opening ${original.label}`),
        ),
      );
    case "start": {
      const processMs = timeNode(task.subject, task.loadsLoglab ? TIMED_PROGRAM : EMPTY_PROGRAM);
      const whole = { operation: null, metric: "duration", value: processMs } as const;
      return [timedPhase(task.label, processMs, [whole])];
    }
  }
}

function timeOpening(
  subject: Subject,
  original: Original,
  isCold: boolean,
  heartbeat: () => void,
): PhaseResult {
  const { design, options, workload } = subject;
  const dir = storePathIn(subject);
  const answerPath = join(subject.dir, `answer-${original.records}.json`);
  const expected = contentsOf(subject, original.records).ends();
  restore(original, dir, heartbeat);
  const isUnconfirmed = isCold && !evictFiles(dir, heartbeat);
  if (!isCold) warmFiles(dir, heartbeat);

  const { partitions } = workload;
  const opening = { design, options, dir, topic: topicName(0), partitions, answerPath };
  const processMs = timeNode(subject, TIMED_PROGRAM, opening);
  if (!fs.existsSync(answerPath)) throw new Error("its process ended before the store was open");
  const openMs = checkAnswer(JSON.parse(fs.readFileSync(answerPath, "utf8")) as Answer, expected);
  removeStore(dir);
  const phase = timedPhase(original.label, processMs, [
    { operation: "open", metric: "duration", value: openMs },
    { operation: null, metric: "duration", value: processMs },
  ]);
  return { ...phase, marks: isUnconfirmed ? ["cold-unconfirmed"] : [] };
}

/** Returns the time that the open took. */
export function checkAnswer(answer: Answer, expected: readonly string[]): number {
  if ("problem" in answer) throw new (answer.isCorrupt ? WrongContents : Error)(answer.problem);
  const wrong = expected.findIndex((ends, index) => answer.partitions[index] !== ends);
  if (wrong < 0) return answer.openMs;
  const [found, wanted] = [answer.partitions, expected].map((all) => all[wrong]?.split("\n")[0]);
  const problem =
    found === wanted
      ? "its first or last record is not the one appended"
      : `it holds ${found}, not ${wanted}`;
  throw new WrongContents(`wrong answer from ${topicName(0)}-${wrong}: ${problem}`);
}

function timeNode({ dir }: TrialSite, program: string, opening?: Opening): number {
  const environment = { [OPENING_VARIABLE]: opening ? JSON.stringify(opening) : "" };
  return timeOnce([process.execPath, program], environment, join(dir, "hyperfine.json"));
}

/** The copy is synced, or the engine's first sync would pay for it. */
function restore({ path }: Original, dir: string, heartbeat: () => void): void {
  heartbeat();
  fs.cpSync(path, dir, { recursive: true, verbatimSymlinks: true });
  syncTree(dir, heartbeat);
}

function syncTree(path: string, heartbeat: () => void): void {
  const found = fs.lstatSync(path);
  if (found.isDirectory()) {
    for (const name of fs.readdirSync(path)) syncTree(join(path, name), heartbeat);
  } else if (!found.isFile()) return;
  const descriptor = fs.openSync(path, "r");
  fs.fsyncSync(descriptor);
  fs.closeSync(descriptor);
  heartbeat();
}

function contentsOf({ workload, seed }: Subject, records: number): Contents {
  return new Contents(workload, seed, records);
}

async function open(subject: Subject) {
  // Most steps open nothing themselves, and loading the engines would double their start.
  const { findDesign } = await import("../../trial/designs.ts");
  const site = { dir: storePathIn(subject), disk: new RealDisk(), onEvent() {} };
  // A plug-in that keeps nothing makes no directory, and must still get as far as the check.
  fs.mkdirSync(site.dir, { recursive: true });
  return findDesign(subject.design)!.open({ ...subject.options, ...site });
}
