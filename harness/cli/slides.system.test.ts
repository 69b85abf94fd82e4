import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { referenceFolder } from "../../report/slides/deck.fixture.ts";
import { scratchFolder } from "../../tests/scratch.fixture.ts";
import { loglab } from "./cli.fixture.ts";

function copyOf(name) {
  const run = scratchFolder();
  cpSync(join(referenceFolder(name), "run.json.gz"), join(run, "run.json.gz"));
  return {
    run,
    report: (...flags) => loglab(run, ["report", ".", "--format", "slides", ...flags]),
  };
}

it("writes a deck into the run folder, and a later deck takes the place of all that was not edited", async () => {
  const { run, report } = copyOf("tour");
  const files = () => readdirSync(join(run, "slides"));
  const page = () => readFileSync(join(run, "slides.html"), "utf8");
  expect(await report()).toMatchObject({ code: 0, stdout: expect.stringContaining("slides.html") });
  expect(files().filter((name) => /^\d\d-[a-z-]+\.png$/.test(name))).toHaveLength(12);
  const png = readFileSync(join(run, "slides/01-overview.png"));
  expect([png.readUInt32BE(16), png.readUInt32BE(20)]).toEqual([2560, 1440]);
  expect(readFileSync(join(run, "slides/notes.md"), "utf8").match(/^## Slide/gm)).toHaveLength(12);
  expect(page()).toMatch(/LSM tree[^]*<aside/);

  writeFileSync(join(run, "slides/01-overview.png"), "mine");
  const picks = ["--figure", "reopen,stalls", "--engine", "segmented-log,btree", "--no-captions"];
  expect((await report(...picks, "--theme", "both")).code).toBe(0);
  expect(files()).toEqual([
    "01-overview.png",
    "01-reopen.dark.png",
    "01-reopen.png",
    "02-stalls.dark.png",
    "02-stalls.png",
  ]);
  expect(page()).not.toMatch(/LSM tree|<aside/);

  expect(await report("--figure", "overview")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("01-overview.png"),
  });
  expect(readFileSync(join(run, "slides/01-overview.png"), "utf8")).toBe("mine");
});

it("refuses more than twelve slides", async () => {
  const picks = "overview,append,write,disk,stalls,latency,lookup,index,scan,retention,queue";
  expect(await copyOf("tour").report("--figure", picks)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("at most 12 slides, and --figure picks 13"),
  });
});
