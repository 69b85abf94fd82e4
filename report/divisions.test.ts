import { expect, test } from "vitest";
import { trialWarnings } from "../results/warnings.ts";
import { runArticle } from "./render.ts";
import { findings, inventRun } from "./run.fixture.ts";

function mixedRun() {
  const run = inventRun([
    {
      name: "append",
      engines: {
        lsm: { rate: 900 },
        btree: { rate: 300 },
        redis: { rate: 90 },
        rabbitmq: { rate: 30 },
      },
    },
    {
      name: "offset-lookup",
      engines: { lsm: { rate: 900 }, btree: { rate: 300 }, redis: { rate: 90 } },
    },
  ]);
  for (const engine of run.engines.slice(2)) engine.server = { url: null };
  const unsupportedPhases = { "offset-lookup": "a queue has no lookup" };
  run.workloads[0].servers = { rabbitmq: { limits: {}, unsupportedPhases } };
  return run;
}

test("no ranking, chart or table has both servers and embedded engines", () => {
  const [embedded, servers] = findings(mixedRun()).map(({ sentences }) => sentences.join("\n"));
  expect(embedded).toContain("lsm");
  expect(embedded).not.toMatch(/redis|rabbitmq/);
  expect(servers).toContain("offset-lookup: unsupported by rabbitmq, since a queue has no lookup.");
  expect(servers).not.toMatch(/lsm|btree/);

  const { sections } = runArticle(mixedRun());
  const shown = (id) => JSON.stringify(sections.find((section) => section.id === id));
  expect(shown("workload-1")).not.toMatch(/redis|rabbitmq/);
  expect(shown("workload-2")).not.toMatch(/"lsm|"btree/);
  expect(shown("workload-2")).toContain('"text":"unsupported"');
});

test("a client that kept a core busy is named as the limit", () => {
  const run = mixedRun();
  const add = (phase, metric, value) =>
    phase.measurements.unshift({ operation: null, metric, value, source: "measured" });
  for (const { engine, phases } of run.trials) {
    add(phases[0], "duration", 1000);
    if (engine === "redis") add(phases[0], "client_cpu_time", 950);
    if (engine === "rabbitmq") add(phases[0], "client_cpu_time", 300);
  }
  const warnings = trialWarnings(run).filter(({ kind }) => kind === "client-bound");
  expect(warnings).toMatchObject([{ phase: "append", engines: ["redis"] }]);
});
