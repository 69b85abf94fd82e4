// The steps of a start-up trial. Each runs in a process of its own.

import * as fs from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Engine } from "../../../engines/contract.ts";
import { RealDisk } from "../../../engines/disk/real-disk.ts";
import type { PhaseResult } from "../../../results/run.ts";
import type { Workload } from "../../../workloads/workload.ts";
import { checkEveryByte, checkOffsets, checkRun } from "../../load/answers.ts";
import { topicName, TrackedLog } from "../../load/tracked-log.ts";
import { evictFiles, removeStore, warmFiles } from "../../trial/kernel.ts";
import { timedPhase } from "../micro/benchmark.ts";
import type { TrialContext } from "../schedule.ts";
import { timeOnce } from "./hyperfine.ts";
import { type Answer, describeEnds, type Opening, OPENING_VARIABLE } from "./opening.ts";

const TIMED_PROGRAM = fileURLToPath(new URL("./timed-process.js", import.meta.url));
const EMPTY_PROGRAM = fileURLToPath(new URL("./empty-process.js", import.meta.url));
export const BATCH_RECORDS = 100;
const CHECK_LIMIT = { maxRecords: 10_000, maxBytes: 2 ** 20 };

/** Whose store it is, and where. An engine meets every store at the same path, in case it notes that. */
export interface TestedStore extends TrialContext, Pick<Opening, "design" | "options"> {
  workload: Workload;
}

/** A store that is kept, and of which engines get only copies. */
export interface Original {
  records: number;
  label: string;
  path: string;
}

export type Step =
  | { step: "fill"; store: TestedStore; records: number }
  | { step: "recover"; store: TestedStore; crashed: Original }
  | { step: "time"; store: TestedStore; originals: Original[]; isCold: boolean }
  | { step: "start"; context: TrialContext; loadsLoglab: boolean; label: string };

/** The store did not hold what was appended to it. */
export class WrongContents extends Error {}

export function storePathIn({ dir }: TrialContext): string {
  return join(dir, "store");
}

/** `announce` tells the run what is being done, and that the step is alive. */
export async function takeStep(
  task: Step,
  announce: (activity: string) => void,
): Promise<PhaseResult[]> {
  switch (task.step) {
    case "fill": {
      const { store, records } = task;
      const heartbeat = () => announce("filling a store");
      heartbeat();
      await new Contents(store, records).fill(await open(store), heartbeat);
      return [];
    }
    case "recover": {
      const { store, crashed } = task;
      const heartbeat = () => announce(`checking ${crashed.label} after a kill`);
      // What the killed process left dirty would otherwise be written during someone's timed run.
      syncTree(crashed.path, heartbeat);
      restore(crashed, storePathIn(store), heartbeat);
      const engine = await open(store);
      await new Contents(store, crashed.records).check(engine, heartbeat);
      await engine.close();
      return [];
    }
    case "time":
      return task.originals.map((original) =>
        timeOpening(task.store, original, task.isCold, () => announce(`opening ${original.label}`)),
      );
    case "start": {
      const processMs = timeNode(task.context, task.loadsLoglab ? TIMED_PROGRAM : EMPTY_PROGRAM);
      const whole = { operation: null, metric: "duration", value: processMs } as const;
      return [timedPhase(task.label, processMs, [whole])];
    }
  }
}

function timeOpening(
  store: TestedStore,
  original: Original,
  isCold: boolean,
  heartbeat: () => void,
): PhaseResult {
  const { design, options, workload } = store;
  const dir = storePathIn(store);
  const answerPath = join(store.dir, `answer-${original.records}.json`);
  const expected = new Contents(store, original.records).ends();
  restore(original, dir, heartbeat);
  const isUnconfirmed = isCold && !evictFiles(dir, heartbeat);
  if (!isCold) warmFiles(dir, heartbeat);

  const { partitions } = workload;
  const opening = { design, options, dir, topic: topicName(0), partitions, answerPath };
  const processMs = timeNode(store, TIMED_PROGRAM, opening);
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

function timeNode({ dir }: TrialContext, program: string, opening?: Opening): number {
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

async function open(store: TestedStore) {
  // Most steps open nothing themselves, and loading the engines would double their start.
  const { findDesign } = await import("../../trial/designs.ts");
  const context = { dir: storePathIn(store), disk: new RealDisk(), onEvent() {} };
  // A plug-in that keeps nothing makes no directory, and must still get as far as the check.
  fs.mkdirSync(context.dir, { recursive: true });
  return findDesign(store.design)!.open({ ...store.options, ...context });
}

/** The records in a store of a given size: how they get there, and how to tell that they still are. */
class Contents {
  readonly #log: TrackedLog;
  /** By partition. */
  readonly #endOffsets: number[];

  constructor({ workload, seed }: TestedStore, records: number) {
    const { partitions } = workload;
    this.#log = new TrackedLog(workload, seed);
    this.#endOffsets = Array.from({ length: partitions }, (_, number) =>
      Math.ceil((records - number) / partitions),
    );
  }

  /** A batch for each partition in turn, and no sync. */
  async fill(engine: Engine, heartbeat: () => void): Promise<void> {
    const { source, partitions } = this.#log;
    await this.#log.attach(engine, heartbeat);
    for (let offset = 0; offset < this.#endOffsets[0]!; offset += BATCH_RECORDS) {
      for (const { number, handle } of partitions) {
        const count = Math.min(BATCH_RECORDS, this.#endOffsets[number]! - offset);
        if (count > 0) await handle.append(source.batchAt(number, offset, count));
      }
      heartbeat();
    }
  }

  /** Throws `WrongAnswer` unless the engine holds every byte that `fill` appends, and no more. */
  async check(engine: Engine, heartbeat: () => void): Promise<void> {
    const { source, partitions } = this.#log;
    await this.#log.attach(engine, heartbeat);
    for (const partition of partitions) {
      partition.endOffset = this.#endOffsets[partition.number]!;
      checkOffsets(partition);
      for (let offset = 0; offset < partition.endOffset; heartbeat()) {
        const records = await partition.handle.read(offset, CHECK_LIMIT);
        checkRun(source, partition, offset, CHECK_LIMIT, records);
        checkEveryByte(source, partition, records);
        offset += records.length;
      }
    }
  }

  /** What a timed process must find in each partition. */
  ends(): string[] {
    const { source } = this.#log;
    return this.#endOffsets.map((endOffset, number) => {
      const records = [0, endOffset - 1].map((offset) => ({
        offset,
        timestamp: source.timestampAt(number, offset),
        value: source.templateAt(number, offset).value,
      }));
      return describeEnds(0, endOffset, records);
    });
  }
}
