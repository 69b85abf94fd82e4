// From a path, a folder or a package's name to the file of an engine's module. It runs none of it.

import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { extname, isAbsolute, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type * as Jiti from "jiti";
import { InputError } from "../../../workloads/input-error.ts";

type Loader = "node" | "jiti";

const LOADERS: Readonly<Record<string, Loader>> = {
  ".ts": "jiti",
  ".mts": "jiti",
  ".js": "node",
  ".mjs": "node",
  ".cjs": "node",
};
const EXTENSIONS = Object.keys(LOADERS);

/** Finds the file that a path, a folder or a package's name means from the folder `from`. */
export function resolveModule(specifier: string, from: string): { path: string; loader: Loader } {
  const path = realpathSync(findPathOrPackage(specifier, resolve(from)));
  return { path, loader: loaderOf(path) };
}

export function loaderOf(path: string): Loader {
  const loader = LOADERS[extname(path)];
  if (loader !== undefined) return loader;
  throw new InputError(
    `${path} is not a module, whose name ends in one of ${EXTENSIONS.join(", ")}. To run a program, write exec:COMMAND.`,
  );
}

function findPathOrPackage(specifier: string, from: string): string {
  const path = resolve(from, specifier);
  const isPath = isAbsolute(specifier) || /^\.\.?(\/|$)/.test(specifier);
  if (isPath || kindOf(path) === "file") return findPath(path);
  const entry = lookUp(specifier, from);
  if (entry !== null) return entry;
  if (kindOf(path) === "folder") return findPath(path);
  throw new InputError(
    `There is no file or folder ${path}, and no package that exports "${specifier}" is installed in ${from} or above it.`,
  );
}

function findPath(path: string): string {
  const kind = kindOf(path);
  if (kind === "file") return path;
  if (kind === null) throw new InputError(`There is no file or folder ${path}.`);
  const entry = exportedBy(path) ?? lookUp("./", path);
  if (entry !== null) return entry;
  const indexes = EXTENSIONS.map((extension) => `index${extension}`).join(", ");
  throw new InputError(
    `The folder ${path} has no package.json whose "exports" or "main" leads to a file, and none of ${indexes}.`,
  );
}

/** Node reads "exports" only for a name, and a package may import itself by its own. */
function exportedBy(folder: string): string | null {
  const path = join(folder, "package.json");
  if (kindOf(path) !== "file") return null;
  let manifest: { name?: unknown; exports?: unknown };
  try {
    manifest = { ...(JSON.parse(new TextDecoder().decode(readFileSync(path))) as object) };
  } catch (error) {
    throw new InputError(`${path} cannot be read: ${(error as Error).message}`);
  }
  if (manifest.exports === undefined) return null;
  if (typeof manifest.name !== "string") {
    throw new InputError(`${path} needs a "name" beside its "exports".`);
  }
  const entry = lookUp(manifest.name, folder);
  if (entry !== null) return entry;
  throw new InputError(`${path}: its "exports" lead to no file. Has the package been built?`);
}

/** Node 20 resolves an `import` only from the calling file, and jiti from anywhere. */
function lookUp(specifier: string, from: string): string | null {
  const jiti = createJiti(join(from, "package.json"), { extensions: EXTENSIONS, fsCache: false });
  try {
    const path = fileURLToPath(jiti.esmResolve(specifier));
    return kindOf(path) === "file" ? path : null;
  } catch {
    return null;
  }
}

function kindOf(path: string): "file" | "folder" | null {
  if (!existsSync(path)) return null;
  return statSync(path).isDirectory() ? "folder" : "file";
}

/** Loads jiti on first use, so that it takes no time or memory from a trial of any other engine. */
export function createJiti(importer: string, options: Jiti.JitiOptions): Jiti.Jiti {
  return (createRequire(import.meta.url)("jiti") as typeof Jiti).createJiti(importer, options);
}
