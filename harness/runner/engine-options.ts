// Which options an engine runs a workload with: its flags, then the workload's, then its defaults.

import { MemoryDisk } from "../../engines/disk/memory-disk.ts";
import { systemCode } from "../../engines/errors.ts";
import { openDefinition } from "../../engines/open-definition.ts";
import { type OptionValue, resolveOptions } from "../../engines/options.ts";
import { ENGINES } from "../../engines/registry.ts";
import { InputError } from "../../workloads/input-error.ts";
import type { LoadedWorkload } from "../../workloads/load.ts";
import { type EngineChoice, optionTableOf, parseOption } from "./engine-choice.ts";

type Options = Record<string, OptionValue>;

/** A mistake is an error even where it concerns an engine that this run leaves out. */
export async function checkWorkloadOptions(loaded: LoadedWorkload): Promise<void> {
  for (const design of Object.keys(loaded.workload.engineOptions)) {
    const place = loaded.placeOf(["engineOptions", design]);
    optionTableOf(design, place);
    await resolveAt(place, design, workloadOptions(loaded, design));
  }
}

/** Every option, with the defaults filled in. */
export function optionsFor(choice: EngineChoice, loaded: LoadedWorkload): Promise<Options> {
  const hasOwn = Object.keys(choice.options).length > 0;
  const place = hasOwn ? `--engine ${choice.id}` : loaded.placeOf(["cacheBytes"]);
  return resolveAt(place, choice.design, {
    ...workloadOptions(loaded, choice.design),
    ...choice.options,
  });
}

function workloadOptions(loaded: LoadedWorkload, design: string): Options {
  const { cacheBytes, engineOptions } = loaded.workload;
  const options: Options = cacheBytes === null ? {} : { cacheBytes };
  for (const [name, written] of Object.entries(engineOptions[design] ?? {})) {
    options[name] = parseOption(
      design,
      name,
      written,
      loaded.placeOf(["engineOptions", design, name]),
    );
  }
  return options;
}

async function resolveAt(place: string, design: string, given: Options): Promise<Options> {
  const definition = ENGINES.find(({ name }) => name === design);
  if (definition === undefined) return {};
  try {
    const options = resolveOptions(design, definition.options, given);
    // Only the engine knows which options contradict each other, and it says so on opening.
    const neverCrashes = new MemoryDisk(() => 0);
    await openDefinition(definition, { ...options, dir: "/check", disk: neverCrashes }).close();
    return options;
  } catch (error) {
    if (systemCode(error) !== "INVALID") throw error;
    throw new InputError(`${place}: ${(error as Error).message}.`);
  }
}
