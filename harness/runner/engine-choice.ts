// `--engine a,b:option=value:option=value`, and option values as people write them.

import type { OptionSpec, OptionTable, OptionValue } from "../../engines/options.ts";
import { ENGINES } from "../../engines/registry.ts";
import { InputError } from "../../workloads/input-error.ts";
import { parseBytes, parseCount, parseMilliseconds } from "../../workloads/quantities.ts";
import { didYouMean } from "../../workloads/suggest.ts";
import { BASELINES } from "./baselines.ts";

export interface EngineChoice {
  /** As it was given, or its label, with `#2` on a repeat. */
  id: string;
  design: string;
  /** Only those that were given. */
  options: Record<string, OptionValue>;
}

/** Each text is one `--engine` flag's value. */
export function parseEngineChoices(texts: readonly string[]): EngineChoice[] {
  const taken = new Set<string>();
  return texts
    .flatMap((text) => text.split(","))
    .map((text) => {
      const choice = parseChoice(text.trim());
      let id = choice.id;
      for (let repeat = 2; taken.has(id); repeat++) id = `${choice.id}#${repeat}`;
      taken.add(id);
      return { ...choice, id };
    });
}

/** A baseline has no options. */
export function optionTableOf(design: string, place: string): OptionTable {
  const definition = ENGINES.find(({ name }) => name === design);
  if (definition !== undefined) return definition.options;
  if (BASELINES.some(({ name }) => name === design)) return {};
  const names = [...ENGINES, ...BASELINES].map(({ name }) => name);
  throw new InputError(
    `${place}: there is no engine "${design}".${didYouMean(design, names)} The engines are: ${names.join(", ")}.`,
  );
}

export function parseOption(
  design: string,
  name: string,
  written: OptionValue,
  place: string,
): OptionValue {
  const table = optionTableOf(design, place);
  if (!Object.hasOwn(table, name)) {
    const names = Object.keys(table);
    const known = names.length === 0 ? "It has none." : `Its options are: ${names.join(", ")}.`;
    throw new InputError(
      `${place}: ${design} has no option "${name}".${didYouMean(name, names)} ${known}`,
    );
  }
  try {
    return parseValue(table[name]!, written);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(`${place}: ${name}: ${error.message}`);
  }
}

function parseChoice(text: string): EngineChoice {
  const place = `--engine ${text}`;
  const [design = "", ...settings] = text.split(":");
  optionTableOf(design, place);
  const choice: EngineChoice = { id: text, design, options: {} };
  for (const setting of settings) {
    const [, name, written] = /^([^=]+)=(.+)$/s.exec(setting) ?? [];
    if (name === undefined || written === undefined) {
      throw new InputError(
        `${place}: write "${setting}" as option=value, as in btree:cacheBytes=8MiB.`,
      );
    }
    // A label becomes a key of objects, where this one has a meaning of its own.
    if (written === "__proto__")
      throw new InputError(`${place}: that name is reserved. Choose another label.`);
    if (name === "label") choice.id = written;
    else choice.options[name] = parseOption(design, name, written, place);
  }
  return choice;
}

/** Ranges and choices are the engine's own to check. */
function parseValue(spec: OptionSpec, written: OptionValue): OptionValue {
  if (spec.kind === "choice") return String(written).toLowerCase();
  if (spec.kind === "switch") {
    const text = String(written).toLowerCase();
    return text === "true" || text === "false" ? text === "true" : written;
  }
  if (typeof written === "boolean") return written;
  if (spec.kind === "bytes") return parseBytes(written);
  return spec.kind === "count" ? parseCount(written) : parseMilliseconds(written);
}
