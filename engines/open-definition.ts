import type { Engine, EngineOptions } from "./contract.ts";
import type { EngineDefinition } from "./definition.ts";
import { RealDisk } from "./disk/real-disk.ts";
import { invalid } from "./errors.ts";
import { resolveOptions } from "./options.ts";
import { Store } from "./store/store.ts";

export function openDefinition(definition: EngineDefinition, options: EngineOptions): Engine {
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
  );
  try {
    return definition.open(store, resolved);
  } catch (error) {
    store.abandon();
    throw error;
  }
}
