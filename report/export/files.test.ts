import { expect, it } from "vitest";
import { parse } from "yaml";
import { runWarning } from "../../results/warnings.ts";
import { catalogue } from "../article.ts";
import { fullCaption } from "../charts/caption.ts";
import { RUNS_NAMED } from "../named.fixture.ts";
import { runArticle } from "../render.ts";
import { AWKWARD, inventAwkwardRun, inventRun, inventTour, findings } from "../run.fixture.ts";
import { exportFiles } from "./files.ts";
import { renderMarkdown } from "../writers/markdown.ts";

const TOUR = catalogue(runArticle(inventTour()));
const namesOf = (run) => [...catalogue(runArticle(run)).values()];
const postOf = (run) => renderMarkdown(runArticle(run), () => ({ image: "i.svg", data: "d.csv" }));
const decoded = (text) => text.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));

/** Only the first figure, since drawing is slow. */
async function firstFigure(run, formats, themes) {
  const article = runArticle(run);
  const figures = [...catalogue(article).keys()].slice(0, 1);
  const files = await exportFiles(
    { ...article, sections: [], opening: [{ kind: "figures", figures }] },
    formats,
    themes,
  );
  return Object.fromEntries(files.map(({ path, content }) => [path, content]));
}

it("names figures by their words, and keeps apart those that would share a name", () => {
  expect([...TOUR.values()]).toContain("demo-tail-end-to-end-latency");
  const phase = (name) => ({ name, operations: ["scan"], engines: { lsm: { rate: 1 } } });
  const names = namesOf(inventRun([phase("Été"), phase("ete!")], { name: "日本" }));
  expect(names).toEqual(expect.arrayContaining(["ete-scan-throughput", "ete-scan-throughput-2"]));
  const long = namesOf(inventRun([phase("x".repeat(300))], { name: "y".repeat(300) }));
  for (const name of [...long, ...namesOf(inventAwkwardRun())])
    expect(name).toMatch(/^[a-z0-9][a-z0-9-]{0,200}$/);
});

it("gives real values beside a figure, even one that is cut off, and links the post to both", async () => {
  const engines = { lsm: { rate: [1000] }, null: { rate: [5e7] } };
  const run = inventRun([{ name: "append", engines }], { repeat: 1 });
  const files = await firstFigure(run, ["md"], ["dark"]);
  const [csv, svg] = ["csv", "dark.svg"].map((end) => `figures/demo-append-throughput.${end}`);
  expect(Object.keys(files)).toEqual(["report.md", csv, svg]);
  expect(files["report.md"].match(/(?<=\]\().*?(?=\))/g)).toEqual([svg, csv]);
  const row = files[csv].split("\n")[2].split(",");
  expect([row[1], Math.round(row[6]), row[7], row[8]]).toEqual([
    "null",
    5e7,
    "records/s",
    "measured",
  ]);
  expect(files[svg]).toContain(
    "Machine: Invented CPU, 2 cores. Device: real disk (ext4). Seed: 7.</tspan>",
  );
  expect(files[svg]).not.toContain("#ffffff");
});

it("gives every value of every figure a unit and a source", () => {
  for (const { data } of TOUR.keys()) {
    const values = data.filter(({ value }) => value !== null);
    expect(values.length).toBeGreaterThan(0);
    expect(
      values.filter(({ value, unit, source }) => !(Number.isFinite(value) && unit && source)),
    ).toEqual([]);
  }
});

it("names in each caption the device of that figure alone", () => {
  const engines = { lsm: { rate: 1 } };
  const [run, other] = ["one", "two"].map((name) =>
    inventRun([{ name: "scan", engines }], { name }),
  );
  other.workloads[0].device = { name: "hdd", simulation: { summary: [] } };
  run.workloads.push(...other.workloads);
  run.trials.push(...other.trials);
  const origins = [...catalogue(runArticle(run)).keys()].map(({ origin }) => origin);
  expect(origins[0]).toContain("Device: real disk (ext4).");
  expect(origins.at(-1)).toContain("Device: simulated hdd.");
});

it("keeps users' text from a spreadsheet and from XML", async () => {
  const [csv, svg] = Object.values(await firstFigure(inventAwkwardRun(), ["svg"], ["light"]));
  expect(csv).toContain(`"'=../`);
  expect(csv).not.toContain(`"=`);
  expect(svg).not.toContain("<b>");
  expect(svg).not.toContain("\u0007");
});

it("writes a post with front matter, findings, tables and the command", () => {
  const run = inventTour();
  const post = decoded(postOf(run));
  expect(parse(post.split("---")[1])).toEqual({ title: "demo on 4 engines", date: run.startedAt });
  for (const sentence of findings(run)[0].sentences) {
    expect(post.replaceAll("**", "").toLowerCase()).toContain(sentence.toLowerCase());
  }
  expect(post).toMatch(/^\| throughput \(records\/s, measured\) \| \d/m);
  expect(post).toContain(`\`\`\`sh\n${run.command}\n\`\`\``);
});

it("keeps users' text from Markdown, HTML, Liquid and Hugo", () => {
  const run = inventAwkwardRun();
  run.command = "loglab run '{{{ ``` {%'";
  const post = postOf(run);
  expect(post).toContain("````sh\nloglab run '{''{''{ ``` {''%'\n````");
  expect(post).not.toMatch(/\{[{%]/);
  expect(parse(post.split("---")[1]).title).toContain("{{‹ x ›}} {% y %}");
  const body = post.slice(post.indexOf("\n---\n"));
  expect(body).not.toMatch(/<|&amp|a\|b|\*c\*|\[d\]|`f`|^# |^1\./m);
  expect(decoded(body)).toContain(AWKWARD.replace(" \u0007\n", " "));
});

it("says on a slide and in a post the warnings that bear on each figure, and no others", async () => {
  const engines = { lsm: { rate: 1 }, btree: { rate: 2 } };
  const run = inventRun(["append", "scan"].map((name) => ({ name, engines })));
  run.warnings = [
    { ...runWarning("fits-in-cache"), workload: "demo", engines: ["lsm", "btree"] },
    { ...runWarning("noisy"), workload: "demo", phase: "append", engines: ["lsm"] },
    { ...runWarning("saturated"), workload: "another" },
    { ...runWarning("noisy"), kind: "from-a-later-release", message: "It rained." },
  ];
  const [, svg] = Object.values(await firstFigure(run, ["svg"], ["light"]));
  expect(svg.split("</desc>")[1]).toContain("Caution: the data fits in");

  const captions = Object.fromEntries(
    Array.from(catalogue(runArticle(run)), ([figure, name]) => [name, fullCaption(figure)]),
  );
  const cautionOf = (name) => /Caution: (.*) Workload:/.exec(captions[`demo-${name}`])[1];
  expect(cautionOf("append-throughput")).toBe(
    "the data fits in the engine's cache; noisy trials (lsm); It rained.",
  );
  for (const name of ["append-latency", "scan-throughput", "write-amplification"]) {
    expect(cautionOf(name)).toBe("the data fits in the engine's cache; It rained.");
  }
  expect(postOf(run)).toContain("noisy trials (lsm)");
  expect(postOf(inventTour())).not.toContain("Caution");
});

it("says on each slide of a quick run of the claims that it was one", () => {
  const run = RUNS_NAMED.claims("demo");
  const captions = (isQuick) =>
    Array.from(
      catalogue(runArticle({ ...run, claims: { ...run.claims, isQuick } })).keys(),
      fullCaption,
    );
  for (const caption of captions(true)) expect(caption).toContain("From a quick run");
  expect(captions(false).join()).not.toContain("quick run");
});
