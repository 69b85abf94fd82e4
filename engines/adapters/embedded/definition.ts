// What a peer is, and how one is opened: its package is loaded, and its database goes under our log.

import { createRequire } from "node:module";
import { join } from "node:path";
import type { Awaitable, Engine, EngineOptions } from "../../contract.ts";
import { RealDisk } from "../../disk/real-disk.ts";
import { EngineError, invalid, messageOf } from "../../errors.ts";
import {
  type GRANULARITY,
  type OptionsOf,
  type OptionTable,
  type OptionValue,
  resolveOptions,
} from "../../options.ts";
import { checkDir } from "../../shared/store/arguments.ts";
import type { Folder } from "../../shared/store/folder.ts";
import { Store } from "../../shared/store/store.ts";
import type { Database } from "./database.ts";
import { PeerLog } from "./peer-log.ts";
import { libraryFailure, PeerStore } from "./peer-store.ts";

type Options = Readonly<Record<string, OptionValue>>;

/** When a workload syncs, apart from the sync that ends each phase. */
export type SyncNeed = "never" | "every-batch" | "at-times";

/** All that the rest of loglab knows about a database that others wrote. */
export interface PeerDefinition {
  name: string;
  summary: string;
  options: OptionTable;
  /** As small as the library allows, so that few records cause evictions and flushes. */
  tinyOptions: Options;
  /** Where it does not run on the same terms as our engines; shown beside its numbers. */
  terms: readonly string[];
  /** Further terms, which depend on its options. */
  termsWith: (options: Options) => readonly string[];
  installCommand: string;
  /** Null if it is not installed. Loads no native code. */
  installedVersion(): string | null;
  /** The options that its library's best practice calls for under this policy. */
  optionsFor: (syncs: SyncNeed) => Options;
  /** Why, with these options, it cannot keep the promise of such syncs; or null. */
  whyUnsupported: (syncs: SyncNeed, options: Options) => string | null;
  /** Always on the real disk: `options.disk` and `options.onEvent` go unused. */
  open(options: EngineOptions): Promise<Engine>;
}

interface Adapter<Library, Table extends OptionTable>
  extends Pick<PeerDefinition, "name" | "summary" | "tinyOptions" | "terms">,
    Partial<Pick<PeerDefinition, "termsWith" | "optionsFor" | "whyUnsupported">> {
  options: Table;
  package: PeerPackage;
  /** Loads the native code of a package that puts this off. */
  prove?: (library: Library) => void;
  connect(library: Library, folder: Folder, options: OptionsOf<Table>): Awaitable<Database>;
}

/** A term of the peers whose libraries check nothing that they read. */
export const CHECKS_BATCHES = "loglab checks each batch's checksum as it reads";

/** Format 1 stored a batch as rows, and is otherwise the same. */
const FORMAT_VERSION = 2;

export function definePeer<
  Library,
  const Table extends OptionTable & { granularity: typeof GRANULARITY },
>(adapter: Adapter<Library, Table>): PeerDefinition {
  const { name, summary, options, tinyOptions, terms } = adapter;
  return {
    name,
    summary,
    options,
    tinyOptions,
    terms,
    termsWith: adapter.termsWith ?? (() => []),
    installCommand: installCommand(adapter.package),
    installedVersion: () => findPackage(adapter.package)?.version ?? null,
    optionsFor: adapter.optionsFor ?? (() => ({})),
    whyUnsupported: adapter.whyUnsupported ?? (() => null),
    async open(given) {
      checkDir(name, given);
      const { dir, disk: _disk, onEvent: _onEvent, onCut: _onCut, ...own } = given;
      const resolved = resolveOptions(name, options, own) as OptionsOf<Table>;
      const library = loadPackage(name, adapter.package, adapter.prove);
      const store = new Store(
        new RealDisk(),
        dir,
        { name, formatVersion: FORMAT_VERSION },
        () => {},
      );
      const connect = () => adapter.connect(library, store.folder, resolved);
      return openLog(store, connect, resolved.granularity as "record" | "batch");
    },
  };
}

async function openLog(
  store: Store,
  connect: () => Awaitable<Database>,
  granularity: "record" | "batch",
): Promise<Engine> {
  let database: Database | undefined;
  try {
    database = await connect();
    const log = await PeerLog.open(new PeerStore(store, database), granularity);
    // Not every library makes the names of its new files durable.
    store.folder.sync();
    return log;
  } catch (error) {
    try {
      await database?.close();
    } catch {
      // The first error matters more.
    }
    store.abandon();
    throw libraryFailure("open", store.folder.path, error);
  }
}

// Finds and loads the optional npm package behind a peer.

interface PeerPackage {
  name: string;
  /** The one that is tested. Later ones with the same major number serve too. */
  version: string;
}

interface Installation {
  version: string;
  require: NodeJS.Require;
}

function installCommand({ name, version }: PeerPackage): string {
  return `npm install ${name}@${version}`;
}

/** Beside loglab, else in the working directory, which serves a global install. */
function findPackage(wanted: PeerPackage): Installation | null {
  const found = [import.meta.url, join(process.cwd(), "package.json")].flatMap(
    (origin) => findFrom(createRequire(origin), wanted.name) ?? [],
  );
  return found.find(({ version }) => serves(version, wanted.version)) ?? found[0] ?? null;
}

/** `prove` loads the native code of a package that puts this off. */
export function loadPackage<Library>(
  peer: string,
  wanted: PeerPackage,
  prove?: (library: Library) => void,
): Library {
  const need = `${peer} needs the package ${wanted.name}`;
  const advice = `install it with: ${installCommand(wanted)}`;
  const found = findPackage(wanted);
  if (found === null) throw invalid(`${need}, which is not installed; ${advice}`);
  if (!serves(found.version, wanted.version)) {
    const range = `${wanted.version} or a later ${parseInt(wanted.version)}.x`;
    throw invalid(`${need} ${range}, not ${found.version}; ${advice}`);
  }
  try {
    const library = found.require(wanted.name) as Library;
    prove?.(library);
    return library;
  } catch (cause) {
    const [reason] = messageOf(cause).split("\n");
    const message = `${need}, which does not load (${reason}); remove it, and ${advice}`;
    throw new EngineError("INVALID", message, { cause });
  }
}

function findFrom(require: NodeJS.Require, name: string): Installation | null {
  for (const folder of require.resolve.paths(name) ?? []) {
    try {
      // By path, since a package's `exports` may hide this file.
      const { version } = require(join(folder, name, "package.json")) as { version: unknown };
      return { version: String(version), require };
    } catch {
      // Not in this folder.
    }
  }
  return null;
}

function serves(version: string, tested: string): boolean {
  const isOlder = version.localeCompare(tested, "en", { numeric: true }) < 0;
  return parseInt(version) === parseInt(tested) && !isOlder;
}
