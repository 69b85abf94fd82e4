// Options as data, so that one table gives the checks, the defaults and the help text.

import { inspect } from "node:util";
import { invalid } from "./errors.ts";

interface NumberOption {
  kind: "bytes" | "milliseconds" | "count";
  help: string;
  /** A function scales the default with the cache, so that one setting shrinks a whole engine. */
  default: number | ((cacheBytes: number) => number);
  minimum: number;
  maximum: number;
  powerOfTwo?: true;
}

interface SwitchOption {
  kind: "switch";
  help: string;
  default: boolean;
  /** If the other setting is a naive form of the design, the label that charts give it. */
  naiveLabel?: string;
}

interface ChoiceOption {
  kind: "choice";
  help: string;
  /** The first is the default. */
  choices: readonly [string, ...string[]];
  /** The label that charts give to each choice that is a naive form of the design. */
  naiveLabels?: Readonly<Record<string, string>>;
}

export type OptionSpec = NumberOption | SwitchOption | ChoiceOption;
export type OptionTable = Readonly<Record<string, OptionSpec>>;
export type OptionValue = number | boolean | string;

export type OptionsOf<Table extends OptionTable> = {
  readonly [Name in keyof Table]: Table[Name] extends ChoiceOption
    ? Table[Name]["choices"][number]
    : Table[Name] extends SwitchOption
      ? boolean
      : number;
};

export const CACHE_BYTES = {
  kind: "bytes",
  help: "The memory for all of the engine's caches and buffers",
  default: 32 * 2 ** 20,
  minimum: 4096,
  maximum: 64 * 2 ** 30,
} as const satisfies NumberOption;

export const GRANULARITY = {
  kind: "choice",
  help: "One entry per record, as a table of messages would have, or one per batch",
  choices: ["record", "batch"],
} as const satisfies ChoiceOption;

export const MMAP = {
  kind: "switch",
  help: "Serve reads from mapped files, without a system call",
  default: false,
} as const satisfies SwitchOption;

export const VERIFY_CHECKSUMS = {
  kind: "switch",
  help: "Check checksums on reads; false is for equal terms with LMDB, which has none",
  default: true,
} as const satisfies SwitchOption;

/** Checks the given options and fills in the rest. */
export function resolveOptions(
  engine: string,
  table: OptionTable,
  given: Readonly<Record<string, unknown>>,
): Record<string, OptionValue> {
  const unknown = Object.keys(given).find((name) => !Object.hasOwn(table, name));
  if (unknown !== undefined) {
    const known = Object.keys(table).join(", ") || "none";
    throw invalid(`${engine} has no option "${unknown}"; its options are: ${known}`);
  }
  const cacheBytes = typeof given.cacheBytes === "number" ? given.cacheBytes : CACHE_BYTES.default;
  const resolved: Record<string, OptionValue> = {};
  for (const [name, spec] of Object.entries(table)) {
    const value = given[name] ?? defaultOf(spec, cacheBytes);
    if (!fits(spec, value)) {
      throw invalid(`${engine}'s ${name} must be ${describeValues(spec)}, not ${inspect(value)}`);
    }
    resolved[name] = value;
  }
  return resolved;
}

export function defaultOf(spec: OptionSpec, cacheBytes: number): OptionValue {
  if (spec.kind === "choice") return spec.choices[0];
  if (spec.kind === "switch" || typeof spec.default === "number") {
    return spec.default as OptionValue;
  }
  return Math.min(spec.maximum, Math.max(spec.minimum, Math.floor(spec.default(cacheBytes))));
}

/** The labels of the naive forms that these options choose. */
export function naiveLabels(
  table: OptionTable,
  options: Readonly<Record<string, OptionValue>>,
): string[] {
  return Object.entries(table).flatMap(([name, spec]) => {
    if (spec.kind === "choice") return spec.naiveLabels?.[String(options[name])] ?? [];
    if (spec.kind === "switch" && options[name] !== spec.default) return spec.naiveLabel ?? [];
    return [];
  });
}

function fits(spec: OptionSpec, value: unknown): value is OptionValue {
  if (spec.kind === "switch") return typeof value === "boolean";
  if (spec.kind === "choice") return typeof value === "string" && spec.choices.includes(value);
  if (typeof value !== "number" || !Number.isInteger(value)) return false;
  if (spec.powerOfTwo && !Number.isInteger(Math.log2(value))) return false;
  return value >= spec.minimum && value <= spec.maximum;
}

function describeValues(spec: OptionSpec): string {
  if (spec.kind === "switch") return "true or false";
  if (spec.kind === "choice") return `one of ${spec.choices.join(", ")}`;
  const unit = spec.kind === "count" ? "" : ` ${spec.kind}`;
  return `${spec.powerOfTwo ? "a power of two" : "an integer"} from ${spec.minimum} to ${spec.maximum}${unit}`;
}
