import { basename } from "node:path";
import { expect, it, vi } from "vitest";
import { inventTour } from "../../report/run.fixture.ts";
import { saveRun } from "../../results/run-folder.ts";
import { scratchFolder } from "../../tests/scratch.fixture.ts";
import { redrawReport } from "./report.ts";

vi.mock("@resvg/resvg-js", () => {
  throw new Error("not installed");
});

it("writes the page of the slides without resvg, and says what the pictures need", async () => {
  const runFolder = scratchFolder();
  saveRun(runFolder, inventTour());
  const { files, notes } = await redrawReport({
    runFolder,
    formats: ["slides"],
    themes: ["light"],
    out: null,
  });
  expect(files.map(({ path }) => basename(path))).toEqual(["slides.html", "notes.md"]);
  expect(notes[0]).toContain("npm install @resvg/resvg-js");
});
