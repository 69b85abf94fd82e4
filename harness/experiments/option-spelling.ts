// Engines and their options may be written in any letter case, like a workload's own keys.

import { InputError } from "../../workloads/input-error.ts";
import type { LoadedWorkload } from "../../workloads/load.ts";
import { findName } from "../../workloads/suggest.ts";
import { KNOWN_NAMES } from "../trial/designs/find-design.ts";
import { optionTableOf } from "../trial/engine-choice.ts";

/** Spells `engineOptions` as the engines do. Only a plug-in knows its own names, so those stay. */
export function withUsualSpelling(loaded: LoadedWorkload): LoadedWorkload {
  const writtenPaths = new Map<string, string[]>();
  const note = (usual: string[], written: string[]) => {
    if (writtenPaths.has(usual.join("\n"))) {
      throw new InputError(`${loaded.placeOf(written)}: ${usual.at(-1)} is given twice. Keep one.`);
    }
    writtenPaths.set(usual.join("\n"), written);
  };
  const engines = Object.entries(loaded.workload.engineOptions).map(([written, options]) => {
    const design = findName(written, KNOWN_NAMES) ?? written;
    const path = ["engineOptions", written];
    note(["engineOptions", design], path);
    const names = Object.keys(optionTableOf(design, loaded.placeOf(path)) ?? {});
    const settings = Object.entries(options).map(([option, value]) => {
      const name = findName(option, names) ?? option;
      note(["engineOptions", design, name], [...path, option]);
      return [name, value] as const;
    });
    return [design, Object.fromEntries(settings)] as const;
  });
  return {
    ...loaded,
    workload: { ...loaded.workload, engineOptions: Object.fromEntries(engines) },
    placeOf: (path) => loaded.placeOf(writtenPaths.get(path.join("\n")) ?? path),
  };
}
