import { appendFileSync, readdirSync, writeFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { scratchFolder } from "../tests/scratch.fixture.ts";
import { inventRun } from "../report/run.fixture.ts";
import { loadRun, saveReport, saveRun, saveTrial } from "./run-folder.ts";

vi.mock("node:fs", { spy: true });

const run = inventRun([{ name: "append", engines: { btree: { rate: 1000 } } }]);
const [first, second, third] = run.trials;

/** The next call writes half of its text, and then finds the disk full. */
function fillDiskDuring(write) {
  vi.mocked(write).mockImplementationOnce((path, text) => {
    write(path, text.slice(0, text.length / 2));
    throw Object.assign(new Error("ENOSPC: no space left on device, write"), { code: "ENOSPC" });
  });
}

test.each([
  ["trials.jsonl", appendFileSync, (folder) => saveTrial(folder, third)],
  ["run.json", writeFileSync, (folder) => saveRun(folder, run)],
  ["report.html", writeFileSync, (folder) => saveReport(folder, "<html></html>")],
])(
  "a disk that fills during %s is named, and costs no earlier or later trial",
  (name, write, save) => {
    const folder = scratchFolder();
    saveRun(folder, { ...run, trials: [first] });
    saveTrial(folder, second);
    fillDiskDuring(write);
    expect(() => save(folder)).toThrow(
      `${name}: the disk is full. The trials that finished are kept`,
    );
    expect(loadRun(folder).trials).toEqual([first, second]);
    saveTrial(folder, third);
    expect(loadRun(folder).trials).toEqual([first, second, third]);
    expect(readdirSync(folder)).toEqual(["measurements.csv", "run.json", "trials.jsonl"]);
  },
);
