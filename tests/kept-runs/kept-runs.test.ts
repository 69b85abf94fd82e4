import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { loglab } from "../../harness/cli/cli.fixture.ts";
import { readHistory } from "../../harness/experiments/history/history-file.ts";
import { scratchFolder } from "../scratch.fixture.ts";
import { renderReport } from "../../report/render.ts";
import { measurementsCsv } from "../../results/csv.ts";
import { FORMAT_VERSION } from "../../results/run.ts";
import { loadRun } from "../../results/run-folder.ts";

const kept = (...names) => join(import.meta.dirname, ...names);
const unpacked = (...names) => gunzipSync(readFileSync(kept(...names))).toString();
const foldersIn = (path) =>
  readdirSync(kept(path), { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => join(path, name));

const VERSIONS = foldersIn(".");
/** Histories and baselines have versions of their own, which a new run format leaves as they are. */
const versionsWith = (file) => VERSIONS.filter((version) => existsSync(kept(version, file)));
const FINISHED = VERSIONS.flatMap(foldersIn).filter(
  (run) => !existsSync(kept(run, "trials.jsonl")),
);

test("today's format has its runs", () => {
  expect(FINISHED).toContain(join(String(FORMAT_VERSION), "tour"));
});

test.each(FINISHED)("%s opens whole, and gives the same rows and a report", async (folder) => {
  const run = loadRun(kept(folder));
  const { formatVersion: _, ...stored } = JSON.parse(unpacked(folder, "run.json.gz"));
  // Format 1 called the run with a failed trial complete.
  const status = folder.endsWith("failed") ? "failed" : stored.status;
  expect(run).toMatchObject({ ...stored, status, formatVersion: FORMAT_VERSION });
  expect(measurementsCsv(run)).toBe(unpacked(folder, "measurements.csv.gz"));
  const page = await renderReport(run);
  expect(page).toContain("<svg");
  expect(page).toContain(run.trials[0].engine);
});

test.each(VERSIONS)("a killed sweep of format %s has the trial in its journal", (version) => {
  const journal = JSON.parse(readFileSync(kept(version, "killed-sweep/trials.jsonl"), "utf8"));
  const run = loadRun(kept(version, "killed-sweep"));
  expect(run).toMatchObject({ status: "running", trials: [journal] });
});

test.each(versionsWith("history.jsonl"))("a history of format %s opens whole", (version) => {
  const path = kept(version, "history.jsonl");
  const lines = readFileSync(path, "utf8").trim().split(/\n+/);
  const { entries, problems } = readHistory(path);
  expect(problems).toEqual([]);
  expect(entries).toMatchObject(lines.map((line) => JSON.parse(line)));
});

// It fails if a fingerprint changes, which would void every user's baseline and restart their series.
test.each(versionsWith("counts.yaml"))(
  "a baseline of format %s still holds its engine",
  async (version) => {
    const words = ["compare", "--baseline", kept(version, "counts.yaml"), "--json"];
    const { code, stdout } = await loglab(kept("../.."), [...words, "--data-dir", scratchFolder()]);
    expect(code).toBe(0);
    expect(stdout).toContain('"sync_calls"');
    // Its device was simulated by an earlier model.
    expect(stdout).toMatch(/The model of hdd has changed .* were not compared/);
  },
);

test.each([["report"], ["export", "--format", "csv"], ["history", "add"]])(
  "loglab %s refuses a run of a newer format by name",
  async (...words) => {
    const folder = scratchFolder();
    const stored = JSON.parse(unpacked("1/micro/run.json.gz"));
    const newer = { ...stored, formatVersion: FORMAT_VERSION + 1, trials: "in a new shape" };
    writeFileSync(join(folder, "run.json"), JSON.stringify(newer));
    const { code, stderr } = await loglab(folder, [...words, "."]);
    expect(code).toBe(2);
    expect(stderr).toContain(
      `has run format ${FORMAT_VERSION + 1}, and this release reads up to format ${FORMAT_VERSION}`,
    );
    expect(readdirSync(folder)).toEqual(["run.json"]);
  },
);
