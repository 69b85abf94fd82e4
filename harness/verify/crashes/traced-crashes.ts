// Power cuts for an engine that does its own I/O, in any language. It takes a workload under strace.
// Each state that a cut could leave is then written to the real disk, and the engine recovers it.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { serialize } from "node:v8";
import type { MemoryDisk } from "../../../engines/disk/memory-disk.ts";
import type { CutOutcome } from "../../../engines/disk/memory-file.ts";
import { Random } from "../../../workloads/random.ts";
import { type FileCall, straceWords, Trace } from "../../trial/observers/strace.ts";
import { runChild } from "../../trial/supervise.ts";
import { SequenceFailure } from "../failures.ts";
import type { Options } from "../findings.ts";
import { choosePoints, type Search } from "../meter.ts";
import { STREAM, type TestStore } from "../test-store.ts";
import { CRASH_NAMES, CrashRun, type Step } from "./crash-run.ts";
import { checkSurvivor } from "./kill-check.ts";
import { readFile, type Snapshot, TraceReplay } from "./trace-replay.ts";

const TRACED_PROGRAM = fileURLToPath(new URL("./traced-process.js", import.meta.url));

export interface TracedTask {
  design: string;
  options: Options;
  steps: readonly Step[];
  dir: string;
}

/** What the engine did in one step, and its files after it. */
interface TracedStep {
  calls: FileCall[];
  files: Snapshot;
}

interface Moment {
  disk: MemoryDisk;
  /** The steps that have been begun, and those that have returned. */
  begun: number;
  acknowledged: number;
  instant: string;
  calls: () => string[];
}

interface Point extends Moment {
  cut: CutOutcome;
  /** Where a missing sync or a wrong order shows for certain. */
  isTelling: boolean;
}

/** Returns what could be tried only in part, if anything. */
export async function tryTracedCrashes(
  store: TestStore,
  engine: Pick<TracedTask, "design" | "options">,
  steps: readonly Step[],
  search: Search,
  heartbeat: () => void,
): Promise<string | null> {
  const root = fs.realpathSync(dirname(store.dir));
  const task = { ...engine, steps, dir: join(root, "store") };
  const { traced, takesEncoded, problem } = await trace(task, root, heartbeat);
  const lifeUntil = (begun: number, acknowledged: number) => {
    const life = Object.assign(new CrashRun(store), { takesEncoded });
    steps.slice(0, begun).forEach((step, index) => life.note(step, index < acknowledged));
    return life;
  };
  if (problem !== null) {
    const begun = Math.min(steps.length, traced.length + 1);
    await lifeUntil(begun, traced.length).blame(null, begun, () => assert.fail(problem));
  }

  const random = new Random(search.seed, STREAM.faults);
  const replay = new TraceReplay(root, () => random.next());
  const { points, unseen } = pointsOf(replay, traced, steps);
  const inOrder = function* () {
    for (const point of points.filter(({ isTelling }) => isTelling)) yield point;
    yield* choosePoints(
      points.filter(({ isTelling }) => !isTelling),
      search,
      random,
    );
  };
  let judged = 0;
  for (const { disk, cut, begun, acknowledged, instant, calls } of inOrder()) {
    writeOut(disk.afterPowerCut(cut), root);
    const life = lifeUntil(begun, acknowledged);
    try {
      await life.blame(`${CRASH_NAMES[cut]}, ${instant}`, begun, () =>
        checkSurvivor(life, store, cut),
      );
    } catch (error) {
      throw Object.assign(error as SequenceFailure, { calls: calls() });
    }
    search.meter.count("crashStates");
    heartbeat();
    judged++;
  }
  if (judged === points.length && unseen === null) search.meter.count("wholeCrashWorkloads");
  return unseen;
}

async function trace(task: TracedTask, root: string, heartbeat: () => void) {
  const tracePath = `${root}.trace`;
  const reader = new Trace(tracePath, root);
  const traced: TracedStep[] = [];
  let takesEncoded = true;
  try {
    const { outcome, problem } = await runChild<{ problem: string | null }>(
      [TRACED_PROGRAM],
      serialize(task),
      {
        launcher: [...straceWords(tracePath, { keepsData: true }), process.execPath],
        async onQuestion(question) {
          takesEncoded = question as boolean;
          traced.push({ calls: reader.newCalls(), files: snapshotOf(root) });
          heartbeat();
        },
      },
    );
    return { traced, takesEncoded, problem: outcome ? outcome.problem : problem };
  } finally {
    fs.rmSync(tracePath, { force: true });
  }
}

function pointsOf(replay: TraceReplay, traced: readonly TracedStep[], steps: readonly Step[]) {
  const points: Point[] = [];
  let unseen: string | null = null;
  for (const [acknowledged, { calls, files }] of traced.entries()) {
    const begun = acknowledged + 1;
    const add = (
      done: number,
      instant: string,
      telling: CutOutcome | null,
      others: CutOutcome[],
    ) => {
      const described = replay.describe();
      const moment = {
        disk: replay.disk.afterKill(),
        begun,
        acknowledged: done,
        instant,
        calls: () => described,
      };
      for (const cut of others) points.push({ ...moment, cut, isTelling: false });
      if (telling !== null) points.push({ ...moment, cut: telling, isTelling: true });
    };
    // What a mapped file held at its sync is not known, so it is taken to be what it held after the step.
    let isSure = true;
    for (const call of calls) {
      if (call.kind === "sync" && replay.mapped.has(replay.inside(call.path))) {
        replay.catchUp(replay.inside(call.path), files);
        unseen ??= `it syncs mapped files, such as ${replay.inside(call.path).slice(1)}, so the power was not cut inside such operations`;
        isSure = false;
      }
      const text = replay.apply(call, begun);
      if (text === null || !isSure) continue;
      const isSync = call.kind === "sync" || call.kind === "syncAll";
      const telling = call.kind === "rename" ? "keep-names" : null;
      add(acknowledged, `in the last operation, after: ${text}`, telling, [
        isSync ? "lose-all" : "keep-all",
        "mixture",
      ]);
    }
    for (const path of replay.mapped) replay.catchUp(path, files);
    const isPromise = ["sync", "close"].includes(steps[acknowledged]!.kind);
    add(begun, "after the last operation", isPromise ? "lose-all" : null, ["mixture"]);
  }
  replay.checkAgainst(traced.at(-1)!.files);
  return { points, unseen };
}

function snapshotOf(root: string, path = ""): Map<string, Buffer> {
  // The engine's own threads may remove a file at any moment.
  const unlessGone = <Result>(read: () => Result[]) => {
    try {
      return read();
    } catch {
      return [];
    }
  };
  const entries = unlessGone(() => fs.readdirSync(root + path, { withFileTypes: true }));
  return new Map(
    entries.flatMap((entry): [string, Buffer][] => {
      const own = `${path}/${entry.name}`;
      if (entry.isDirectory()) return [...snapshotOf(root, own)];
      return entry.isFile()
        ? unlessGone<[string, Buffer]>(() => [[own, fs.readFileSync(root + own)]])
        : [];
    }),
  );
}

/** In place of what the folder holds. */
function writeOut(disk: MemoryDisk, root: string): void {
  for (const name of fs.readdirSync(root)) fs.rmSync(join(root, name), { recursive: true });
  const copy = (folder: string) => {
    for (const path of disk.list(folder).map((name) => join(folder, name))) {
      if (disk.stat(path)!.kind === "file") fs.writeFileSync(root + path, readFile(disk, path));
      else {
        fs.mkdirSync(root + path);
        copy(path);
      }
    }
  };
  copy("/");
}
