import { expect, test } from "vitest";
import { loadRun } from "../../results/run-folder.ts";
import { runJson } from "./present.ts";

test("a warning and an unfinished trial name their workload as its results do", () => {
  const run = loadRun("tests/kept-runs/1/sweep");
  const [first] = run.trials;
  run.trials.push({ ...first, number: 2, status: "failed", reason: "it threw", phases: [] });
  const warning = { kind: "noisy", message: "", advice: "", phase: null, engines: [] };
  run.warnings = [first.workload, null].map((workload) => ({ ...warning, workload }));

  const { results, unfinished, warnings } = runJson(run, "folder", "report.html");
  const subject = { workload: "append", device: "real", parameters: { batch: 10 } };
  expect(results[0]).toMatchObject(subject);
  expect(unfinished).toMatchObject([subject]);
  expect(warnings).toMatchObject([subject, { workload: null, device: null, parameters: {} }]);
});
