import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { runAt } from "../../../results/history/history.fixture.ts";
import { stored } from "../history/commands.fixture.ts";
import { loglab } from "../../cli/cli.fixture.ts";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { exportRun } from "./export.ts";

describe("loglab export", () => {
  it("writes neither file if one is somebody's, until it is forced", () => {
    const run = stored(scratchFolder(), "run", runAt(1));
    const [bigger, smaller] = ["bigger", "smaller"].map((word) =>
      join(run, `${word}-is-better.json`),
    );
    const flags = { run, format: "github-action-benchmark" };
    writeFileSync(smaller, "mine");
    expect(() => exportRun(flags)).toThrow(/smaller-is-better.json exists.*--force/s);
    expect([existsSync(bigger), readFileSync(smaller, "utf8")]).toEqual([false, "mine"]);

    exportRun({ ...flags, force: true });
    expect(JSON.parse(readFileSync(smaller, "utf8"))).toMatchObject([{ value: 10 }]);
    expect(exportRun(flags).files).toEqual([bigger, smaller]);
  });

  it.each([
    [{ format: "csv", out: "." }, /is not a file/],
    [{ format: "csv", out: "run.json/x.csv" }, /run.json is not a folder/],
    [{ format: "bencher", out: "run.json", force: true }, /holds the data itself/],
  ])("refuses %j", (flags, message) => {
    const run = stored(scratchFolder(), "run", runAt(1));
    const out = flags.out && join(run, flags.out);
    expect(() => exportRun({ ...flags, run, out })).toThrow(message);
  });

  it.each([
    [[], 2, /and is required/],
    [["--format", "xml"], 2, /bencher or csv, not "xml"/],
    [["--format", "csv", "--json"], 2, /Name a file with --out/],
    [["--format", "csv", "--json", "--out", "all.csv"], 0, /^\{\s*"files": \[\s*".*all.csv"/],
  ])("answers the flags %j with exit code %d", async (flags, exitCode, text) => {
    const run = stored(scratchFolder(), "run", runAt(1));
    const { code, stdout, stderr } = await loglab(run, ["export", ".", ...flags]);
    expect([code, stdout + stderr]).toEqual([exitCode, expect.stringMatching(text)]);
  });

  it("spares a gzipped run even when forced", () => {
    const run = scratchFolder();
    const out = join(run, "run.json.gz");
    writeFileSync(out, gzipSync(JSON.stringify(runAt(1))));
    expect(() => exportRun({ run, format: "csv", out, force: true })).toThrow(/data itself/);
  });

  it("refuses a run without numbers", () => {
    const run = stored(scratchFolder(), "run", { ...runAt(1), status: "interrupted", trials: [] });
    expect(() => exportRun({ run, format: "bencher" })).toThrow(/no numbers.*did not finish/);
  });
});
