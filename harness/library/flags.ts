// Options as the command line's flags. The command judges their values; this refuses only what a
// flag could not carry, or would carry with another meaning.

import { didYouMean } from "../../workloads/suggest.ts";
import { RunError } from "./run-error.ts";

/** Gives the flags that stand for an option's value. */
type Writer = (value: unknown, option: string) => string[];

const RUN_OPTIONS: Record<string, Writer> = {
  devices: each("--device"),
  repeat: one("--repeat"),
  seed: one("--seed"),
  dataDir: one("--data-dir"),
  out(value, option) {
    // Not passed on from here, since a run that has no `out` is given a folder too.
    if (wordOf(value, option) === "") throw new RunError("INVALID", `${option} is empty.`);
    return [];
  },
  signal(value, option) {
    if (!(value instanceof AbortSignal)) throw refusal(option, "an AbortSignal");
    return [];
  },
};

export const WORKLOAD_OPTIONS: Record<string, Writer> = {
  engines: each("--engine"),
  set: (value, option) =>
    entriesOf(value, option).map(([key, setting]) => {
      const text = isObject(setting) ? JSON.stringify(setting) : setting;
      return `--set=${key}=${wordOf(text, `${option}.${key}`)}`;
    }),
  vary: (value, option) =>
    entriesOf(value, option).map(([key, values]) => {
      const words = wordsOf(values, `${option}.${key}`);
      if (words.some((word) => word.includes(",")))
        throw refusal(`${option}.${key}`, "a list of values without commas");
      return `--vary=${key}=${words.join(",")}`;
    }),
  cache: one("--cache"),
  ...RUN_OPTIONS,
};

export const CLAIM_OPTIONS: Record<string, Writer> = {
  quick(value, option) {
    if (typeof value !== "boolean") throw refusal(option, "true or false");
    return value ? ["--quick"] : [];
  },
  ...RUN_OPTIONS,
};

export function flagsOf(options: object, writers: Record<string, Writer>): string[] {
  const known = Object.keys(writers);
  return entriesOf(options, "options").flatMap(([option, value]) => {
    if (known.includes(option)) return writers[option]!(value, option);
    throw new RunError(
      "INVALID",
      `There is no option "${option}".${didYouMean(option, known)} The options are: ${known.join(", ")}.`,
    );
  });
}

/** A list may be empty only here, where that means all claims. */
export function claimWords(ids: unknown): string[] {
  if (Array.isArray(ids) && ids.length === 0) return [];
  const words = wordsOf(ids, "ids");
  const flag = words.find((word) => word.startsWith("-"));
  if (flag !== undefined) throw new RunError("INVALID", `There is no claim "${flag}".`);
  return words;
}

export function workloadWord(workload: unknown): string {
  if (typeof workload !== "string" || workload === "")
    throw refusal("workload", "a preset's name, a path or an object");
  return wordOf(workload.startsWith("-") ? `./${workload}` : workload, "workload");
}

export function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}

/** With "=", so that no value is taken for a flag. */
function one(flag: string): Writer {
  return (value, option) => [`${flag}=${wordOf(value, option)}`];
}

function each(flag: string): Writer {
  return (values, option) => wordsOf(values, option).map((word) => `${flag}=${word}`);
}

function entriesOf(value: unknown, option: string): [string, unknown][] {
  if (!isObject(value) || Symbol.iterator in value) throw refusal(option, "a plain object");
  return Object.entries(value).filter(([, entry]) => entry !== undefined);
}

function wordsOf(values: unknown, option: string): string[] {
  if (!Array.isArray(values) || values.length === 0) throw refusal(option, "a list of one or more");
  return values.map((value) => wordOf(value, `Each of ${option}`));
}

function wordOf(value: unknown, option: string): string {
  if (typeof value === "number" || typeof value === "boolean") return String(value);
  if (typeof value === "string" && !value.includes("\0")) return value;
  throw refusal(option, "text or a number");
}

function refusal(option: string, wanted: string): RunError {
  return new RunError("INVALID", `${option} must be ${wanted}.`);
}
