import type { Engine, Partition } from "../../../engines/contract.ts";

/**
 * What every operation of every engine costs on a virtual clock, besides its I/O. Without it, an
 * answer from the engine's own cache would take no time, and a phase made of those would never end.
 */
export const OPERATION_MS = 0.001;

/** The same engine, calling `onOperation` before each operation on a partition. */
export function withOperationHook(engine: Engine, onOperation: () => void): Engine {
  return {
    partition: async (...name) => hooked(await engine.partition(...name), onOperation),
    sync: () => engine.sync(),
    close: () => engine.close(),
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
  };
}
