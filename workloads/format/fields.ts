// The kinds of scalar in a file. Each takes the text that was written.

import { z } from "zod";
import { InputError } from "../input-error.ts";
import { LIMITS } from "../limits.ts";
import {
  bytesText,
  countText,
  parseBandwidth,
  parseBytes,
  parseCount,
  parseDuration,
  parseRate,
  parseShare,
  timeText,
} from "../quantity-text.ts";
import { didYouMean, findName } from "../suggest.ts";

type Field<Value> = z.ZodType<Value, string>;

/** Text with a pattern: `100k`, `50k/s`, `16k IOPS`, `500 records`, `4KiB` and so on. */
export type Form =
  "count" | "rate" | "iops" | "records" | "size" | "bandwidth" | "time" | "milliseconds" | "share";

/** The ways to write a field, for the JSON Schemas. A field without any takes every scalar. */
export interface Spelling {
  forms?: readonly Form[];
  number?: { least: number; most?: number; isWhole?: boolean };
  words?: readonly (string | number | boolean)[];
}

export const spellings = z.registry<Spelling>();

export function field<Value>(parse: (text: string) => Value, spelling?: Spelling): Field<Value> {
  const schema = z.string().transform((written, context) => {
    try {
      return parse(withinLength(written).trim());
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      context.addIssue(error.message);
      return z.NEVER;
    }
  });
  if (spelling !== undefined) spellings.add(schema, spelling);
  return schema;
}

function withinLength(written: string): string {
  if (written.length <= LIMITS.valueLength) return written;
  throw new InputError(`is longer than the limit of ${countText(LIMITS.valueLength)} characters.`);
}

export function positive(value: number, limit: number, show: (value: number) => string): number {
  if (value === 0) throw new InputError("must be more than 0.");
  return atMost(value, limit, show);
}

function atMost(value: number, limit: number, show: (value: number) => string): number {
  if (value <= limit) return value;
  // Rounded for people, a value just over a limit would read as the limit itself.
  const shown = show(value) === show(limit) ? "this" : show(value);
  throw new InputError(`${shown} is over the limit of ${show(limit)}. Lower it to that or less.`);
}

function whole(form: Form, least: number, most: number): Spelling {
  return { forms: [form], number: { least, most, isWhole: true } };
}

export function count(limit: number = LIMITS.count): Field<number> {
  return field((text) => positive(parseCount(text), limit, countText), whole("count", 1, limit));
}

export const countFromZero = field(
  (text) => atMost(parseCount(text), LIMITS.count, countText),
  whole("count", 0, LIMITS.count),
);

export function bytes(limit: number = Number.MAX_SAFE_INTEGER): Field<number> {
  return field((text) => positive(parseBytes(text), limit, bytesText), whole("size", 1, limit));
}

export const bandwidth = field(
  (text) => positive(parseBandwidth(text), Number.MAX_SAFE_INTEGER, bytesText),
  { forms: ["bandwidth"], number: { least: 1 } },
);

export function time(limitMs: number = LIMITS.timeMs): Field<number> {
  return field((text) => positive(parseDuration(text), limitMs, timeText), { forms: ["time"] });
}

export const timeFromZero = field((text) => atMost(parseDuration(text), LIMITS.timeMs, timeText), {
  forms: ["time"],
  words: [0],
});

export const share = field(parseShare, { forms: ["share"], number: { least: 0, most: 1 } });

export const positiveShare = share.refine((value) => value > 0, "must be more than 0.");

export const text = field((value) => value);

export const name = field((value) => {
  if (value === "" || value.length > LIMITS.nameLength || /\p{Cc}/u.test(value)) {
    throw new InputError(`must be one line of 1 to ${LIMITS.nameLength} characters.`);
  }
  return value;
});

/** Undefined for any other text. */
export function truthOf(written: string): boolean | undefined {
  if (/^(true|yes|on)$/i.test(written)) return true;
  return /^(false|no|off)$/i.test(written) ? false : undefined;
}

export const flag = field(
  (value) => {
    const truth = truthOf(value);
    if (truth === undefined) throw new InputError(`"${value}" is neither true nor false.`);
    return truth;
  },
  { words: [true, false, "true", "false", "yes", "no", "on", "off"] },
);

export function choice<const Word extends string>(...words: Word[]): Field<Word> {
  // An editor takes `acks: 1` for a number.
  const numbers = words.map(Number).filter(Number.isFinite);
  return field((value) => findName(value, words) ?? refuseWord(value, words), {
    words: [...words, ...numbers],
  });
}

export function refuseWord(value: string, words: readonly string[], ...others: string[]): never {
  const known = [...words, ...others].join(", ");
  throw new InputError(`"${value}" is not one of: ${known}.${didYouMean(value, words)}`);
}

/** So many a second, or one of some words. */
export function rate<const Word extends string = never>(
  ...words: Word[]
): Field<number | NoInfer<Word>> {
  const parse = (value: string): number | Word => {
    if (words.length > 0 && /^\p{L}/u.test(value)) {
      return findName(value, words) ?? refuseWord(value, words, "a count such as 50k");
    }
    const perSecond = parseRate(value);
    if (perSecond === 0)
      throw new InputError(`${["must be more than 0", ...words].join(", or ")}.`);
    return atMost(perSecond, LIMITS.count, countText);
  };
  return field(parse, { ...whole("rate", 1, LIMITS.count), words });
}
