import { gunzipSync } from "node:zlib";
import { expect, it } from "vitest";
import { renderReport } from "./render.ts";
import { inventRun, inventTour, findings } from "./run.fixture.ts";

/** What a reader sees without JavaScript. */
async function textOf(run) {
  return (await renderReport(run))
    .replace(/<(script|style|nav)[^]*?<\/\1>|<[^>]*>/g, "")
    .replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));
}

const oneEngine = (options?) =>
  inventRun([{ name: "scan", engines: { lsm: { rate: 5e5 } } }], options);

it("gives every finding before the workload, then warnings and how to repeat the run", async () => {
  const run = inventTour();
  const place = { workload: "demo", phase: "append", engines: ["lsm"] };
  run.warnings = [{ kind: "noisy", message: "Trials differ.", advice: "Run more.", ...place }];
  const [opening, rest] = (await textOf(run)).split("Workload demo");
  for (const sentence of findings(run)[0].sentences) {
    expect(opening.toLowerCase()).toContain(sentence.replace(/^.*?: /, "").toLowerCase());
  }
  for (const fact of ["Trials differ.", "Run more.", run.command, run.commit, run.machine.cpu]) {
    expect(rest).toContain(fact);
  }
});

it("draws one trial of one engine without an interval", async () => {
  const text = await textOf(oneEngine({ repeat: 1 }));
  expect(text).toContain("Scan throughput");
  expect(text).not.toMatch(/NaN|undefined|Infinity|· 95% intervals/);
});

it("says no data when no trial finished", async () => {
  const text = await textOf({ ...inventTour(), status: "interrupted", trials: [] });
  expect(text).toContain("The run was interrupted: 0 of 30 trials finished.");
  expect(text).toContain("No data");
  expect(text).not.toMatch(/NaN|undefined|Infinity/);
});

it("keeps each workload's numbers in its own section", async () => {
  const run = oneEngine({ name: "first" });
  const engines = { lsm: { rate: Array(5).fill(777) } };
  const other = inventRun([{ name: "scan", engines }], { name: "second" });
  run.workloads.push(...other.workloads);
  run.trials.push(...other.trials);
  const [, first, second] = (await textOf(run)).split(/Workload (?:first|second)/);
  expect(first).not.toContain("777");
  expect(second).toContain("777");
});

it("sets an engine's terms under every group of figures, in every saved picture and over its column", async () => {
  const run = oneEngine();
  run.engines[0].terms = ["no checksums"];
  const page = await renderReport(run);
  const groups = page.split('<div class="figures">').slice(1);
  const captions = groups.map((group) => /<p class="terms">.*?<\/p>/.exec(group)[0]);
  const saved = Array.from(page.matchAll(/"application\/gzip">([^<]*)/g), ([, packed]) =>
    JSON.parse(gunzipSync(Buffer.from(packed, "base64"))).caption.join(" "),
  );
  const places = [...captions, ...saved, ...page.match(/<thead>.*?<\/thead>/g)];
  expect(saved.length).toBeGreaterThan(captions.length);
  expect(places.filter((text) => !text.includes("no checksums"))).toEqual([]);
});

it("states the rule that named the winners, which for a simulation is no interval", async () => {
  const run = oneEngine();
  expect(await textOf(run)).toContain("95% interval of its lead");
  run.workloads[0].device = { name: "hdd", simulation: { summary: [] } };
  const text = await textOf(run);
  expect(text).toContain("leads every other by over 10%");
  expect(text).not.toContain("95% interval of its lead");
});
