// The kinds of scalar in a workload. Each takes the text that was written.

import { z } from "zod";
import { InputError } from "../input-error.ts";
import { LIMITS } from "../limits.ts";
import { parseBytes, parseCount, parseDuration, parseShare } from "../quantities.ts";
import { bytesText, countText, timeText } from "../quantity-text.ts";
import { didYouMean, findName } from "../suggest.ts";

type Field<Value> = z.ZodType<Value, string>;

export function field<Value>(parse: (text: string) => Value): Field<Value> {
  return z.string().transform((text, context) => {
    try {
      return parse(text.trim());
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      context.addIssue(error.message);
      return z.NEVER;
    }
  });
}

export function positive(value: number, limit: number, show: (value: number) => string): number {
  if (value === 0) throw new InputError("must be more than 0.");
  if (value > limit) {
    throw new InputError(
      `${show(value)} is over the limit of ${show(limit)}. Lower it to that or less.`,
    );
  }
  return value;
}

export function count(limit: number = LIMITS.count): Field<number> {
  return field((text) => positive(parseCount(text), limit, countText));
}

export function bytes(limit: number = Number.MAX_SAFE_INTEGER): Field<number> {
  return field((text) => positive(parseBytes(text), limit, bytesText));
}

export const time = field((text) => positive(parseDuration(text), LIMITS.timeMs, timeText));

export const share = field(parseShare);

export const positiveShare = share.refine((value) => value > 0, "must be more than 0.");

export const text = field((value) => value);

export const name = field((value) => {
  if (value === "" || value.length > LIMITS.nameLength || /\p{Cc}/u.test(value)) {
    throw new InputError(`must be one line of 1 to ${LIMITS.nameLength} characters.`);
  }
  return value;
});

export const flag = field((value) => {
  if (/^(true|yes|on)$/i.test(value)) return true;
  if (/^(false|no|off)$/i.test(value)) return false;
  throw new InputError(`"${value}" is neither true nor false.`);
});

export function choice<const Word extends string>(...words: Word[]): Field<Word> {
  return field((value) => findName(value, words) ?? refuseWord(value, words));
}

export function refuseWord(value: string, words: readonly string[], ...others: string[]): never {
  const known = [...words, ...others].join(", ");
  throw new InputError(`"${value}" is not one of: ${known}.${didYouMean(value, words)}`);
}

/** So many a second, or one of some words. */
export function rate<const Word extends string>(...words: Word[]): Field<number | Word> {
  return field((value) => {
    if (/^\p{L}/u.test(value)) {
      return findName(value, words) ?? refuseWord(value, words, "a count such as 50k");
    }
    const perSecond = parseCount(value.replace(/\s*\/\s*s$/i, ""));
    if (perSecond === 0) throw new InputError(`must be more than 0, or ${words.join(" or ")}.`);
    return positive(perSecond, LIMITS.count, countText);
  });
}
