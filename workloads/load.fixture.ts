import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { InputError } from "./input-error.ts";
import { type LoadedWorkload, type LoadOptions, loadWorkload } from "./load.ts";

/** Writes files into a folder that lasts for one test, and returns the path of the first. */
export function writeFiles(files: Record<string, string | Uint8Array>): string {
  const folder = mkdtempSync(join(tmpdir(), "loglab workloads é-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const paths = Object.entries(files).map(([name, content]) => {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    return path;
  });
  return paths[0] ?? folder;
}

export function loadText(text: string | Uint8Array, options: LoadOptions = {}): LoadedWorkload {
  return loadWorkload(writeFiles({ "w.yaml": text }), options);
}

/** The message of the `InputError` that `action` must throw. */
export function refusal(action: () => unknown): string {
  try {
    action();
  } catch (error) {
    if (error instanceof InputError) return error.message;
    throw error;
  }
  throw new Error("the input was accepted");
}
