// The manual has contributors start a new engine from a copy of the array store.

import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { blocksOf } from "../../tests/manual/pages.fixture.ts";
import { scratchFolder } from "../../tests/scratch.fixture.ts";

const STARTER = resolve("engines/shared/array-store.fixture.ts");

test("a copy in a folder of its own builds, though the build leaves fixtures out", () => {
  expect(resolve(STARTER, "../..")).toBe(resolve("engines"));
  expect(readFileSync(STARTER, "utf8")).not.toMatch(/from "\.\//);
  const project = join(scratchFolder(), "tsconfig.json");
  const compilerOptions = { noEmit: true, typeRoots: [resolve("node_modules/@types")] };
  const only = { files: [STARTER], include: [] };
  writeFileSync(
    project,
    JSON.stringify({ extends: resolve("tsconfig.json"), compilerOptions, ...only }),
  );
  const checked = spawnSync(resolve("node_modules/.bin/tsc"), ["-p", project], {
    encoding: "utf8",
  });
  expect(checked).toMatchObject({ status: 0, stdout: "" });
});

test("the manual's sample test has only variants that the array store passes", () => {
  const passing = readFileSync("engines/shared/ordered/conformance.system.test.ts", "utf8").split(
    "\n",
  );
  const { text } = blocksOf("docs/development.md").findLast(({ text }) =>
    text.includes("describeEngine("),
  );
  const variants = text.split("\n").filter((line) => /^(const | +\{)/.test(line));
  expect(variants).not.toEqual([]);
  expect(passing).toEqual(expect.arrayContaining(variants));
});
