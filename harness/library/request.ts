// A program's options, which may be anything, as a request for the process that runs them. The
// experiments judge the values. This refuses only what has the wrong shape.

import { resolve } from "node:path";
import { didYouMean } from "../../workloads/suggest.ts";
import type { WrittenOptions } from "../experiments/run.ts";
import { RunError } from "./types.ts";

const RUN_OPTIONS = ["devices", "scale", "repeat", "seed", "dataDir", "out", "signal"];

export type Request = { options: WrittenOptions } & (
  | { kind: "workload"; vary: string[]; content?: object }
  | { kind: "claims"; ids: string[]; isQuick: boolean }
);

export function workloadRequest(workload: unknown, options: unknown): Request {
  const given = knownOptions(options, ["engines", "set", "vary", "cache", ...RUN_OPTIONS]);
  const { engines, set = {}, vary = {}, cache } = given;
  const written = {
    ...runOptions(given),
    engines: engines === undefined ? [] : wordsOf(engines, "engines"),
    set: entriesOf(set, "set").map(([key, value]) => {
      return `${key}=${wordOf(isObject(value) ? JSON.stringify(value) : value, `set.${key}`)}`;
    }),
    cache: optionalWord(cache, "cache"),
  };
  const axes = entriesOf(vary, "vary").map(([key, values]) => {
    const words = wordsOf(values, `vary.${key}`);
    if (!words.some((word) => word.includes(","))) return `${key}=${words.join(",")}`;
    throw refusal(`vary.${key}`, "a list of values without commas");
  });
  if (axes.length > 0 && written.scale)
    throw new RunError("INVALID", "A sweep takes no scale. Vary or set its records.");
  if (isObject(workload) && !Array.isArray(workload))
    return { kind: "workload", options: written, vary: axes, content: plainData(workload) };
  if (typeof workload !== "string" || workload === "")
    throw refusal("workload", "a preset's name, a path or an object");
  // Or the command that repeats the run would take it for a flag.
  const source = wordOf(workload.startsWith("-") ? `./${workload}` : workload, "workload");
  return { kind: "workload", options: { ...written, workloads: [source] }, vary: axes };
}

export function claimsRequest(ids: unknown, options: unknown): Request {
  // A list may be empty only here, where that means all claims.
  const named = Array.isArray(ids) && ids.length === 0 ? [] : wordsOf(ids, "ids");
  const given = knownOptions(options, ["quick", ...RUN_OPTIONS]);
  const { quick = false } = given;
  if (typeof quick !== "boolean") throw refusal("quick", "true or false");
  return { kind: "claims", options: runOptions(given), ids: named, isQuick: quick };
}

function knownOptions(options: unknown, known: string[]): Record<string, unknown> {
  const entries = entriesOf(options, "options");
  const [option] = entries.find(([name]) => !known.includes(name)) ?? [];
  if (option === undefined) return Object.fromEntries(entries);
  throw new RunError(
    "INVALID",
    `There is no option "${option}".${didYouMean(option, known)} The options are: ${known.join(", ")}.`,
  );
}

function runOptions(given: Record<string, unknown>): WrittenOptions {
  const { devices, scale, repeat, seed, dataDir, out, signal } = given;
  if (signal !== undefined && !(signal instanceof AbortSignal))
    throw refusal("signal", "an AbortSignal");
  return {
    devices: devices === undefined ? [] : wordsOf(devices, "devices"),
    scale: optionalWord(scale, "scale"),
    repeat: optionalWord(repeat, "repeat"),
    seed: optionalWord(seed, "seed"),
    dataDir: optionalWord(dataDir, "dataDir"),
    out: optionalWord(out, "out"),
  };
}

function plainData(workload: object): object {
  // It will be kept in a file, whose paths start at its own folder and not where the caller stands.
  const anchored = (key: string, value: unknown) => {
    if (typeof value === "number" && !Number.isFinite(value)) return String(value);
    return /^(payload)?file$/i.test(key) && typeof value === "string" ? resolve(value) : value;
  };
  try {
    return JSON.parse(JSON.stringify(workload, anchored)) as object;
  } catch (error) {
    throw new RunError("INVALID", `workload must be plain data: ${(error as Error).message}`);
  }
}

function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}

function optionalWord(value: unknown, option: string): string | null {
  if (value === "") throw new RunError("INVALID", `${option} is empty.`);
  return value === undefined ? null : wordOf(value, option);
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
