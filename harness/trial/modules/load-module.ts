// An engine as a module whose default export is `(options) => Awaitable<Engine>`.

import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import Module, { createRequire } from "node:module";
import { basename, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { inspect } from "node:util";
import type { Engine, EngineOptions } from "../../../engines/contract.ts";
import { RealDisk } from "../../../engines/disk/real-disk.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { checkedEngine } from "./checked-engine.ts";
import { createJiti, loaderOf } from "./resolve-module.ts";

type Exports = Readonly<Record<string, unknown>>;
type Resolve = (specifier: string, context: unknown) => unknown;
type ResolveHook = (specifier: string, context: unknown, next: Resolve) => unknown;

const PACKAGE_NAME = "loglab";
const EXPECTED = "a function that opens the engine, as in: export default (options) => engine";
const HERE = fileURLToPath(new URL(".", import.meta.url));
const PLACE = /(?:^\s*|at (?:async )?|\()((?:file:\/\/)?\/[^\n]*?):(\d+)(?::\d+)?\)?$/gm;
const SECOND_LOOK_MS = 10_000;

/** jiti would run a file again for each load, and Node runs it once. */
const transpiled = new Map<string, Promise<unknown>>();
let isAliased = false;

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
    virtualModules: { [PACKAGE_NAME]: (await import(packageUrl())) as unknown },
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

/**
 * Lets JavaScript import "loglab" from outside any project that has it installed. A `require` finds
 * it through NODE_PATH, which the supervisor sets: see node-path/loglab.ts.
 */
export function aliasPackageUnlessVisibleFrom(path: string): void {
  if (isAliased || isPackageInstalledFor(path)) return;
  isAliased = true;
  const url = packageUrl();
  // Node 22.15 adds hooks that need no thread, whose memory would count against the engine.
  const { registerHooks } = Module as { registerHooks?: (hooks: { resolve: ResolveHook }) => void };
  if (registerHooks !== undefined) {
    registerHooks({
      resolve: (specifier, context, next) =>
        specifier === PACKAGE_NAME ? { url, shortCircuit: true } : next(specifier, context),
    });
    return;
  }
  const hook = `export const resolve = (specifier, context, next) =>
    next(specifier === "${PACKAGE_NAME}" ? ${JSON.stringify(url)} : specifier, context);`;
  Module.register(`data:text/javascript,${encodeURIComponent(hook)}`);
}

/** `import` looks only in the folders above a file, so what NODE_PATH gives does not count. */
function isPackageInstalledFor(path: string): boolean {
  try {
    return !createRequire(path).resolve(PACKAGE_NAME).startsWith(join(HERE, "node-path"));
  } catch {
    return false;
  }
}

/** A package can find its own entry by its name. */
function packageUrl(): string {
  return pathToFileURL(createRequire(import.meta.url).resolve(PACKAGE_NAME)).href;
}

/** Turns what a loader throws into one message that starts with a file and a line. */
function loadFailure(path: string, cause: unknown): InputError {
  const text =
    cause instanceof Error ? describe(path, cause) : `${path}: it threw ${String(cause)}`;
  return new InputError(`Cannot load ${text}`, { cause });
}

function describe(path: string, error: Error): string {
  const { message, name, stack = "" } = error;
  const [, missing, ...importers] =
    /^Cannot find \w+ '(.+?)'(?: imported from (.+)|\nRequire stack:\n- (.+))/.exec(message) ?? [];
  if (missing !== undefined) {
    return `${placeOfImport(importers.join(""), missing)}: cannot find "${missing}", which it imports`;
  }
  const isUnplacedSyntax = error instanceof SyntaxError && placeIn(stack) === null;
  const place = placeIn(isUnplacedSyntax ? outputOfCrash(path) : stack) ?? path;
  const [firstLine = ""] = message.split("\n");
  return `${place}: ${name === "Error" ? "" : `${name}: `}${firstLine.trim()}`;
}

/** The first place in a stack that is neither Node's nor the loader's, and above our own call. */
function placeIn(stack: string): string | null {
  for (const [, where = "", line] of stack.matchAll(PLACE)) {
    const file = where.startsWith("file:") ? fileURLToPath(where) : where;
    if (file.startsWith(HERE)) return null;
    if (!file.includes("/node_modules/jiti/")) return `${file}:${line}`;
  }
  return null;
}

/** No loader says on which line the import stands, so this looks for its name. */
function placeOfImport(importer: string, missing: string): string {
  if (!existsSync(importer)) return importer;
  const lines = readFileSync(importer, "utf8").split("\n");
  const index = lines.findIndex((line) =>
    Array.from(line.matchAll(/(?:from|import|require)\s*\(?["'](.+?)["']/g)).some(
      ([, written = ""]) =>
        `${written}/`.startsWith(`${missing}/`) || basename(written) === basename(missing),
    ),
  );
  return index < 0 ? importer : `${importer}:${index + 1}`;
}

/** Node tells where an ES module's syntax is wrong only when that ends the process. */
function outputOfCrash(path: string): string {
  const alias = JSON.stringify(import.meta.url);
  const program = `(await import(${alias})).aliasPackageUnlessVisibleFrom(${JSON.stringify(path)});
    await import(${JSON.stringify(pathToFileURL(path).href)});`;
  const flags = ["--input-type=module", "--eval", program];
  return spawnSync(process.execPath, flags, { encoding: "utf8", timeout: SECOND_LOOK_MS }).stderr;
}
