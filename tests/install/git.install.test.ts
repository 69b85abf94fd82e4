import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { scratchFolder } from "../scratch.fixture.ts";
import {
  copyOfSource,
  emptyFolder,
  execute,
  expectWorkingLibrary,
  expectWorkingProgram,
  npmInstall,
} from "./install.fixture.ts";

test("from a git URL it builds itself, and works in a project", async () => {
  const repository = copyOfSource(scratchFolder());
  const git = (...args) =>
    execute(
      repository,
      "git",
      "-c",
      "user.name=test",
      "-c",
      "user.email=test@example.invalid",
      ...args,
    );
  await git("init", "--quiet");
  await git("add", ".");
  await git("commit", "--quiet", "--message", "Everything");
  expect(existsSync(join(repository, "dist"))).toBe(false);

  const project = emptyFolder();
  await npmInstall(project, `git+${pathToFileURL(repository).href}`);
  await expectWorkingProgram(project, "npx", "--no", "--", "loglab");
  await expectWorkingLibrary(project);
});
