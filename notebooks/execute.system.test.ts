// Needs Deno and Jupyter on PATH.

import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../tests/scratch.fixture.ts";

function execute(words, env = process.env) {
  const program = [resolve("node_modules/.bin/jiti"), "notebooks/execute.ts"];
  return spawnSync(process.execPath, [...program, ...words], { env, encoding: "utf8" });
}

function notebookOf(name, source) {
  const path = join(scratchFolder(), name);
  const cell = { cell_type: "code", id: "a", metadata: {}, execution_count: null, outputs: [] };
  const cells = [{ ...cell, source: `import { check } from "./lesson.ts";\n${source}` }];
  writeFileSync(path, JSON.stringify({ cells, metadata: {}, nbformat: 4, nbformat_minor: 5 }));
  return path;
}

test("a failing cell fails the command, and only a notebook that passes is rewritten", () => {
  const failing = notebookOf("failing.ipynb", 'await check("One is " + "two", 1 === 2);');
  const passing = notebookOf("passing.ipynb", 'await check("1 < 2", 1 < 2);');
  const before = readFileSync(failing, "utf8");
  const { status, stdout, stderr } = execute(["--write", failing, passing]);
  expect({ status, stderr }).toEqual({ status: 1, stderr: "" });
  expect(stdout).toMatch(/^failing.ipynb: failed\n.*not so: One is two.*\npassing.ipynb: ok\n$/s);
  expect(readFileSync(failing, "utf8")).toBe(before);
  const [cell] = JSON.parse(readFileSync(passing, "utf8")).cells;
  expect(cell.metadata).toEqual({});
  expect(cell.outputs).toMatchObject([{ data: { "text/html": ["<p>✓ 1 &#60; 2</p>"] } }]);
});

test("without Deno and Jupyter it says what to install", () => {
  const { status, stderr } = execute([], { ...process.env, PATH: scratchFolder() });
  expect(status).toBe(3);
  expect(stderr).toMatch(/deno\.com.*pip install/s);
});

test("a file that is no notebook is refused before any runs", () => {
  const { status, stdout, stderr } = execute(["notebooks/1-disks.ipynb", "package.json"]);
  expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
  expect(stderr).toMatch(/^package.json cannot be read as a notebook/);
});
