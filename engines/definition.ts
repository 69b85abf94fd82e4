import type { Engine } from "./contract.ts";
import {
  type CACHE_BYTES,
  MMAP,
  type OptionsOf,
  type OptionTable,
  type OptionValue,
} from "./options.ts";
import type { Store } from "./shared/store/store.ts";

/** All that the rest of loglab knows about a design. */
export interface EngineDefinition<Options = Readonly<Record<string, OptionValue>>> {
  name: string;
  summary: string;
  /** Raised whenever an older release could misread the files. */
  formatVersion: number;
  options: OptionTable;
  /** Where the design cannot run on the same terms as the others; shown beside its numbers. */
  terms?: readonly string[];
  /** Sizes so small that a few records cause rolls, splits, evictions and compactions. */
  tinyOptions: Partial<Options>;
  /** Recovers what is in the store, or sets up an empty one. */
  open(store: Store, options: Options): Engine;
  /** How the names end of the files that are mapped even without `mmap`, which maps them all. */
  mappedSuffixes?(options: Options): readonly string[];
  /** Makes a store of a directory that another program wrote. False leaves it to be refused. */
  takeOver?(store: Store, options: Options): boolean;
}

/** Every race gives each engine the same `cacheBytes`, so each must take it. */
type DesignOptions = OptionTable & { cacheBytes: typeof CACHE_BYTES };

/** Types `open`'s options from their table, and adds the option that picks every design's disk. */
export function defineEngine<const Table extends DesignOptions>(
  definition: EngineDefinition<OptionsOf<Table>> & { options: Table },
): EngineDefinition {
  // Safe because options reach `open` only through `resolveOptions` with this same table.
  return {
    ...definition,
    options: { ...definition.options, mmap: MMAP },
  } as unknown as EngineDefinition;
}
