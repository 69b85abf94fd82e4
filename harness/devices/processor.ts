// What an engine's own work costs on the virtual clock: a price for each call, record and byte.
//
// `loglab calibrate` fits the prices of each design, with its default options. They are then fixed,
// so one seed still gives one result. The prices of file I/O come on top of the kernel's own.

import type { Engine, Partition } from "../../engines/contract.ts";

export const WORK = {
  append: "A call that appends",
  appendedRecord: "Each record that it appends",
  read: "A call that reads from an offset",
  readRecord: "Each record that it returns",
  timeLookup: "A lookup by time",
  deletedRecord: "Each record that retention deletes",
  fileRead: "A read of a file",
  readKiB: "Checking and decoding a KiB that was read from a file",
  writtenKiB: "Encoding and checksumming a KiB that is written to a file",
} as const;

export type Work = keyof typeof WORK;
export const WORK_NAMES = Object.keys(WORK) as Work[];

/** In milliseconds. */
export type ProcessorCosts = Record<Work, number>;

export const NO_COSTS = Object.fromEntries(WORK_NAMES.map((work) => [work, 0])) as ProcessorCosts;

/** A call that took no time would let a phase that only time can end stand still. */
export const LEAST_CALL_MS = 0.001;

/** The simplest design. Its prices stand in where none were fitted. */
export const STAND_IN = "segmented-log";

/** With an entry for each batch, any design encodes its records as the log does. */
export function costsOf(
  byDesign: Readonly<Record<string, ProcessorCosts>>,
  design: string,
  { granularity }: Readonly<Record<string, unknown>>,
): ProcessorCosts {
  const own = byDesign[Object.hasOwn(byDesign, design) ? design : STAND_IN]!;
  if (granularity !== "batch") return own;
  const { appendedRecord, readRecord, deletedRecord } = byDesign[STAND_IN]!;
  return { ...own, appendedRecord, readRecord, deletedRecord };
}

/** The same engine, whose calls and records take time. Encoded batches pay for no record. */
export function withCallCosts(
  engine: Engine,
  costs: ProcessorCosts,
  spend: (durationMs: number) => void,
): Engine {
  const charge = (durationMs: number) => spend(Math.max(durationMs, LEAST_CALL_MS));
  const priced = (partition: Partition): Partition => ({
    get startOffset() {
      return partition.startOffset;
    },
    get endOffset() {
      return partition.endOffset;
    },
    append(records) {
      charge(costs.append + records.length * costs.appendedRecord);
      return partition.append(records);
    },
    read(offset, limit) {
      charge(costs.read);
      const answer = partition.read(offset, limit);
      const pay = (records: Awaited<typeof answer>) => {
        spend(records.length * costs.readRecord);
        return records;
      };
      return answer instanceof Promise ? answer.then(pay) : pay(answer);
    },
    offsetForTime(timestamp) {
      charge(costs.timeLookup);
      return partition.offsetForTime(timestamp);
    },
    deleteBefore(offset) {
      charge((offset - partition.startOffset) * costs.deletedRecord);
      return partition.deleteBefore(offset);
    },
    ...(partition.fetch && {
      appendEncoded(bytes) {
        charge(costs.append);
        return partition.appendEncoded!(bytes);
      },
      fetch(offset, maxBytes) {
        charge(costs.read);
        return partition.fetch!(offset, maxBytes);
      },
    }),
  });
  return {
    partition: async (...name) => priced(await engine.partition(...name)),
    sync: () => engine.sync(),
    close: () => engine.close(),
    ...(engine.maxInFlight !== undefined && { maxInFlight: engine.maxInFlight }),
    ...(engine.maintain && { maintain: engine.maintain.bind(engine) }),
    ...(engine.statistics && { statistics: engine.statistics.bind(engine) }),
  };
}
