// What passes between a trial and the process that hyperfine times. That process loads this, so it imports nothing.

import type { StoredRecord } from "../../../engines/contract.ts";
import type { OptionValue } from "../../../engines/options.ts";

/** Holds an `Opening` as JSON, so that no name or path of the user's is on hyperfine's command line. */
export const OPENING_VARIABLE = "LOGLAB_OPENING";

export interface Opening {
  design: string;
  options: Record<string, OptionValue>;
  dir: string;
  topic: string;
  partitions: number;
  /** Gets an `Answer` as JSON. */
  answerPath: string;
}

export type Answer =
  { openMs: number; partitions: string[] } | { problem: string; isCorrupt: boolean };

/** A partition's offsets and its outermost records, in a form that can be compared and shown. */
export function describeEnds(
  startOffset: number,
  endOffset: number,
  records: readonly Pick<StoredRecord, "offset" | "timestamp" | "value">[],
): string {
  const described = records.map(
    ({ offset, timestamp, value }) =>
      `\n${offset} at ${timestamp}: ${value && Buffer.from(value).toString("base64")}`,
  );
  return `offsets ${startOffset} to ${endOffset}${described.join("")}`;
}
