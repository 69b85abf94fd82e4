import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { runAt } from "../../../results/history/history.fixture.ts";
import { printed, stored } from "../history/commands.fixture.ts";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { exportCommand } from "./export.ts";

describe("loglab export", () => {
  it("writes neither file if one is somebody's, until it is forced", () => {
    const { log } = printed();
    const run = stored(scratchFolder(), "run", runAt(1));
    const [bigger, smaller] = ["bigger", "smaller"].map((word) =>
      join(run, `${word}-is-better.json`),
    );
    const flags = { run, format: "github-action-benchmark", json: true };
    writeFileSync(smaller, "mine");
    expect(() => exportCommand(flags)).toThrow(/smaller-is-better.json exists.*--force/s);
    expect([existsSync(bigger), readFileSync(smaller, "utf8")]).toEqual([false, "mine"]);

    exportCommand({ ...flags, force: true });
    expect(JSON.parse(readFileSync(smaller, "utf8"))).toMatchObject([{ value: 10 }]);
    expect(exportCommand(flags)).toBe(0);
    expect(JSON.parse(log.at(-1))).toEqual({ files: [bigger, smaller] });
  });

  it.each([
    [{}, /and is required/],
    [{ format: "xml" }, /bencher or csv, not "xml"/],
    [{ format: "csv", json: true }, /Name a file with --out/],
    [{ format: "csv", out: "." }, /is not a file/],
    [{ format: "csv", out: "run.json/x.csv" }, /run.json is not a folder/],
    [{ format: "bencher", out: "run.json", force: true }, /holds the data itself/],
  ])("refuses %j", (flags, message) => {
    const run = stored(scratchFolder(), "run", runAt(1));
    const out = flags.out && join(run, flags.out);
    expect(() => exportCommand({ ...flags, run, out })).toThrow(message);
  });

  it("spares a gzipped run even when forced", () => {
    const run = scratchFolder();
    const out = join(run, "run.json.gz");
    writeFileSync(out, gzipSync(JSON.stringify(runAt(1))));
    expect(() => exportCommand({ run, format: "csv", out, force: true })).toThrow(/data itself/);
  });

  it("refuses a run without numbers", () => {
    const run = stored(scratchFolder(), "run", { ...runAt(1), status: "interrupted", trials: [] });
    expect(() => exportCommand({ run, format: "bencher" })).toThrow(/no numbers.*did not finish/);
  });
});
