// What a task's engine runs on: which clock times it, and who counts its I/O.

import type { Disk } from "../../engines/disk/disk.ts";
import type { Design } from "./designs/design.ts";
import { findDesign } from "./designs/find-design.ts";
import type { ExecEngine, ExecMeters } from "./plug-ins/exec-engine.ts";
import { BASELINES } from "./baselines.ts";
import { RealClock } from "../load/clock.ts";
import type { Contender } from "./phases/contender.ts";
import { childGauge, DISK_GAUGE, kernelGauge } from "./phases/gauges.ts";
import type { Surroundings } from "./phases/surroundings.ts";
import type { TrialTask } from "./trial-task.ts";

const REHEARSAL_CACHE_BYTES = 2 ** 20;

export interface Rig extends Pick<Surroundings, "clock" | "disk" | "device" | "gauge"> {
  contender: Contender;
}

export async function rigFor(task: TrialTask, disk: Disk, heartbeat: () => void): Promise<Rig> {
  const design = findDesign(task.design);
  const contender = design === null ? baseline(task.design) : contenderFor(design, task.options);
  if (task.simulation !== null) {
    const { simulatedRig } = await import("./simulated-rig.ts");
    return simulatedRig(contender, disk, { ...task.simulation, seed: task.seed }, heartbeat);
  }
  if (design?.kind === "exec") return childRig(contender, disk);
  const gauge = task.usesDisk ? DISK_GAUGE : kernelGauge({ countsReads: design?.kind !== "peer" });
  return { contender, clock: new RealClock(), disk, gauge };
}

/** The clock stands still for the pipe's share of each call, so that what is left is the child's own time. */
function childRig(contender: Contender, disk: Disk): Rig {
  const real = new RealClock();
  let child: ExecMeters | null = null;
  let earlierPipeMs = 0;
  const pipeMs = () => earlierPipeMs + (child?.pipeMs ?? 0);
  return {
    disk,
    gauge: childGauge(() => child),
    clock: {
      now: () => real.now() - pipeMs(),
      waitUntil: (timeMs) => real.waitUntil(timeMs + pipeMs()),
      get spunMs() {
        return real.spunMs;
      },
    },
    contender: {
      ...contender,
      async open(site) {
        const engine = (await contender.open(site)) as ExecEngine;
        const close = engine.close.bind(engine);
        child = engine.meters;
        engine.close = async () => {
          await close();
          earlierPipeMs = pipeMs();
          child = null;
        };
        return engine;
      },
    },
  };
}

function baseline(name: string): Contender {
  const found = BASELINES.find((candidate) => candidate.name === name);
  if (found === undefined) throw new Error(`the engine ${name} is no longer there`);
  return { isBaseline: true, open: (site) => found.open(site) };
}

function contenderFor(design: Design, options: TrialTask["options"]): Contender {
  return {
    isBaseline: false,
    open: ({ dir, disk, onEvent, isRehearsal }) =>
      design.open({
        ...(isRehearsal ? withSmallCache(design, options) : options),
        dir,
        disk,
        onEvent,
      }),
  };
}

/** Leaves out the options that scale with the cache, so that they shrink with it. */
function withSmallCache(design: Design, options: TrialTask["options"]): TrialTask["options"] {
  if (design.kind !== "built-in") return options;
  const fixed = Object.entries(options).filter(([name]) => {
    const spec = design.options?.[name];
    return spec?.kind !== "bytes" || typeof spec.default !== "function";
  });
  const cacheBytes = Math.min(Number(options.cacheBytes), REHEARSAL_CACHE_BYTES);
  return { ...Object.fromEntries(fixed), cacheBytes };
}
