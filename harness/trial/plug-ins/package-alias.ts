// Lets JavaScript import "loglab" from outside any project that has it installed.

import Module, { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

interface ModuleInternals {
  _resolveFilename: (specifier: string, ...rest: unknown[]) => string;
  /** From Node 22.15. */
  registerHooks?: (hooks: { resolve: ResolveHook }) => void;
}
type ResolveHook = (specifier: string, context: unknown, next: Next) => unknown;
type Next = (specifier: string, context: unknown) => unknown;

export const PACKAGE_NAME = "loglab";

let isInstalled = false;

export function aliasPackageUnlessVisibleFrom(path: string): void {
  if (isInstalled || entryFrom(path) !== null) return;
  isInstalled = true;
  const entry = entryFrom(import.meta.url)!;
  const url = pathToFileURL(entry).href;
  const internals = Module as unknown as ModuleInternals;
  if (internals.registerHooks !== undefined) {
    internals.registerHooks({
      resolve: (specifier, context, next) =>
        specifier === PACKAGE_NAME ? { url, shortCircuit: true } : next(specifier, context),
    });
    return;
  }
  // Before that, a hook has a thread and a module of its own, and does not see `require`.
  const hook = `export const resolve = (specifier, context, next) =>
    next(specifier === "${PACKAGE_NAME}" ? ${JSON.stringify(url)} : specifier, context);`;
  Module.register(`data:text/javascript,${encodeURIComponent(hook)}`);
  const resolveFilename = internals._resolveFilename.bind(Module);
  internals._resolveFilename = (specifier, ...rest) =>
    specifier === PACKAGE_NAME ? entry : resolveFilename(specifier, ...rest);
}

function entryFrom(importer: string): string | null {
  try {
    return createRequire(importer).resolve(PACKAGE_NAME);
  } catch {
    return null;
  }
}
