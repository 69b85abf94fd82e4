// Flags arrive as text. These turn them into values, or say what is wrong.

import { InputError } from "../../workloads/input-error.ts";
import { parseBounded } from "../../workloads/quantity-text.ts";

/** yargs gives an array for a flag that is repeated. */
export type Flag = string | string[] | undefined;

export function single(name: string, flag: Flag): string | null {
  if (Array.isArray(flag))
    throw new InputError(`${name} is given ${flag.length} times. Give it once.`);
  if (flag === "") throw new InputError(`${name} is empty. Give it a value.`);
  return flag ?? null;
}

/** Null if the flag is not given. `least` is 0 or 1. */
export function number(
  name: string,
  flag: Flag,
  parse: (text: string) => number,
  least: number,
  most?: number,
): number | null {
  const text = single(name, flag);
  return text === null ? null : parseBounded(name, text, parse, least, most);
}
