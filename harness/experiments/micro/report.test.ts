// How the runs of both suites read, on invented times.

import { expect, test } from "vitest";
import { catalogue } from "../../../report/article.ts";
import { fullCaption } from "../../../report/charts/caption.ts";
import { runArticle } from "../../../report/render.ts";
import { inventRun, findings } from "../../../report/run.fixture.ts";
import { summaryArticle } from "../../../report/summary.ts";
import { renderMarkdown } from "../../../report/writers/markdown.ts";
import { renderTerminal } from "../../../report/writers/terminal.ts";
import { withTrialWarnings } from "../../../results/warnings.ts";
import { checkPlaces } from "../folders.ts";
import { planStartup, SCENARIOS } from "../startup/startup.ts";
import { timedPhase } from "./benchmark.ts";
import { BENCHMARKS } from "./benchmarks/registry.ts";
import { planMicro } from "./micro.ts";

function runOf({ engines, workloads, slots }, readingsOf) {
  const trials = slots.map(({ workload, engine: { id }, number }) => ({
    workload: workload.name,
    engine: id,
    device: "real",
    number,
    status: "ok",
    reason: null,
    phases: workload.phases.map(({ name }, at) =>
      timedPhase(name, 1, readingsOf(id, workload.resolved.sizes[at], number)),
    ),
  }));
  return withTrialWarnings({ ...inventRun([]), engines, workloads, trials });
}

const microRun = (nanosecondsOf) =>
  runOf(planMicro(BENCHMARKS, 3, 1), (...where) => [
    { operation: "call", metric: "throughput", value: 1e9 / nanosecondsOf(...where) },
    { operation: "call", metric: "duration", value: nanosecondsOf(...where) / 1e6 },
  ]);
const MICRO = microRun((id, size) => (id === "native" ? 200 + size / 10 : id.length + size));

async function startupRun() {
  const plan = await planStartup({
    scenarios: SCENARIOS,
    engines: ["btree", "hash-index"],
    sizes: [1000, 8000],
    repeat: 3,
    places: checkPlaces(null, null),
  });
  return runOf(plan, (id, size) => {
    const openMs = id === "btree" ? 2 : size / 100;
    const whole = { operation: null, metric: "duration", value: 50 + openMs };
    return size === 0 ? [whole] : [{ ...whole, operation: "open", value: openMs }, whole];
  });
}

const sentencesOf = (run, name) => findings(run).find((each) => each.workload === name).sentences;

test("only the checksums are ranked, size by size", () => {
  expect(sentencesOf(MICRO, "checksum")[0]).toBe(
    "ranking: javascript was quickest at 16 B and 64 B; native was quickest at 256 B, 4 KiB and 64 KiB.",
  );
  const others = findings(MICRO).filter(({ workload }) => workload !== "checksum");
  expect(JSON.stringify(others)).not.toMatch(/quickest|fastest|wins/);
  expect(sentencesOf(MICRO, "encode")[1]).toBe(
    "rows: 5 ns at 1 record and 104 ns at 100 records: 20.8× as long.",
  );
  expect(MICRO.warnings).toEqual([]);
});

test("noise names no leader and no growth, and is warned of once", () => {
  const run = microRun((id, size, trial) => 100 * (1 + ((id.length + size + trial) % 3)));
  const [ranking, growth] = sentencesOf(run, "checksum");
  expect(ranking).toMatch(/^ranking: no clear difference between javascript and native at 16 B/);
  expect(growth).toContain("no clear change");
  expect(renderTerminal(summaryArticle(run)).match(/The time varied widely/g)).toHaveLength(1);
});

test("start-up is ranked by the open, with the whole process and Node's share beside it", async () => {
  const run = await startupRun();
  expect(sentencesOf(run, "recovery").slice(0, 3)).toEqual([
    "ranking: btree was quickest at 1k records and 8k records.",
    "btree: 2 ms at 1k records and 2 ms at 8k records: no clear change.",
    "hash-index: 10 ms at 1k records and 80 ms at 8k records: 8× as long.",
  ]);
  expect(renderTerminal(summaryArticle(run))).toMatch(/hash-index +80 ms +- +130 ms/);
  expect(renderTerminal(summaryArticle(run))).toMatch(/no store\n +node +50\.?\d* ms/);
});

test("neither report speaks of a workload's clients, and every figure says what it timed", async () => {
  for (const run of [MICRO, await startupRun()]) {
    const article = runArticle(run);
    const post = renderMarkdown(article, () => ({ image: "", data: "" }));
    expect(post + renderTerminal(summaryArticle(run))).not.toMatch(
      /producer|consumer|\bappends?\b|no data|NaN/i,
    );
    const figures = [...catalogue(article).keys()];
    for (const { name, description, phases } of run.workloads) {
      const captions = figures.filter(({ subject }) => subject === name).map(fullCaption);
      expect(captions).toHaveLength(phases.length > 1 ? 3 : 1);
      expect(captions.filter((caption) => !caption.startsWith(description))).toEqual([]);
    }
  }
});
