// Finds and loads the optional npm package behind a peer.

import { createRequire } from "node:module";
import { join } from "node:path";
import { EngineError, invalid, messageOf } from "../../errors.ts";

export interface PeerPackage {
  name: string;
  /** The one that is tested. Later ones with the same major number serve too. */
  version: string;
}

interface Installation {
  version: string;
  require: NodeJS.Require;
}

export function installCommand({ name, version }: PeerPackage): string {
  return `npm install ${name}@${version}`;
}

/** Beside loglab, else in the working directory, which serves a global install. */
export function findPackage(wanted: PeerPackage): Installation | null {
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
