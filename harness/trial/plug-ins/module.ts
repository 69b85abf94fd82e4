// An engine as a module whose default export is `(options) => Awaitable<Engine>`.

import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { inspect } from "node:util";
import type { Engine, EngineOptions } from "../../../engines/contract.ts";
import { RealDisk } from "../../../engines/disk/real-disk.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { checkedEngine } from "./checked-engine.ts";
import { createJiti } from "./jiti.ts";
import { loadFailure } from "./load-failure.ts";
import { aliasPackageUnlessVisibleFrom, PACKAGE_NAME } from "./package-alias.ts";
import { loaderOf } from "./resolve-module.ts";

export { resolveModule } from "./resolve-module.ts";

type Exports = Readonly<Record<string, unknown>>;

const EXPECTED = "a function that opens the engine, as in: export default (options) => engine";

/** jiti would run a file again for each load, and Node runs it once. */
const transpiled = new Map<string, Promise<unknown>>();

/** Runs the module at a path from `resolveModule`. The engine always gets a `disk`. */
export async function loadModule(
  path: string,
): Promise<(options: EngineOptions) => Promise<Engine>> {
  const load = loaderOf(path) === "jiti" ? importTypeScript : importJavaScript;
  const exports = await load(resolve(path)).catch((error: unknown) => {
    throw loadFailure(path, error);
  });
  const open = defaultExport(exports, path);
  return async (options) =>
    checkedEngine(await open({ ...options, disk: options.disk ?? new RealDisk() }), path);
}

async function importJavaScript(path: string): Promise<unknown> {
  aliasPackageUnlessVisibleFrom(path);
  return import(pathToFileURL(path).href);
}

async function importTypeScript(path: string): Promise<unknown> {
  const jiti = createJiti(path, {
    // This would put a Proxy before every module, and so a trap in every use of an import.
    interopDefault: false,
    // Without that Proxy, a CommonJS module found in Node's cache would have no `default`.
    moduleCache: false,
    virtualModules: { [PACKAGE_NAME]: await import("../../../index.ts") },
  });
  if (!transpiled.has(path)) transpiled.set(path, jiti.import(path));
  return transpiled.get(path);
}

function defaultExport(exports: unknown, path: string): (options: EngineOptions) => unknown {
  let open = typeof exports === "function" ? exports : (exports as Exports).default;
  // CommonJS that was compiled from an ES module has its default one level down.
  if ((open as Exports | null | undefined)?.__esModule) open = (open as Exports).default;
  if (open === undefined) {
    const names = Object.keys(exports as Exports).join(", ");
    const others = names === "" ? "" : ` It exports only: ${names}.`;
    throw new InputError(`${path} has no default export, which must be ${EXPECTED}.${others}`);
  }
  const isClass = typeof open === "function" && /^class\b/.test(String(open));
  if (typeof open !== "function" || isClass) {
    const shown = inspect(open, { depth: 0, breakLength: Infinity });
    throw new InputError(`${path}: the default export is ${shown}, and must be ${EXPECTED}.`);
  }
  return open as (options: EngineOptions) => unknown;
}
