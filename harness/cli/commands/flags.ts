import type { Argv, ArgumentsCamelCase, CommandModule } from "yargs";
import { InputError } from "../../../workloads/input-error.ts";
import { parseBounded } from "../../../workloads/quantity-text.ts";

// Numbers are read as text, because yargs turns a mistyped one into NaN without a word.
export const text = { type: "string", requiresArg: true } as const;
export const texts = { ...text, array: true } as const;
/** A positional argument that takes the rest of the words. */
export const words = { type: "string", array: true } as const;
export const json = { type: "boolean", describe: "Print only JSON on standard output" } as const;
export const engine = {
  ...texts,
  describe: "Engines, as a,b:option=value:label=name, ./module.ts or exec:COMMAND; may repeat",
} as const;

export const scale = { ...text, describe: "Multiply the stores by this, such as 4" } as const;

/** The flags of every command that runs trials into a run folder. */
export const trialFlags = {
  engine,
  set: { ...texts, describe: "key=value, to change a workload; may repeat" },
  duration: { ...text, describe: "Fit each trial into this time, such as 5s" },
  repeat: { ...text, describe: "Trials for each engine: 5, or 1 on a simulated device" },
  seed: { ...text, default: "1", describe: "Decides every record and lookup" },
  device: { ...texts, describe: "real (the default), hdd, sata-ssd, nvme, cloud or a file" },
  cache: { ...text, describe: "The page cache of a simulated device, such as 16MiB" },
  "data-dir": { ...text, describe: "The disk under test; by default the run folder's" },
  out: { ...text, describe: "The run folder; by default a new one under results/runs" },
  timeout: { ...text, default: "2m", describe: "Fail a trial that stands still this long" },
  json,
} as const;

/** The flags of the commands that compare two versions of an engine. */
export const gateFlags = {
  workload: { ...texts, describe: "A preset or a file; may repeat; by default gate" },
  "fail-over": { ...texts, describe: "10%, METRIC=0%, PHASE.METRIC=25% or METRIC=off; may repeat" },
  budget: { ...text, describe: "The time in which a comparison must decide; 100s by default" },
  set: trialFlags.set,
  seed: { ...text, describe: "Decides every record, lookup and turn; 1 by default" },
  device: trialFlags.device,
  cache: trialFlags.cache,
  "data-dir": { ...text, describe: "The disk under test; by default the current folder's" },
  timeout: {
    ...text,
    describe: `${trialFlags.timeout.describe}; ${trialFlags.timeout.default} by default`,
  },
} as const;

/** Null if the flag is not given. `least` is 0 or 1. */
export function number(
  name: string,
  flag: string | undefined,
  parse: (text: string) => number,
  least: number,
  most?: number,
): number | null {
  return flag === undefined ? null : parseBounded(name, flag, parse, least, most);
}

/**
 * For yargs's `check`, which passes it the names of the flags that were declared in each way. yargs
 * makes a list of any flag that is repeated, whatever its type says.
 */
export function checkSingleFlags(flags: Record<string, unknown>, declared: object): true {
  const { string, array, narg } = declared as { string: string[]; array: string[]; narg: object };
  for (const name of string) {
    const value = flags[name];
    if (array.includes(name)) continue;
    if (Array.isArray(value)) {
      throw new InputError(`--${name} is given ${value.length} times. Give it once.`);
    }
    if (value === "" && name in narg) throw new InputError(`--${name} is empty. Give it a value.`);
  }
  return true;
}

type Example = [command: string, purpose: string];

/** Side by side, yargs would wrap a command at half the width, and it could not be copied. */
export function stacked(examples: readonly Example[]): [line: string][] {
  return examples.flatMap(([command, purpose]): [string][] => [[`# ${purpose}`], [command]]);
}

interface Definition<Flags> {
  usage: string;
  summary: string;
  flags: (command: Argv) => Argv<Flags>;
  examples: readonly Example[];
  /** Imports the command only now, so that `--help` loads no engine and no chart. Gives the exit code. */
  run: (flags: ArgumentsCamelCase<Flags>) => Promise<number>;
}

export function defineCommand<Flags>(definition: Definition<Flags>): CommandModule {
  return {
    command: definition.usage,
    describe: definition.summary,
    builder: (command) =>
      definition
        .flags(command)
        .check(checkSingleFlags, false)
        .example(stacked(definition.examples)),
    async handler(flags) {
      process.exitCode = await definition.run(flags as ArgumentsCamelCase<Flags>);
    },
  };
}
