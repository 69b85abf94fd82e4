// `--engine a,b:option=value:option=value`, and option values as people write them.

import type { OptionSpec, OptionTable, OptionValue } from "../../engines/options.ts";
import { InputError } from "../../workloads/input-error.ts";
import { parseBytes, parseCount, parseMilliseconds } from "../../workloads/quantity-text.ts";
import { didYouMean, findName } from "../../workloads/suggest.ts";
import { EXEC_PREFIX, findDesign, isOpenOption, KNOWN_NAMES } from "./designs.ts";
import { parseServerUrl } from "./server-url.ts";

/** A command takes all the rest of its flag, so its settings stand before it. */
const EXEC_CHOICE = new RegExp(`(?:^|,)\\s*((?:\\w+=[^,:]+:)*)(${EXEC_PREFIX}.*)$`, "s");
/** A URL's login may hold commas, so the URL runs to its last @ before another URL begins. */
const CHOICE = /(?<=^|,)(?:\s*[\w+.-]+:\/\/(?:(?!,\s*[\w+.-]+:\/\/).)*@)?[^,]*/gs;
/** These have a meaning of their own in the options that an engine is opened with. */
const RESERVED_OPTIONS = ["dir", "disk", "onEvent", "__proto__"];

export interface EngineChoice {
  /** As it was given, or its label, with `#2` on a repeat. */
  id: string;
  design: string;
  /** Of a user's server, without its login. */
  url?: string;
  /** Only those that were given. */
  options: Record<string, OptionValue>;
  /** Those that a sweep sets at one of its points, and labels on its axes. */
  swept?: Record<string, OptionValue>;
}

/** Each text is one `--engine` flag's value. */
export function parseEngineChoices(texts: readonly string[]): EngineChoice[] {
  const unique = uniqueNamer();
  return texts.flatMap(parseFlag).map((choice) => ({ ...choice, id: unique(choice.id) }));
}

/** A baseline has no options. Null for a plug-in, whose options only it knows. */
export function optionTableOf(design: string, place: string): OptionTable | null {
  try {
    const found = findDesign(design);
    return found === null ? {} : found.options;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    if (/[./]/.test(design)) throw new InputError(`${place}: ${error.message}`);
    throw new InputError(
      `${place}: there is no engine "${design}".${didYouMean(design, KNOWN_NAMES)} The engines are: ${KNOWN_NAMES.join(", ")}; ` +
        `or give an installed package, ./a-module.ts or ${EXEC_PREFIX}COMMAND.`,
    );
  }
}

export function parseOption(
  design: string,
  name: string,
  written: OptionValue,
  place: string,
): OptionValue {
  const table = optionTableOf(design, place);
  if (table === null && RESERVED_OPTIONS.includes(name)) {
    throw new InputError(`${place}: the option "${name}" is set by loglab itself.`);
  }
  if (isOpenOption(design, name)) return String(written);
  if (table !== null && !Object.hasOwn(table, name)) {
    const names = Object.keys(table);
    const known = names.length === 0 ? "It has none." : `Its options are: ${names.join(", ")}.`;
    throw new InputError(
      `${place}: ${design} has no option "${name}".${didYouMean(name, names)} ${known}`,
    );
  }
  try {
    if (table !== null) return parseValue(table[name]!, written);
    return name === "cacheBytes" ? parseBytes(String(written)) : guessValue(written);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(`${place}: ${name}: ${error.message}`);
  }
}

function parseFlag(flag: string): EngineChoice[] {
  const exec = EXEC_CHOICE.exec(flag);
  if (exec === null) return flag.match(CHOICE)!.map((text) => parseNamed(text.trim()));
  const [, settings = "", design = ""] = exec;
  if (design.slice(EXEC_PREFIX.length).trim() === "") {
    throw new InputError(`--engine ${flag}: give a command, as in "exec:python3 my_log.py".`);
  }
  const earlier = exec.index === 0 ? [] : parseFlag(flag.slice(0, exec.index));
  return [...earlier, choiceOf(settings + design, design, settings.split(":").slice(0, -1))];
}

function parseNamed(text: string): EngineChoice {
  const server = parseServerUrl(text);
  if (server !== null) {
    return { ...choiceOf(server.text, server.design, server.settings), url: server.url };
  }
  // A module's path may hold a colon, so it runs up to the first setting.
  const isPath = /^[^:]*[./]/.test(text);
  const end = text.search(isPath ? /:\w+=/ : /:/);
  if (end < 0) return choiceOf(text, text, []);
  return choiceOf(text, text.slice(0, end), text.slice(end + 1).split(":"));
}

function choiceOf(text: string, named: string, settings: string[]): EngineChoice {
  const place = `--engine ${text}`;
  const design = findName(named, KNOWN_NAMES) ?? named;
  const names = ["label", ...Object.keys(optionTableOf(design, place) ?? {})];
  const choice: EngineChoice = { id: text, design, options: {} };
  for (const setting of settings) {
    const [, option, written] = /^([^=]+)=(.+)$/s.exec(setting) ?? [];
    if (option === undefined || written === undefined) {
      throw new InputError(
        `${place}: write "${setting}" as option=value, as in btree:cacheBytes=8MiB.`,
      );
    }
    // A label becomes a key of objects, where this one has a meaning of its own.
    if (written === "__proto__")
      throw new InputError(`${place}: that name is reserved. Choose another label.`);
    const name = findName(option, names) ?? option;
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

/** A plug-in's option is a switch, number, count or size if it reads as one, and otherwise text. */
function guessValue(written: OptionValue): OptionValue {
  if (typeof written !== "string") return written;
  if (written === "true" || written === "false") return written === "true";
  if (/^-?\d+(\.\d+)?$/.test(written)) return Number(written);
  for (const parse of [parseCount, parseBytes]) {
    try {
      return parse(written);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
  }
  return written;
}

/** Gives each name back as it is the first time, and then with `#2`, `#3` and so on. */
export function uniqueNamer(): (name: string) => string {
  const taken = new Set<string>();
  return (name) => {
    let unique = name;
    for (let repeat = 2; taken.has(unique); repeat++) unique = `${name}#${repeat}`;
    taken.add(unique);
    return unique;
  };
}
