import { truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { scratchFolder } from "../tests/scratch.fixture.ts";
import { inventRun } from "../report/run.fixture.ts";
import { loadRun } from "./run-folder.ts";
import { SAVED_FORMS } from "./saved-forms.fixture.ts";

const run = inventRun(
  [{ name: "café", operations: ["append"], engines: { btree: { rate: 1000 } } }],
  { repeat: 3 },
);
const [first, ...later] = run.trials;
const stored = `${JSON.stringify({ ...run, trials: [first] }, null, 2)}\n`;
const journal = later.map((trial) => `${JSON.stringify(trial)}\n`).join("");

function folderOf(files) {
  const folder = scratchFolder();
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return folder;
}

test.each(SAVED_FORMS)("a run and its journal read the same %s", (_, saved) => {
  const clean = loadRun(folderOf({ "run.json": stored, "trials.jsonl": journal }));
  expect(clean.trials).toEqual(run.trials);
  for (const files of [{ "run.json": saved(stored) }, { "run.json.gz": gzipSync(saved(stored)) }])
    expect(loadRun(folderOf({ ...files, "trials.jsonl": saved(journal) }))).toEqual(clean);
});

test("a journal's repeated line counts once, and only its last line may be cut", () => {
  const trialsWith = (text) =>
    loadRun(folderOf({ "run.json": stored, "trials.jsonl": text })).trials;
  expect(trialsWith(journal + journal + journal.slice(0, 50))).toEqual(run.trials);
  expect(() => trialsWith(`${journal.slice(0, 50)}\n${journal}`)).toThrow("damaged in line 1");
});

test("a file of another kind is refused by its start, and a huge one by its size", () => {
  const folder = folderOf({ "run.json": "[[[[" });
  expect(() => loadRun(folder)).toThrow("is not a run");
  truncateSync(join(folder, "run.json"), 501 * 2 ** 20);
  expect(() => loadRun(folder)).toThrow("limit of 500 MiB");
});
