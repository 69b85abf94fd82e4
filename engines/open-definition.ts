import type { Engine, EngineOptions } from "./contract.ts";
import type { EngineDefinition } from "./definition.ts";
import type { Disk } from "./disk/disk.ts";
import { RealDisk } from "./disk/real-disk.ts";
import { needsRoom, OutOfSpace } from "./errors.ts";
import { resolveOptions } from "./options.ts";
import { checkDir } from "./shared/store/arguments.ts";
import { Store } from "./shared/store/store.ts";

/** Enough for any store: recovery copies in pieces, and a tree can wait for more. */
const OPENING_ROOM_BYTES = 2 * 2 ** 20;

export function openDefinition(definition: EngineDefinition, options: EngineOptions): Engine {
  checkDir(definition.name, options);
  const { dir, disk = new RealDisk(), onEvent = () => {}, onCut, ...own } = options;
  const resolved = resolveOptions(definition.name, definition.options, own);
  const takeOver = (opened: Store) => definition.takeOver?.(opened, resolved) ?? false;
  const ownDisk =
    resolved.mmap === true
      ? (disk.mapped?.() ?? disk)
      : partlyMapped(disk, definition.mappedSuffixes?.(resolved) ?? []);
  let store: Store | undefined;
  try {
    store = new Store(ownDisk, dir, definition, onEvent, { takeOver, onCut });
    return definition.open(store, resolved);
  } catch (error) {
    store?.abandon();
    throw error instanceof OutOfSpace
      ? needsRoom(`opening ${dir}`, OPENING_ROOM_BYTES, error)
      : error;
  }
}

/** The same disk, mapping only the files whose names end in one of the suffixes. */
function partlyMapped(disk: Disk, suffixes: readonly string[]): Disk {
  const mapped = suffixes.length > 0 && disk.mapped?.();
  if (!mapped) return disk;
  const diskFor = (path: string) => (suffixes.some((end) => path.endsWith(end)) ? mapped : disk);
  return {
    openFileLimit: mapped.openFileLimit,
    open: (path, mode) => diskFor(path).open(path, mode),
    stat: (path) => disk.stat(path),
    list: (path) => disk.list(path),
    makeDirectory: (path) => disk.makeDirectory(path),
    rename: (from, to) => disk.rename(from, to),
    remove: (path) => disk.remove(path),
    syncDirectory: (path) => disk.syncDirectory(path),
    lock: (path) => disk.lock(path),
  };
}
