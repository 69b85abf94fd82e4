// `--vary name=a,b,c`: what each name means, and its values.

import { naiveLabels, type OptionValue } from "../../../engines/options.ts";
import type { SweepAxis } from "../../../results/run.ts";
import { keysOf } from "../../../workloads/format/expand.ts";
import { openMessagingSchema } from "../../../workloads/openmessaging.ts";
import { workloadSchema } from "../../../workloads/format/schema.ts";
import { InputError } from "../../../workloads/input-error.ts";
import {
  parseBytes,
  parseDecimal,
  parseMilliseconds,
  parseRate,
  parseShare,
} from "../../../workloads/quantity-text.ts";
import { didYouMean, findName } from "../../../workloads/suggest.ts";
import { type DeviceChoice, parseDeviceChoices, parsePageCache } from "../devices.ts";
import { type EngineChoice, optionTableOf, parseOption } from "../../trial/engine-choice.ts";

/** A workload's phases have a key `cache` too, which takes these. */
const CACHE_STATES = ["warm", "cold", "as-is"];
const WORKLOAD_KEYS = [...keysOf(workloadSchema), ...keysOf(openMessagingSchema)];
/** In these, `5m` is five minutes and not five million. */
const TIME_KEY = /(duration|linger|age|delay|sync)$/i;
const OTHER_PARSERS = [parseRate, parseBytes, parseShare, parseDecimal];

/** What one value changes. */
export interface Setting {
  set?: string;
  device?: DeviceChoice;
  pageCacheBytes?: number;
  /** By engine id. */
  options?: Map<string, [name: string, value: OptionValue]>;
}

export interface Axis extends SweepAxis {
  /** One for each value. */
  settings: Setting[];
}

type Step = SweepAxis["values"][number] & { setting: Setting };

/** One `--vary`, whose values have not been read yet. */
interface WrittenAxis {
  name: string;
  texts: string[];
  place: string;
}

export function splitAxis(flag: string): WrittenAxis {
  const place = `--vary ${flag}`;
  const [, name = "", list = ""] = /^([^=]*)=(.*)$/s.exec(flag) ?? [];
  const texts = list.split(",").map((text) => text.trim());
  if (name.trim() === "" || texts.includes("")) {
    throw new InputError(`${place}: write it as name=a,b,c, as in --vary batch=1,10,100.`);
  }
  // Nobody writes 24 as 024, so that comma was meant to stand inside a number.
  const [cut] = /[\d.]+,0\d+(?=[a-z\s,]|$)/i.exec(list) ?? [];
  if (cut !== undefined) {
    throw new InputError(
      `${place}: "${cut}" is ambiguous: a comma separates values here. ` +
        "Write decimals as 1.5 and thousands as 1_500.",
    );
  }
  return { name: name.trim(), texts, place };
}

export function parseAxis(written: WrittenAxis, engines: readonly EngineChoice[]): Axis {
  const { name, steps } = stepsOf(written, engines);
  const twice = steps.find(
    (step, index) => steps.findIndex(({ value }) => value === step.value) < index,
  );
  if (twice !== undefined) {
    throw new InputError(`${written.place}: ${twice.label} is there twice. Drop one.`);
  }
  if (steps.every(({ value }) => typeof value === "number")) {
    steps.sort((left, right) => Number(left.value) - Number(right.value));
  }
  const values = steps.map(({ label, value }) => ({ label, value }));
  return { name, values, settings: steps.map(({ setting }) => setting) };
}

export function deviceAxis(devices: readonly DeviceChoice[]): Axis {
  return {
    name: "device",
    values: devices.map(({ name, profile }) => ({
      label: profile ? `${name} (simulated)` : name,
      value: name,
    })),
    settings: devices.map((device) => ({ device })),
  };
}

function stepsOf(written: WrittenAxis, engines: readonly EngineChoice[]) {
  const { name, texts } = written;
  if (name.toLowerCase() === "device") {
    const { values, settings } = deviceAxis(parseDeviceChoices(texts));
    return {
      name: "device",
      steps: values.map((value, index): Step => ({ ...value, setting: settings[index]! })),
    };
  }
  if (name.toLowerCase() === "cache" && findName(texts[0]!, CACHE_STATES) === undefined) {
    const steps = texts.map((label): Step => {
      const value = parsePageCache("--vary cache:", label);
      return { label, value, setting: { pageCacheBytes: value } };
    });
    return { name: "cache", steps };
  }
  if (findName(name.split(".")[0]!, WORKLOAD_KEYS) !== undefined) {
    const steps = texts.map(
      (label): Step => ({
        label,
        value: valueOf(name, label),
        setting: { set: `${name}=${label}` },
      }),
    );
    return { name: findName(name, WORKLOAD_KEYS) ?? name, steps };
  }
  return optionSteps(written, engines);
}

/**
 * `pageBytes` goes to every engine that has it, and `btree:pageBytes` to the engines of that design
 * or label.
 */
function optionSteps({ name, texts, place }: WrittenAxis, engines: readonly EngineChoice[]) {
  const tableOf = ({ design }: EngineChoice) => optionTableOf(design, place);
  const knownOptions = engines.flatMap((engine) => Object.keys(tableOf(engine) ?? {}));
  const knownOwners = engines.flatMap(({ id, design }) => [id, design]);
  const spelt = (word: string, known: string[]) => findName(word, known) ?? word;
  const colon = name.lastIndexOf(":");
  const owner = colon < 0 ? null : spelt(name.slice(0, colon), knownOwners);
  const option = spelt(name.slice(colon + 1), knownOptions);
  const owners = engines.filter((engine) =>
    owner === null
      ? Object.hasOwn(tableOf(engine) ?? {}, option)
      : [engine.id, engine.design].includes(owner),
  );
  if (owners.length === 0) {
    const hint = didYouMean(name, ["device", ...WORKLOAD_KEYS, ...knownOptions]);
    throw new InputError(
      owner === null
        ? `${place}: "${name}" is not a workload key, device, cache, or an option of the engines in this sweep.${hint} Write a plug-in's option as label:option.`
        : `${place}: the sweep has no engine "${owner}". Its engines are: ${engines.map(({ id }) => id).join(", ")}.`,
    );
  }
  // An engine whose name spells the option out keeps it, and serves as a fixed point of comparison.
  const free = owners.filter(({ options }) => !Object.hasOwn(options, option));
  if (free.length === 0) {
    throw new InputError(`${place}: --engine fixes ${option} already. Drop one of the two.`);
  }
  const steps = texts.map((text): Step => {
    const values = free.map(({ design }) => parseOption(design, option, text, place));
    const spec = tableOf(free[0]!)?.[option];
    const isNaive = spec && naiveLabels({ [option]: spec }, { [option]: values[0]! }).length > 0;
    const options: Setting["options"] = new Map(
      free.map(({ id }, index) => [id, [option, values[index]!]]),
    );
    return { label: isNaive ? `${text} (naive)` : text, value: values[0]!, setting: { options } };
  });
  return { name: owner === null ? option : `${owner}:${option}`, steps };
}

/** A number where the text is one, so that it can lie on a scale and be sorted in a spreadsheet. */
function valueOf(key: string, text: string): string | number {
  for (const parse of TIME_KEY.test(key) ? [parseMilliseconds] : OTHER_PARSERS) {
    try {
      return parse(text);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
  }
  return text;
}
