import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { RealDisk } from "../../engines/disk/real-disk.ts";
import { openEngine } from "../../engines/open-engine.ts";
import { valueIn } from "../../results/phase-summary.ts";
import { loadWorkload } from "../../workloads/load.ts";
import { scratchFolder } from "../../tests/scratch.fixture.ts";
import { BASELINES } from "./baselines.ts";
import { phaseResult } from "./tally.ts";
import { DISK_GAUGE, REAL_DEVICE } from "./testbed.ts";
import { runTrial } from "./trial.ts";

/** Moves only when an engine spends time or the harness waits. */
export class TestClock {
  timeMs = 1000;
  spunMs = 0;

  now() {
    return this.timeMs;
  }

  waitUntil(timeMs) {
    this.timeMs = Math.max(this.timeMs, timeMs);
  }
}

export function workloadOf(fields) {
  const path = join(scratchFolder(), "test.json");
  writeFileSync(path, JSON.stringify(fields));
  return loadWorkload(path).workload;
}

export function realEngine(name, options = {}) {
  return {
    isBaseline: false,
    open: ({ dir, disk, onEvent }) => openEngine(name, { ...options, dir, disk, onEvent }),
  };
}

export const nullEngine = { ...BASELINES.find(({ name }) => name === "null"), isBaseline: true };

/** Passes each call on the trial's own store, but not the rehearsal's, through a hook of its name. */
export function hooked(factory, hooks) {
  const wrap = (target, names) => {
    for (const name of names.filter((each) => each in hooks)) {
      const original = target[name]?.bind(target);
      target[name] = (...args) => hooks[name](() => original?.(...args), ...args);
    }
    return target;
  };
  return {
    isBaseline: factory.isBaseline,
    async open(context) {
      const engine = await factory.open(context);
      if (context.isRehearsal) return engine;
      const partition = engine.partition.bind(engine);
      engine.partition = (...args) =>
        wrap(partition(...args), [
          "append",
          "read",
          "offsetForTime",
          "deleteBefore",
          "appendEncoded",
          "fetch",
        ]);
      return wrap(engine, ["sync", "maintain"]);
    },
  };
}

/** The null engine, where each named call takes what its function says, in milliseconds. */
export function costing(clock, costs) {
  const hooks = Object.entries(costs).map(([name, cost]) => {
    let calls = 0;
    const hook = (call, ...args) => {
      clock.timeMs += cost(++calls, ...args);
      return call();
    };
    return [name, hook];
  });
  return hooked(nullEngine, Object.fromEntries(hooks));
}

/** Runs one trial in this process. `changes` replace parts of its setup. */
export function talliesOf(workload, factory, { clock = new TestClock(), parent, ...changes } = {}) {
  return runTrial({
    workload: "topics" in workload && "spread" in workload ? workload : workloadOf(workload),
    factory,
    seed: 1,
    dir: scratchFolder(parent),
    clock,
    disk: new RealDisk(),
    device: REAL_DEVICE,
    gauge: DISK_GAUGE,
    timeoutMs: Infinity,
    hasRoom: () => true,
    heartbeat() {},
    meet() {},
    announce() {},
    ...changes,
  });
}

/** The same trial's phases by name, each with a way to read a figure. */
export async function trialOf(workload, factory, changes) {
  const phases = (await talliesOf(workload, factory, changes)).map(phaseResult);
  return Object.fromEntries(
    phases.map((phase) => [
      phase.name,
      { ...phase, figure: (operation, metric) => valueIn(phase, operation, metric) },
    ]),
  );
}
