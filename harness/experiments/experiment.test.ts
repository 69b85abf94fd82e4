import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findings } from "../../report/run.fixture.ts";
import { summarize } from "../../results/phase-summary.ts";
import { loadRun } from "../../results/run-folder.ts";
import { excludesOne } from "../../results/statistics.ts";
import { exitCodeOf } from "../cli/present.ts";
import { scratchFolder } from "../../tests/scratch.fixture.ts";
import { conduct, emptyRun } from "./experiment.ts";
import { checkPlaces } from "./folders.ts";
import { makePlan } from "./plan.ts";
import { scheduleTrials } from "./schedule.ts";
import { costing, TestClock, trialOf } from "../trial/trial.fixture.ts";

/** `appendMs` decides each trial's speed from its place in the run, or returns its failure. */
async function execute({ engines, workload = "append", repeat = 5, appendMs, signal }) {
  const request = {
    workloads: [workload],
    engines: [engines],
    set: ["records=10k"],
    durationMs: null,
    replays: [],
    devices: ["real"],
    pageCacheBytes: null,
    repeat,
  };
  const plan = await makePlan({ ...request, dataDir: ".", freeBytes: 1e12 });
  const [folder, storesDir] = [scratchFolder(), scratchFolder()];
  const places = checkPlaces(folder, storesDir);
  let place = 0;
  const experiment = {
    run: { ...emptyRun(plan, { command: "", seed: 1 }, places), warnings: [] },
    places,
    slots: scheduleTrials(plan),
    async runTrial(task, _supervision, slot) {
      writeFileSync(join(task.dir, "left-behind"), "");
      const cost = appendMs(place++, slot, folder);
      if (typeof cost !== "number") return { status: "failed", ...cost };
      const clock = new TestClock();
      const phases = await trialOf(task.workload, costing(clock, { append: () => cost }), {
        clock,
      });
      return { status: "ok", phases: Object.values(phases) };
    },
  };
  await conduct(experiment, { signal: signal ?? new AbortController().signal });
  expect(readdirSync(storesDir)).toEqual([]);
  return { run: loadRun(folder) };
}

const ratioIn = (run) => summarize(run)[0].ratio("btree", "btree#2", "append", "throughput");

test("engines take turns in rotating order", async () => {
  const { run } = await execute({ engines: "btree,lsm,null", repeat: 3, appendMs: () => 1 });
  expect(run.trials.map(({ engine }) => engine[0]).join("")).toBe("bln" + "lnb" + "nbl");
  expect(run.status).toBe("complete");
});

test.each([
  ["going first helps", (place) => (place % 2 === 0 ? 1 : 1.3)],
  ["the machine slows down", (place) => 1 + place / 10],
])("the same engine listed twice: neither wins when %s", async (_, appendMs) => {
  const { run } = await execute({ engines: "btree,btree", appendMs });
  expect(excludesOne(ratioIn(run))).toBe(false);
  expect(findings(run)[0].sentences.join()).toMatch(/no clear difference/);
});

test("pairing finds a small, real difference on a machine that drifts widely", async () => {
  const appendMs = (_, { engine, number }) => number * (engine.id === "btree" ? 1 : 1.05);
  const { run } = await execute({ engines: "btree,btree", appendMs });
  expect(ratioIn(run).value).toBeCloseTo(1.05);
  expect(excludesOne(ratioIn(run))).toBe(true);
  expect(run.warnings.map(({ kind }) => kind)).toEqual(["fits-in-cache", "noisy"]);
});

test.each([true, false])("a failed trial gives no numbers, and the rest run", async (isFinding) => {
  const appendMs = (_, { engine }) => (engine.id === "lsm" ? { reason: "broke", isFinding } : 1);
  const { run } = await execute({ engines: "lsm,btree", repeat: 2, appendMs });
  expect(run.trials.map(({ status }) => status)).toEqual(["failed", "ok", "ok", "failed"]);
  expect(summarize(run)[0].engines).toEqual(["btree"]);
  // From the stored run, so that it holds after a resumption or a merge too.
  expect([run.status, exitCodeOf(run)]).toEqual(["failed", isFinding ? 1 : 3]);
});

test("an interruption keeps the finished trials and blames no engine", async () => {
  const interruption = new AbortController();
  const appendMs = (place) => {
    if (place < 3) return 1;
    interruption.abort();
    return { reason: "killed", isFinding: false };
  };
  const { run } = await execute({ engines: "lsm,btree", appendMs, signal: interruption.signal });
  expect(run.status).toBe("interrupted");
  expect(run.trials.map(({ status }) => status)).toEqual(["ok", "ok", "ok"]);
});

test.each([
  ["is at work", (folder) => writeFileSync(join(folder, "writer.lock"), "")],
  ["has finished", (folder) => rmSync(join(folder, "writer.lock"))],
])("a run writes nothing more once another that took over its folder %s", async (_, takeOver) => {
  let taken;
  const appendMs = (place, _slot, folder) => {
    if (place === 1) takeOver((taken = folder));
    return 1;
  };
  await expect(execute({ engines: "lsm,btree", appendMs })).rejects.toThrow(/has taken over/);
  expect(loadRun(taken).trials).toHaveLength(1);
});

test("raw-file is not run on a workload that reads", async () => {
  const { run } = await execute({
    engines: "raw-file",
    workload: "scan",
    repeat: 1,
    appendMs: () => 1,
  });
  expect(run.trials).toMatchObject([
    { status: "unsupported", reason: expect.stringMatching(/only appends/) },
  ]);
});

// The command line and the library begin to catch Ctrl-C when their signal is first read.
test("it listens for an interruption before it makes anything that must be cleared up", async () => {
  const storesDir = scratchFolder();
  const places = checkPlaces(scratchFolder(), storesDir);
  const run = emptyRun({ engines: [], workloads: [] }, { command: "", seed: 1 }, places);
  let foundAtFirst;
  const watch = {
    get signal() {
      foundAtFirst ??= readdirSync(storesDir);
      return new AbortController().signal;
    },
  };
  await conduct({ run, places, slots: [] }, watch);
  expect(foundAtFirst).toEqual([]);
});
