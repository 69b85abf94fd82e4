// Writes files at paths that a user chose, where other people's files may lie.

import { existsSync, mkdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { replaceFile } from "../../../results/stored-text.ts";
import { InputError } from "../../../workloads/input-error.ts";

export interface Output {
  path: string;
  text: string;
}

interface Permission {
  /** `--force` was given. */
  force: boolean;
  /** What the outputs were made from, which even `--force` does not replace. */
  inputs: string[];
  /** Knows an earlier output by its text. */
  isOurs?: (text: string) => boolean;
}

/** If one is refused, none is written. */
export function writeOutputs(outputs: readonly Output[], permission: Permission): void {
  for (const output of outputs) check(output, permission);
  for (const { path, text } of outputs) {
    mkdirSync(dirname(path), { recursive: true });
    replaceFile(existsSync(path) ? realpathSync(path) : path, text);
  }
}

/** Says so before the system does, in its own terms. */
export function checkFolderOf(path: string): void {
  let folder = dirname(resolve(path));
  while (!existsSync(folder)) folder = dirname(folder);
  if (!statSync(folder).isDirectory())
    throw new InputError(`${path} cannot be written, because ${folder} is not a folder.`);
}

function check({ path, text }: Output, { force, inputs, isOurs }: Permission): void {
  checkFolderOf(path);
  if (!existsSync(path)) return;
  if (!statSync(path).isFile())
    throw new InputError(`${path} is not a file. Name a file with --out.`);
  if (inputs.some((input) => existsSync(input) && realpathSync(input) === realpathSync(path)))
    throw new InputError(`${path} holds the data itself. Name another file with --out.`);
  if (force) return;
  const found = readFileSync(path, "utf8");
  if (found === "" || found === text || isOurs?.(found)) return;
  throw new InputError(
    `${path} exists and holds something else. Nothing was written.\n` +
      "Choose another place with --out, or replace it with --force.",
  );
}
