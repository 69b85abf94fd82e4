import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Resvg } from "@resvg/resvg-js";
import * as vega from "vega";
import { compile } from "vega-lite";
import { expect, it, onTestFinished } from "vitest";
import { saveRun } from "../../results/run-folder.ts";
import { catalogue } from "../article.ts";
import { runArticle } from "../render.ts";
import { inventAwkwardRun, inventTour } from "../run.fixture.ts";
import { loadRasterizer } from "./files.ts";
import { drawSlide } from "./slide.ts";

const CLI = join(import.meta.dirname, "../../dist/harness/cli/main.js");

const figuresOf = (run) => [...catalogue(runArticle(run)).keys()];

it("draws the title, the labels and the caption into a PNG", async () => {
  const rasterize = await loadRasterizer();
  const { svg } = await drawSlide(figuresOf(inventTour())[0], "light");
  const whole = await rasterize(svg);
  expect([whole.readUInt32BE(16), whole.readUInt32BE(20)]).toEqual([2560, 1440]);
  expect(whole.equals(await rasterize(svg))).toBe(true);
  // A missing letter would be nothing or a box, and so the same as any other.
  const changes = [
    ["Append", "Appenb"],
    ["records/s", "recorbs/s"],
    ["Seed: 7", "Seed: 8"],
    ["·", "µ"],
  ];
  for (const [text, other] of changes) {
    expect(whole.equals(await rasterize(svg.replaceAll(text, other)))).toBe(false);
  }
});

it.each([inventTour, inventAwkwardRun])("fits valid specs on their slides: %o", async (invent) => {
  const warnings = [];
  const logger = vega.logger(vega.Warn, undefined, (_method, _level, args) => warnings.push(args));
  const fontFiles = ["400Regular", "700Bold"].map(
    (weight) => `node_modules/@expo-google-fonts/arimo/${weight}/Arimo_${weight}.ttf`,
  );
  const font = { fontFiles, loadSystemFonts: false, defaultFontFamily: "Arimo" };
  for (const figure of figuresOf(invent())) {
    const { spec, svg } = await drawSlide(figure, "dark");
    compile(spec, { logger });
    expect(spec.$schema).toContain("vega-lite/v6");
    const [width, height] = /viewBox="0 0 (\S+) (\S+)"/.exec(svg).slice(1).map(Number);
    const box = new Resvg(svg.replace(/<rect width="100%".*/, ""), { font }).getBBox();
    const margins = [box.x, box.y, width - box.x - box.width, height - box.y - box.height];
    expect(Math.min(...margins)).toBeGreaterThan(4);
    expect(box.width / width).toBeGreaterThan(0.85);
  }
  expect(warnings).toEqual([]);
});

it("lists what the command wrote, writes it again, and spares an edited post", () => {
  const run = mkdtempSync(join(tmpdir(), "loglab-export-"));
  onTestFinished(() => rmSync(run, { recursive: true }));
  saveRun(run, inventAwkwardRun());
  const report = (...flags) =>
    spawnSync(process.execPath, [CLI, "report", run, ...flags], { encoding: "utf8" });
  const out = join(run, "blog", "post");
  const flags = [
    "--format=html,md",
    "--format=vega-lite",
    "--theme=both",
    `--out=${out}`,
    "--json",
  ];
  expect(report(...flags).status).toBe(0);
  const { files } = JSON.parse(report(...flags).stdout);
  expect(new Set(files.map(({ format }) => format))).toEqual(
    new Set(["html", "md", "csv", "svg", "vega-lite"]),
  );
  expect(files.filter(({ path }) => !path.startsWith(out) || !existsSync(path))).toEqual([]);

  writeFileSync(join(out, "report.md"), "mine");
  expect(report(...flags)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("report.md"),
  });
  expect(readFileSync(join(out, "report.md"), "utf8")).toBe("mine");
  expect(report("--format=svg,pdf").stderr).toContain('not "pdf"');
});
