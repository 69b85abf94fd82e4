import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadRun } from "../../../results/run-folder.ts";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { loglab } from "../../cli/cli.fixture.ts";

test("times what was named into an ordinary run folder", async () => {
  const cwd = scratchFolder();
  const flags = ["--duration", "2ms", "--repeat", "1", "--out", "run", "--json"];
  const { code, stdout } = await loglab(cwd, ["micro", "page", ...flags]);
  expect(code).toBe(0);
  const rates = JSON.parse(stdout).results.filter(({ metric }) => metric === "throughput");
  expect(rates.map(({ engine, phase, unit }) => `${engine} ${phase} ${unit}`)).toEqual(
    ["1 KiB", "4 KiB", "16 KiB"].flatMap((size) =>
      ["slotted-page", "data-block"].map((engine) => `${engine} ${size} calls/s`),
    ),
  );
  const folder = join(cwd, "run");
  expect(loadRun(folder).command).toBe("loglab micro page --duration 2ms --repeat 1 --seed 1");
  expect(readdirSync(folder).sort()).toEqual(["measurements.csv", "report.html", "run.json"]);
  expect(readFileSync(join(folder, "report.html"), "utf8")).toContain("page-search by page size");
});
