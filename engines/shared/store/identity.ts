// One line of text that says whose store a directory is, such as "loglab btree 1 5d41402a".
// The last word is the CRC-32C of what stands before it, so damage is not taken for a newer format.

import { corrupt, invalid } from "../../errors.ts";
import { crc32c } from "../records/crc32c.ts";
import { type Folder, TEMPORARY_SUFFIX } from "./folder.ts";

const IDENTITY_FILE = "loglab.store";

export interface Identity {
  name: string;
  formatVersion: number;
}

export function writeIdentity(folder: Folder, identity: Identity): void {
  folder.replace(IDENTITY_FILE, Buffer.from(identityLine(identity)));
}

/** Null if the folder is no store yet. Throws unless it is this engine's, empty, or taken over. */
export function checkIdentity(
  folder: Folder,
  expected: Identity,
  takeOver = () => false,
): Identity | null {
  const found = readIdentity(folder);
  if (found === null) {
    const stranger = folder.list().find((name) => !mayStandInEmptyFolder(name));
    if (stranger === undefined || takeOver()) return null;
    throw invalid(
      `${folder.path} is not a loglab store, and is not empty (it holds "${stranger}"); choose an empty directory`,
    );
  }
  if (found.name !== expected.name) {
    throw invalid(`${folder.path} is a store of the ${found.name} engine, not of ${expected.name}`);
  }
  if (found.formatVersion > expected.formatVersion) {
    throw invalid(
      `${folder.path} has ${found.name} format ${found.formatVersion}, and this release reads up to format ${expected.formatVersion}; upgrade loglab`,
    );
  }
  return found;
}

/** Null if the folder has no identity file. */
export function readIdentity(folder: Folder): Identity | null {
  const line = folder.readAll(IDENTITY_FILE)?.toString("latin1");
  if (line === undefined) return null;
  const [, name = "", version] = line.split(" ");
  const identity = { name, formatVersion: Number(version) };
  if (identityLine(identity) !== line) {
    throw corrupt(folder.pathOf(IDENTITY_FILE), 0, "the checksum does not match");
  }
  if (!Number.isSafeInteger(identity.formatVersion) || identity.formatVersion < 1) {
    throw corrupt(folder.pathOf(IDENTITY_FILE), 0, "it names no format version");
  }
  return identity;
}

function identityLine({ name, formatVersion }: Identity): string {
  const text = `loglab ${name} ${formatVersion}`;
  const checksum = crc32c(Buffer.from(text, "latin1"), 0, text.length);
  return `${text} ${checksum.toString(16).padStart(8, "0")}\n`;
}

function mayStandInEmptyFolder(name: string): boolean {
  return name === IDENTITY_FILE + TEMPORARY_SUFFIX || name === "lost+found" || name[0] === ".";
}
