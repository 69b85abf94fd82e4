// Turns what a loader throws into one message that starts with a file and a line.

import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { InputError } from "../../../workloads/input-error.ts";

const HERE = fileURLToPath(new URL(".", import.meta.url));
const PLACE = /(?:^\s*|at (?:async )?|\()((?:file:\/\/)?\/[^\n]*?):(\d+)(?::\d+)?\)?$/gm;
const SECOND_LOOK_MS = 10_000;

export function loadFailure(path: string, cause: unknown): InputError {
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
  const alias = JSON.stringify(new URL("./package-alias.js", import.meta.url).href);
  const program = `(await import(${alias})).aliasPackageUnlessVisibleFrom(${JSON.stringify(path)});
    await import(${JSON.stringify(pathToFileURL(path).href)});`;
  const flags = ["--input-type=module", "--eval", program];
  return spawnSync(process.execPath, flags, { encoding: "utf8", timeout: SECOND_LOOK_MS }).stderr;
}
