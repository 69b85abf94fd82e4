// LevelDB and RocksDB number their files, and on opening delete every such file that they do not need.

import { corrupt, EngineError, invalid } from "../../errors.ts";
import type { Folder } from "../../shared/store/folder.ts";
import type { Database } from "./database.ts";
import { libraryFailure } from "./peer-store.ts";

/** They read any digits as a number, but write at least six, and never 0. */
const TAKEN_AS_OWN = /^(\d+\.(log|sst|ldb|blob|dbtmp)|(MANIFEST|OPTIONS)-\d+(\.dbtmp)?)$|\.trash$/;
const OWN_NUMBER = /^([A-Z]+-)?(?!0{6})(\d{6}|[1-9]\d{6,9})(\.|$)/;
const LOG_OR_TABLE = /^\d+\.(log|sst|ldb)$/;

/** Lets `open` run only where it would delete nothing but the library's own leftovers. */
export async function openGuarded(
  folder: Folder,
  open: () => Promise<Database>,
): Promise<Database> {
  const names = folder.list();
  const stranger = names.find((name) => TAKEN_AS_OWN.test(name) && !OWN_NUMBER.test(name));
  if (stranger !== undefined) {
    throw invalid(
      `${folder.path} holds "${stranger}", which the database would take for its own and delete; move it elsewhere`,
    );
  }
  const holdsRecords = (name: string) => LOG_OR_TABLE.test(name) && sizeOf(folder, name) > 0;
  if (!names.includes("CURRENT") && names.some(holdsRecords)) {
    throw corrupt(folder.pathOf("CURRENT"), 0, "the file is missing");
  }
  try {
    return await open();
  } catch (error) {
    const failure = libraryFailure("open", folder.path, error);
    if (!failure.message.includes("No space left")) throw failure;
    const room = `opening writes the logs out as tables, and needs about ${roomMiB(folder)} MiB free`;
    throw new EngineError("IO", `${failure.message}; ${room}`, { cause: failure.cause });
  }
}

/** A table takes a little more than its log, and the library's other files are small. */
function roomMiB(folder: Folder): number {
  const logs = folder.list().filter((name) => /^\d+\.log$/.test(name));
  const bytes = logs.reduce((total, name) => total + sizeOf(folder, name), 0);
  return Math.ceil((1.25 * bytes) / 2 ** 20) + 1;
}

function sizeOf(folder: Folder, name: string): number {
  return folder.stat(name)?.sizeBytes ?? 0;
}
