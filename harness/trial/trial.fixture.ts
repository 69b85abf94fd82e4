import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { RealDisk } from "../../engines/disk/real-disk.ts";
import { openEngine } from "../../engines/open-engine.ts";
import { valueIn } from "../../results/phase-summary.ts";
import { loadWorkload } from "../../workloads/load.ts";
import { scratchFolder } from "../../tests/scratch.fixture.ts";
import { BASELINES } from "./baselines.ts";
import { runTrial } from "./phases/run-trial.ts";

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
export function hooked(contender, hooks) {
  const wrap = (target, names) => {
    for (const name of names.filter((each) => each in hooks)) {
      const original = target[name]?.bind(target);
      target[name] = (...args) => hooks[name](() => original?.(...args), ...args);
    }
    return target;
  };
  return {
    isBaseline: contender.isBaseline,
    async open(site) {
      const engine = await contender.open(site);
      if (site.isRehearsal) return engine;
      const partition = engine.partition.bind(engine);
      engine.partition = (...args) =>
        wrap(partition(...args), ["append", "read", "offsetForTime", "deleteBefore"]);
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

/** Runs one trial in this process. Returns its phases by name, each with a way to read a figure. */
export async function trialOf(workload, contender, options = {}) {
  const { clock = new TestClock(), seed = 1, hasRoom = () => true, parent } = options;
  const phases = await runTrial({
    workload: "topics" in workload && "spread" in workload ? workload : workloadOf(workload),
    contender,
    seed,
    dir: scratchFolder(parent),
    surroundings: { clock, disk: new RealDisk(), hasRoom, heartbeat() {}, ...options.surroundings },
    announce: options.announce ?? (() => {}),
  });
  return Object.fromEntries(
    phases.map((phase) => [
      phase.name,
      { ...phase, figure: (operation, metric) => valueIn(phase, operation, metric) },
    ]),
  );
}
