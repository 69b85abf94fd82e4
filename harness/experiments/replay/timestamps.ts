// Kafka's timestamps are milliseconds since 1970, but a producer can write any number there. An engine
// takes only whole milliseconds from 1970 on, so a replay converts the others.

import type { RecordShape } from "../../../engines/adapters/kafka-files/batch-shapes.ts";

const NO_TIMESTAMP = -1;

const TO_MILLISECONDS = {
  seconds: (time: number) => time * 1000,
  milliseconds: (time: number) => time,
  microseconds: (time: number) => time / 1000,
  // To the microsecond, which is about all that a double holds of today's date.
  nanoseconds: (time: number) => Math.round(time / 1000) / 1000,
};

export type TimeUnit = keyof typeof TO_MILLISECONDS;

/** The years 2001 to 2096 in seconds. As milliseconds they are five weeks of 1970. */
const SECONDS = { from: 1e9, to: 4e9 };
/** Each is 1973 in its own unit, and the year 5138 in the one before. */
const FEWEST_MICROSECONDS = 1e14;
const FEWEST_NANOSECONDS = 1e17;

export interface Time {
  /** Since 1970. It may be negative, and have a fraction. */
  timeMs: number;
  unit: TimeUnit;
}

/**
 * Reads the times of one partition's records, null for one that has none. Its producers may differ in
 * their units. Seconds could be a counter passing by, so they count only if all records have them.
 */
export function timeReader(records: readonly RecordShape[]): (record: RecordShape) => Time | null {
  const isInSeconds = records.every(
    ({ timestamp }) =>
      timestamp === NO_TIMESTAMP || (timestamp >= SECONDS.from && timestamp < SECONDS.to),
  );
  return ({ timestamp }) => {
    if (timestamp === NO_TIMESTAMP) return null;
    const unit = isInSeconds ? "seconds" : unitOf(Math.abs(timestamp));
    return { timeMs: TO_MILLISECONDS[unit](timestamp), unit };
  };
}

function unitOf(magnitude: number): TimeUnit {
  if (magnitude >= FEWEST_NANOSECONDS) return "nanoseconds";
  return magnitude >= FEWEST_MICROSECONDS ? "microseconds" : "milliseconds";
}
