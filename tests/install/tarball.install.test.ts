import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import {
  emptyFolder,
  execute,
  expectWorkingLibrary,
  expectWorkingProgram,
  npmInstall,
  packTarball,
  SMALL,
} from "./install.fixture.ts";

let tarball;
beforeAll(async () => {
  const folder = mkdtempSync(join(tmpdir(), "loglab-test-"));
  tarball = await packTarball(folder);
  return () => rmSync(folder, { recursive: true });
});

test("the tarball holds what users need, and works in a project", async () => {
  const { path, files } = tarball;
  expect(files.filter((file) => /\.(test|fixture)\.|run\.json/.test(file))).toEqual([]);
  // Of results/, only what the manual links to.
  const results = files.filter((file) => /^results\/(?!reference\/)/.test(file));
  expect(results.sort()).toEqual([
    "results/comparison/comparison.ts",
    "results/history/entry.ts",
    "results/run.ts",
  ]);
  expect(files).toEqual(expect.arrayContaining(["LICENSE", "schemas/workload.schema.json"]));

  const project = emptyFolder();
  await npmInstall(project, path);
  await expectWorkingProgram(project, "npx", "--no", "--", "loglab");
  await expectWorkingLibrary(project);
});

test("installed with -g, it also runs a plug-in that imports the package", async () => {
  const [prefix, elsewhere] = [emptyFolder(), emptyFolder()];
  await npmInstall(elsewhere, "-g", "--prefix", prefix, tarball.path);
  const loglab = join(prefix, "bin", "loglab");
  await expectWorkingProgram(elsewhere, loglab);

  await execute(
    elsewhere,
    "cp",
    join(prefix, "lib/node_modules/loglab/examples/simple-log.ts"),
    ".",
  );
  const { stdout } = await execute(
    elsewhere,
    loglab,
    "run",
    "append",
    ...SMALL,
    "--engine",
    "./simple-log.ts",
  );
  expect(stdout).toMatch(/simple-log\.ts/);
});

test("without the optional packages, a run goes on and says what it lost", async () => {
  const project = emptyFolder();
  await npmInstall(project, "--omit=optional", tarball.path);
  expect(existsSync(join(project, "node_modules", "koffi"))).toBe(false);
  const loglab = (...args) => execute(project, "node_modules/.bin/loglab", ...args);

  const { stdout } = await loglab(
    "run",
    "catch-up",
    "--duration",
    "1s",
    "--repeat",
    "1",
    "--engine",
    "segmented-log",
    "--out",
    "run",
  );
  expect(stdout).toMatch(/koffi/);
  expect(stdout).toMatch(/@node-rs\/crc32/);
  await expect(loglab("report", "run", "--format", "png")).rejects.toMatchObject({
    stderr: expect.stringMatching(/npm install @resvg\/resvg-js/),
  });
});
