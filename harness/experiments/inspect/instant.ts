// Timestamps as people write and read them.

import { InputError } from "../../../workloads/input-error.ts";
import { escapeText } from "../../../results/format.ts";

const ISO_8601 =
  /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::(\d\d)(?:[.,](\d+))?)?(Z|[+-]\d\d(?::?\d\d)?)?)?$/i;

/** From 1973 to 9999. Anything lower is more likely a counter than a date. */
const DATES = { from: 1e11, to: Date.UTC(10_000, 0) };

interface Instant {
  timestamp: number;
  /** Whether it was a date or time without a zone. */
  assumesUtc: boolean;
}

/** Milliseconds since 1970, or ISO 8601. `Date.parse` alone would take 30 February for 2 March. */
export function parseInstant(text: string): Instant {
  if (/^\d+$/.test(text)) {
    if (!Number.isSafeInteger(Number(text))) throw refusal(text, "it is above 2^53 - 1");
    return { timestamp: Number(text), assumesUtc: false };
  }
  const [, date, minute = "00:00", second = "00", fraction = "", zone] = ISO_8601.exec(text) ?? [];
  if (date === undefined) {
    throw refusal(text, "write milliseconds since 1970, or ISO 8601 such as 2025-03-01T12:00:00Z");
  }
  const written = `${date}T${minute}:${second}.000Z`;
  const wallClock = new Date(written);
  if (wallClock.toJSON() !== written) throw refusal(text, "there is no such date or time of day");
  // Rounded up, since a lookup wants the first record at or after the time.
  const milliseconds =
    Number(fraction.slice(0, 3).padEnd(3, "0")) + (/[1-9]/.test(fraction.slice(3)) ? 1 : 0);
  const timestamp = wallClock.getTime() + milliseconds - zoneMilliseconds(text, zone ?? "Z");
  if (timestamp < 0) throw refusal(text, "it is before 1970, where timestamps begin");
  return { timestamp, assumesUtc: zone === undefined };
}

/** Null for a timestamp that is hardly meant as a date. */
export function dateText(timestamp: number): string | null {
  return timestamp >= DATES.from && timestamp < DATES.to ? new Date(timestamp).toJSON() : null;
}

function zoneMilliseconds(text: string, zone: string): number {
  const digits = zone.slice(1).replace(":", "");
  const [hours, minutes] = [Number(digits.slice(0, 2)), Number(digits.slice(2))];
  if (hours > 23 || minutes > 59) throw refusal(text, `there is no zone ${zone}`);
  return (zone[0] === "-" ? -1 : 1) * (hours * 60 + minutes) * 60_000;
}

function refusal(text: string, reason: string): InputError {
  return new InputError(`--time ${escapeText(text)}: ${reason}.`);
}
