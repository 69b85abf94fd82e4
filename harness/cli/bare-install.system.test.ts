// The package under an awkward path, on a machine where no optional package could be installed.

import { execFile } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { loadRun } from "../../results/run-folder.ts";
import { scratchFolder } from "../../tests/scratch.fixture.ts";

const MISSING = ["koffi", "@node-rs"];

function installBare() {
  const root = join(realpathSync(scratchFolder()), "mon dépôt #1 (100%)");
  for (const path of ["package.json", "dist", "workloads/presets"])
    cpSync(path, join(root, path), { recursive: true });
  mkdirSync(join(root, "node_modules"));
  for (const name of readdirSync("node_modules").filter((each) => !MISSING.includes(each)))
    symlinkSync(resolve("node_modules", name), join(root, "node_modules", name));
  return join(root, "dist/harness/cli/main.js");
}

test("a run goes on without native packages, and says what it lost", async () => {
  const cwd = join(scratchFolder(), "à côté");
  mkdirSync(cwd);
  writeFileSync(
    join(cwd, "mon moteur é.ts"),
    `import { openEngine } from "loglab";
     export default (options: any) => openEngine("segmented-log", options);`,
  );
  const engines = "./mon moteur é.ts,segmented-log:mmap=true";
  const words = ["run", "scan", "--set", "records=200", "--repeat", "1", "--engine", engines];
  const { NODE_PATH: _, ...env } = process.env;
  const { stdout } = await promisify(execFile)(
    process.execPath,
    [installBare(), ...words, "--out", "résultat 1"],
    { cwd, env },
  );
  expect(stdout).toMatch(/Install the optional package @node-rs\/crc32/);
  expect(stdout).toMatch(/Without koffi, no cache can be made cold/);
  const { trials, warnings } = loadRun(join(cwd, "résultat 1"));
  expect(trials).toMatchObject([
    { status: "ok" },
    { status: "unsupported", reason: expect.stringMatching(/koffi/) },
  ]);
  expect(warnings.map(({ kind }) => kind)).toEqual(
    expect.arrayContaining(["software-checksums", "no-native-calls", "cold-unconfirmed"]),
  );
});
