import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, it } from "vitest";
import { RUNS_NAMED } from "../../report/named.fixture.ts";
import { inventRun } from "../../report/run.fixture.ts";
import { saveRun } from "../../results/run-folder.ts";
import { runWarning } from "../../results/warnings.ts";
import { scratchFolder } from "../../tests/scratch.fixture.ts";
import { redrawReport } from "./report.ts";

function demo() {
  const engines = {
    lsm: { rate: 1 },
    "btree:pageBytes=8KiB": { rate: 2 },
    "segmented-log": { rate: 9 },
  };
  const run = inventRun(
    ["append", "scan"].map((name) => ({ name, engines })),
    { repeat: 2 },
  );
  run.warnings = [{ ...runWarning("noisy"), workload: "demo", engines: ["segmented-log"] }];
  return run;
}

function stored(run = demo()) {
  const runFolder = scratchFolder();
  saveRun(runFolder, run);
  return {
    runFolder,
    report: (options) =>
      redrawReport({ runFolder, formats: ["md"], themes: ["light"], out: null, ...options }),
    read: (path) => readFileSync(join(runFolder, path), "utf8"),
  };
}

const figuresIn = ({ files }) => [...new Set(files.flatMap(({ figure }) => figure ?? []))];

it("picks figures by a name or by words, and leaves no bare heading in the post", async () => {
  const { report, read } = stored();
  const written = await report({ figures: ["Throughput,demo-index-size"] });
  expect(figuresIn(written)).toEqual([
    "demo-append-throughput",
    "demo-scan-throughput",
    "demo-index-size",
  ]);
  expect(read("report.md").match(/^!\[/gm)).toHaveLength(3);
  expect(read("report.md")).toContain("### scan");
  await report({ figures: ["index size"] });
  expect(read("report.md")).not.toMatch(/### scan|No data/);
});

it("keeps a figure's name when the one before it of that name is left out", async () => {
  const phase = (name) => ({ name, operations: ["scan"], engines: { lsm: { rate: 1 } } });
  const { report } = stored(inventRun([phase("a"), phase("a!")], { repeat: 1 }));
  expect(figuresIn(await report({ figures: ["throughput-2"] }))).toEqual([
    "demo-a-scan-throughput-2",
  ]);
});

it("ranks only the engines that are picked, by id or by design, and drops the others' warnings", async () => {
  const { report, read } = stored();
  await report({ engines: ["LSM,btree"], figures: ["scan-throughput"] });
  expect(read("report.md")).toContain("btree:pageBytes=8KiB");
  expect(read("report.md") + read("figures/demo-scan-throughput.csv")).not.toMatch(
    /segmented-log|noisy/i,
  );
});

it("keeps a claim's verdict when its charts lose their engine", async () => {
  const { report, read } = stored(RUNS_NAMED.claims("mine"));
  expect(figuresIn(await report({ engines: ["lsm"] }))).toEqual([]);
  expect(read("report.md")).toContain("**holds**");
});

it("leaves captions out of pictures and posts, and still lists them", async () => {
  const { report, read } = stored();
  const drawn = () =>
    read("figures/demo-scan-throughput.svg").split("</desc>")[1] + read("report.md");
  await report({ figures: ["scan-throughput"] });
  expect(drawn().match(/[>*]Flat out, deferred/g)).toHaveLength(2);
  const { files } = await report({ figures: ["scan-throughput"], hasCaptions: false });
  expect(drawn()).not.toMatch(/Flat out, deferred|Seed: 7/);
  expect(files.at(-1).caption).toContain("Seed: 7");
});

it("never puts a part of the report in the place of the run's own page", async () => {
  const { report, read, runFolder } = stored();
  writeFileSync(join(runFolder, "report.html"), "whole");
  const { files } = await report({
    formats: ["html"],
    figures: ["scan-throughput"],
    hasCaptions: false,
  });
  expect(files.map(({ path }) => basename(path))).toEqual(["report-picked.html"]);
  expect(read("report.html")).toBe("whole");
  expect(read("report-picked.html").match(/<figure\b/g)).toHaveLength(1);
  expect(read("report-picked.html")).not.toMatch(/<figcaption>Flat out/);
});

it.each([
  [
    { figures: ["latancy"] },
    'no "latancy". Did you mean "latency"? It has demo-append-throughput,',
  ],
  [{ figures: ["scan,"] }, 'the run has no ""'],
  [{ figures: ["stals"], formats: ["slides"] }, 'Did you mean "stalls"?'],
  [{ figures: ["demo-index-size"], formats: ["svg", "slides"] }, "None of the slides is picked"],
  [{ engines: ["lms"] }, '--engine: the run has no "lms". Did you mean "lsm"?'],
])("refuses %j, and writes nothing", async (options, message) => {
  const { report, runFolder } = stored();
  await expect(report(options)).rejects.toMatchObject({
    name: "InputError",
    message: expect.stringContaining(message),
  });
  expect(existsSync(join(runFolder, ".loglab-export.json"))).toBe(false);
  expect(readdirSync(runFolder)).toEqual(["measurements.csv", "run.json"]);
});

it("refuses to pick engines from a cluster's run", async () => {
  await expect(stored(RUNS_NAMED.cluster("demo")).report({ engines: ["lsm"] })).rejects.toThrow(
    "a cluster's run",
  );
});
