// Installs the work tree as a stranger would get it. This needs the npm registry.

import { execFile } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { promisify } from "node:util";
import { expect } from "vitest";
import { scratchFolder } from "../scratch.fixture.ts";

const ROOT = resolve(import.meta.dirname, "../..");
const NOT_SOURCE = /^(\.(?!npmrc|gitignore)|node_modules|dist|results\/runs)/;
const QUIET = ["--no-audit", "--no-fund", "--prefer-offline"];

/** Rejects unless the program exits with 0. */
export function execute(cwd, program, ...args) {
  // `npm run` hands down its own project's folders, which a stranger would not have.
  const env = Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^npm_(package|lifecycle|config_.*prefix)/.test(name),
    ),
  );
  return promisify(execFile)(program, args, { cwd, env, maxBuffer: Infinity });
}

export function npmInstall(cwd, ...args) {
  return execute(cwd, "npm", "install", ...QUIET, ...args);
}

export function emptyFolder() {
  const folder = join(scratchFolder(), "my café");
  mkdirSync(folder);
  return folder;
}

/** A copy, since packing builds anew. */
export function copyOfSource(parent) {
  const folder = join(parent, "loglab");
  cpSync(ROOT, folder, {
    recursive: true,
    filter: (path) => !NOT_SOURCE.test(relative(ROOT, path)),
  });
  return folder;
}

export async function packTarball(parent) {
  const source = copyOfSource(parent);
  symlinkSync(join(ROOT, "node_modules"), join(source, "node_modules"));
  const [{ filename, files }] = Object.values(
    JSON.parse((await execute(source, "npm", "pack", "--json", "--silent")).stdout),
  );
  return { path: join(source, filename), files: files.map(({ path }) => path) };
}

export const SMALL = ["--set", "records=2k", "--repeat", "1"];

/** Uses everything that the package has to find among its own files. */
export async function expectWorkingProgram(cwd, ...program) {
  const loglab = (...args) => execute(cwd, ...program, ...args);
  await loglab(
    "run",
    ...SMALL,
    "--engine",
    "segmented-log,lsm",
    "--device",
    "real,hdd",
    "--out",
    "my run",
  );
  const { trials } = JSON.parse(readFileSync(join(cwd, "my run", "run.json"), "utf8"));
  expect(trials.map(({ status }) => status)).toEqual(["ok", "ok", "ok", "ok"]);
  expect(readFileSync(join(cwd, "my run", "report.html"), "utf8")).toContain("DecompressionStream");

  await loglab("cluster", "acks-1", "--set", "duration=30s", "--out", "cluster");
  // Without its font, the export is refused.
  const { stdout } = await loglab("report", "cluster", "--format", "png", "--json");
  expect(stdout).toMatch(/\.png"/);
}

export async function expectWorkingLibrary(cwd) {
  writeFileSync(
    join(cwd, "use.mts"),
    `import { type Engine, openEngine, runWorkload } from "loglab";
     const engine: Engine = await openEngine("btree", { dir: "data" });
     const events = await engine.partition("events", 0);
     await events.append([{ timestamp: 1, value: null }]);
     // @ts-expect-error Were the types not found, this would pass, and so be an error.
     const end: string = events.endOffset;
     await engine.close();
     const run = await runWorkload("append", { engines: ["btree"], set: { records: "1k" }, repeat: 1 });
     console.log(end, run.readings[0]?.engine);`,
  );
  await execute(
    cwd,
    join(ROOT, "node_modules/.bin/tsc"),
    "--strict",
    "--module",
    "nodenext",
    "use.mts",
  );
  expect((await execute(cwd, process.execPath, "use.mjs")).stdout).toBe("1 btree\n");
}
