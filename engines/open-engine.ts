import type { Engine, EngineEvent } from "./contract.ts";
import type { EngineDefinition } from "./definition.ts";
import type { Disk } from "./disk/disk.ts";
import { RealDisk } from "./disk/real-disk.ts";
import { invalid } from "./errors.ts";
import { resolveOptions } from "./options.ts";
import { Store } from "./store/store.ts";

export interface EngineOptions {
  /** The store's directory, which is created if it is missing. */
  dir: string;
  /** The real disk by default. */
  disk?: Disk;
  /** Called as the engine rolls, splits, flushes and so on. It must not call the engine. */
  onEvent?: (event: EngineEvent) => void;
  [option: string]: unknown;
}

export function openDefinition(definition: EngineDefinition, options: EngineOptions): Engine {
  if (typeof options?.dir !== "string" || options.dir === "") {
    throw invalid(`${definition.name} needs the option "dir", the directory of its store`);
  }
  const { dir, disk = new RealDisk(), onEvent = () => {}, ...own } = options;
  const resolved = resolveOptions(definition.name, definition.options, own);
  const store = new Store(disk, dir, definition, onEvent);
  try {
    return definition.open(store, resolved);
  } catch (error) {
    store.abandon();
    throw error;
  }
}
