// From a preset's name or a file to a workload: read, expand, apply `--set`, resolve, scale.

import { parse } from "node:path";
import { type Entry, errorAt, messageAt, originOf, type Path } from "./format/entry.ts";
import { expand } from "./format/expand.ts";
import { type InputFile, inputFileOf, readInputFile } from "./format/file-kind.ts";
import {
  importOpenMessaging,
  isOpenMessaging,
  narrowBatchBound,
  refuseDriverFile,
} from "./openmessaging.ts";
import { applyOverrides, parseOverride } from "./format/overrides.ts";
import { resolveWorkload } from "./format/resolve.ts";
import { workloadSchema } from "./format/schema.ts";
import { WORKLOAD_FILES } from "./presets.ts";
import { plural } from "./quantity-text.ts";
import { checkDuration, multiplyStores, scaleWorkload } from "./size.ts";
import { whyIndivisible } from "./shares.ts";
import type { Workload } from "./workload.ts";

export interface LoadOptions {
  /** The `key=value` texts of `--set`. */
  set?: readonly string[];
  /** `--duration`: about how long the whole workload should take. */
  durationMs?: number | null;
  /** `--scale`: what its stores are multiplied by. */
  scale?: number;
  /** A program's own workload, which is read in place of the file that will keep it. */
  content?: object;
}

export interface LoadedWorkload {
  workload: Workload;
  /** A line for each change that `scale` or `durationMs` made. */
  scaled: string[];
  warnings: string[];
  /** Where a key of the format was given: "file.yaml:12:5", or the `--set` that gave it. */
  placeOf(path: Path): string;
}

/** `source` is a preset's name or a path. Bad input throws an `InputError`. */
export function loadWorkload(source: string, options: LoadOptions = {}): LoadedWorkload {
  checkDuration(options.durationMs ?? null);
  const { content } = options;
  const file = content
    ? inputFileOf(WORKLOAD_FILES, parse(source).name, content)
    : readInputFile(WORKLOAD_FILES, source);
  return fromFile(file, options);
}

/** A workload that a program describes, with the keys of the file format. */
export function defineWorkload(name: string, written: object): LoadedWorkload {
  return fromFile(inputFileOf(WORKLOAD_FILES, name, written), {});
}

function fromFile(file: InputFile, options: LoadOptions): LoadedWorkload {
  const { set = [], durationMs = null, scale = 1 } = options;
  const { written, folder } = file;
  const overrides = set.map(parseOverride);
  refuseDriverFile(written);
  const isImported = isOpenMessaging(written);
  const input = isImported
    ? importOpenMessaging(written, folder, overrides)
    : { root: written, overrides, warnings: [] };

  const root = expand(workloadSchema, input.root);
  applyOverrides(workloadSchema, root, input.overrides);
  const { workload, unused, unreached } = resolveWorkload(root, file);
  if (isImported) narrowBatchBound(workload);
  // A value that an import made up, or that `--set` took the place of, is no mistake.
  const mistakes = isImported || set.length > 0 ? [] : unused;
  const warnings = [input.warnings, mistakes, unreached, dropIdleConsumers(workload, root)].flat();
  const sized =
    durationMs === null ? multiplyStores(workload, scale) : scaleWorkload(workload, durationMs);
  const obstacle = whyIndivisible(sized.workload);
  if (obstacle !== null) throw errorAt(originOf(root, ["workers"]), obstacle);
  return {
    ...sized,
    warnings: [...new Set(warnings)],
    placeOf: (keys) => originOf(root, keys).place,
  };
}

/** As in Kafka, a partition has one consumer in each group, and any more would sit idle. */
function dropIdleConsumers({ partitions, phases }: Workload, root: Entry): string[] {
  const warnings: string[] = [];
  for (const [phaseIndex, phase] of phases.entries()) {
    for (const [index, consume] of phase.consume.entries()) {
      if (consume.consumers <= partitions) continue;
      const origin = originOf(root, ["phases", phaseIndex, "consume", index, "consumers"]);
      const message =
        `a topic has ${plural(partitions, "partition")}, so only ${partitions} of the ` +
        `${plural(consume.consumers, "consumer")} in a group can read.`;
      warnings.push(messageAt(origin, message));
      consume.consumers = partitions;
    }
  }
  return warnings;
}
