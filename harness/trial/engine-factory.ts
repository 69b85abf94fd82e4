// How a trial opens its engine, and the wrappers that may stand between the two.

import { join } from "node:path";
import { isServer } from "../../engines/adapters/servers/server-engine.ts";
import type { Awaitable, Engine, Partition } from "../../engines/contract.ts";
import { Broker } from "../../engines/delivery/broker.ts";
import type { Workload } from "../../workloads/workload.ts";
import { type BaselineContext, BASELINES } from "./baselines.ts";
import type { Design } from "./designs.ts";
import type { TrialTask } from "./trial-task.ts";

const REHEARSAL_CACHE_BYTES = 2 ** 20;
const REHEARSAL_STATE_BYTES = 2 ** 18;

/** Opens what a trial runs: an engine with its options, or a baseline. */
export interface EngineFactory {
  /** A baseline keeps nothing that could be reopened, evicted or checked byte by byte. */
  isBaseline: boolean;
  /** Whether it opens a `ServerEngine`. */
  isServer?: boolean;
  open(context: StoreContext): Awaitable<Engine>;
}

export interface StoreContext extends BaselineContext {
  /** The store only warms the JIT, and should take little memory. */
  isRehearsal: boolean;
  workload: Workload;
}

/** `design` is null for a baseline. */
export function factoryFor(task: TrialTask, design: Design | null): EngineFactory {
  if (design === null) {
    const baseline = BASELINES.find(({ name }) => name === task.design);
    if (baseline === undefined) throw new Error(`the engine ${task.design} is no longer there`);
    return { isBaseline: true, open: (context) => baseline.open(context) };
  }
  return {
    isBaseline: false,
    open({ dir, disk, onEvent, isRehearsal }) {
      const options = isRehearsal ? withSmallCache(design, task.options) : task.options;
      return design.open({
        ...options,
        dir,
        disk,
        onEvent,
        ...(design.isSelfTimed && { isRehearsal }),
      });
    },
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

/** Opens the engine, under a broker if the workload asks for durable delivery and it has none of its own. */
export function openWithDelivery(factory: EngineFactory, context: StoreContext): Awaitable<Engine> {
  const { dir, disk, onEvent, isRehearsal, workload } = context;
  if (workload.delivery === undefined || factory.isServer) return factory.open(context);
  const state = { ...workload.delivery, dir: join(dir, "delivery"), disk, onEvent };
  if (isRehearsal) state.cacheBytes = Math.min(state.cacheBytes, REHEARSAL_STATE_BYTES);
  return Broker.open(state, () => factory.open({ ...context, dir: join(dir, "records") }));
}

/** The same engine, calling `onOperation` before each operation on a partition. */
export function withOperationHook(engine: Engine, onOperation: () => void): Engine {
  return {
    partition: async (...name) => hooked(await engine.partition(...name), onOperation),
    sync: () => engine.sync(),
    close: () => engine.close(),
    ...(engine.maxInFlight !== undefined && { maxInFlight: engine.maxInFlight }),
    ...(isServer(engine) && { subscribe: engine.subscribe.bind(engine), isQueue: engine.isQueue }),
    ...(engine.maintain && { maintain: engine.maintain.bind(engine) }),
    ...(engine.statistics && { statistics: engine.statistics.bind(engine) }),
  };
}

function hooked(partition: Partition, onOperation: () => void): Partition {
  const hook =
    <Arguments extends unknown[], Answer>(operation: (...given: Arguments) => Answer) =>
    (...given: Arguments) => {
      onOperation();
      return operation(...given);
    };
  return {
    get startOffset() {
      return partition.startOffset;
    },
    get endOffset() {
      return partition.endOffset;
    },
    append: hook(partition.append.bind(partition)),
    read: hook(partition.read.bind(partition)),
    offsetForTime: hook(partition.offsetForTime.bind(partition)),
    deleteBefore: hook(partition.deleteBefore.bind(partition)),
    ...(partition.fetch && {
      appendEncoded: hook(partition.appendEncoded!.bind(partition)),
      fetch: hook(partition.fetch.bind(partition)),
    }),
  };
}
