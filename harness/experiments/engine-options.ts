// Which options an engine runs a workload with: its flags, then the workload's, then its defaults.

import { KAFKA_LOG } from "../../engines/adapters/kafka-log/definition.ts";
import { MemoryDisk } from "../../engines/disk/memory-disk.ts";
import { systemCode } from "../../engines/errors.ts";
import { CACHE_BYTES, type OptionValue, resolveOptions } from "../../engines/options.ts";
import { InputError } from "../../workloads/input-error.ts";
import type { LoadedWorkload } from "../../workloads/load.ts";
import { findName } from "../../workloads/suggest.ts";
import { batchesPerSync, syncNeedOf, type Workload } from "../../workloads/workload.ts";
import { findDesign, findPeer, isOpenOption, KNOWN_NAMES } from "../trial/designs.ts";
import { type EngineChoice, optionTableOf, parseOption } from "../trial/engine-choice.ts";

type Options = Record<string, OptionValue>;

/** A mistake is an error even where it concerns an engine that this run leaves out. */
export async function checkWorkloadOptions(loaded: LoadedWorkload): Promise<void> {
  for (const design of Object.keys(loaded.workload.engineOptions)) {
    const place = loaded.placeOf(["engineOptions", design]);
    await resolveAt(place, design, workloadOptions(loaded, design));
  }
}

/** Every option, with the defaults filled in. Workers divide the cache, so these are one worker's. */
export function optionsFor(choice: EngineChoice, loaded: LoadedWorkload): Promise<Options> {
  const hasOwn = Object.keys({ ...choice.options, ...choice.swept }).length > 0;
  const place = hasOwn ? `--engine ${choice.id}` : loaded.placeOf(["cacheBytes"]);
  const given = { ...workloadOptions(loaded, choice.design), ...choice.options, ...choice.swept };
  if (typeof given.cacheBytes === "number") {
    given.cacheBytes = Math.floor(given.cacheBytes / loaded.workload.workers);
  }
  return resolveAt(place, choice.design, given);
}

function takesCacheBytes(design: string): boolean {
  return Object.hasOwn(findDesign(design)?.options ?? { cacheBytes: true }, "cacheBytes");
}

/** Where producers share a sync, a peer must not be set to make one for each append. */
function peerSyncNeedOf(workload: Workload): ReturnType<typeof syncNeedOf> {
  const need = syncNeedOf(workload);
  const isShared = workload.phases.some(
    ({ measured, produce }) => measured && produce && batchesPerSync(workload, produce) > 1,
  );
  return need === "every-batch" && isShared ? "at-times" : need;
}

function workloadOptions(loaded: LoadedWorkload, design: string): Options {
  const { cacheBytes, engineOptions } = loaded.workload;
  const options: Options = {
    ...findPeer(design)?.optionsFor(peerSyncNeedOf(loaded.workload)),
    ...(takesCacheBytes(design) && { cacheBytes: cacheBytes ?? CACHE_BYTES.default }),
  };
  if (design === KAFKA_LOG.name) {
    // A workload that gives its rival small segments, so that retention has some to delete, means it too.
    const rivals = Object.entries(workloadOptions(loaded, KAFKA_LOG.rival));
    for (const [name, value] of rivals) if (name in KAFKA_LOG.options) options[name] = value;
  }
  for (const [name, written] of Object.entries(engineOptions[design] ?? {})) {
    const place = loaded.placeOf(["engineOptions", design, name]);
    options[name] = parseOption(design, name, written, place);
  }
  return options;
}

async function resolveAt(place: string, name: string, given: Options): Promise<Options> {
  const design = findDesign(name);
  if (design === null) return {};
  if (design.options === null) return given;
  try {
    const open = Object.entries(given).filter(([option]) => isOpenOption(name, option));
    const listed = Object.entries(given).filter(([option]) => !isOpenOption(name, option));
    const options = {
      ...resolveOptions(name, design.options, Object.fromEntries(listed)),
      ...Object.fromEntries(open),
    };
    if (design.kind !== "built-in") return options;
    // Only the engine knows which options contradict each other, and it says so on opening.
    const neverCrashes = new MemoryDisk(() => 0);
    await (await design.open({ ...options, dir: "/check", disk: neverCrashes })).close();
    return options;
  } catch (error) {
    if (systemCode(error) !== "INVALID") throw error;
    throw new InputError(`${place}: ${(error as Error).message}.`);
  }
}

/**
 * Spells `engineOptions` as the engines do, since any letter case is allowed, as in a workload's own
 * keys. Only a plug-in knows its own names, so those stay.
 */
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
