import type { Engine, EngineOptions } from "./contract.ts";
import type { EngineDefinition } from "./definition.ts";
import { RealDisk } from "./disk/real-disk.ts";
import { invalid } from "./errors.ts";
import { type OptionValue, resolveOptions } from "./options.ts";
import { Store } from "./store/store.ts";

/** A design that can make a store of a directory that another program wrote. */
export interface AdoptingDefinition extends EngineDefinition {
  /** Called for a directory that is neither empty nor a store. False leaves it to be refused. */
  takeOver?: (store: Store, options: Readonly<Record<string, OptionValue>>) => boolean;
}

export function openDefinition(definition: AdoptingDefinition, options: EngineOptions): Engine {
  if (typeof options?.dir !== "string" || options.dir === "") {
    throw invalid(`${definition.name} needs the option "dir", the directory of its store`);
  }
  const { dir, disk = new RealDisk(), onEvent = () => {}, ...own } = options;
  const resolved = resolveOptions(definition.name, definition.options, own);
  const store = new Store(
    (resolved.mmap === true && disk.mapped?.()) || disk,
    dir,
    definition,
    onEvent,
    (opened) => definition.takeOver?.(opened, resolved) ?? false,
  );
  try {
    return definition.open(store, resolved);
  } catch (error) {
    store.abandon();
    throw error;
  }
}
