import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { summarize } from "../../results/phase-summary.ts";
import { loadRun } from "../../results/run-folder.ts";
import { scratchFolder } from "../../tests/scratch.fixture.ts";
import { loglab } from "./cli.fixture.ts";

test.each([
  ["every-operation", ["every-operation"]],
  ["steady-state", ["steady-state"]],
])("%s makes every design do its real work", async (name, args) => {
  const cwd = scratchFolder();
  const { code } = await loglab(cwd, ["run", ...args, "--repeat", "1", "--out", "out"]);
  expect(code).toBe(0);
  const run = loadRun(join(cwd, "out"));
  const phases = summarize(run).filter(({ phase }) => phase.name !== "reopen");
  const values = (engine, metric) =>
    phases.map((phase) => phase.estimate(engine, null, metric)?.value ?? 0);
  const total = (engine, metric) => values(engine, metric).reduce((sum, value) => sum + value);

  const [{ name: ran, resolved, engineOptions }] = run.workloads;
  expect(ran).toBe(name);
  expect(run.warnings.map(({ kind }) => kind)).not.toContain("fits-in-cache");
  expect(resolved.topics * resolved.partitions).toBeGreaterThanOrEqual(8);
  for (const engine of ["segmented-log", "hash-index", "btree", "lsm"]) {
    const [liveBytes] = values(engine, "live_bytes");
    expect(liveBytes).toBeGreaterThanOrEqual(4 * engineOptions[engine].cacheBytes);
    expect(total(engine, "deletions")).toBeGreaterThan(0);
    // Retention gave the space back: without it the first would end above 4, and steady-state above 2.
    expect(values(engine, "space_amplification").at(-1)).toBeLessThan(2);
    for (const operation of ["append", "offset-lookup", "time-lookup", "scan", "retention"]) {
      expect(phases.some((phase) => phase.estimate(engine, operation, "throughput"))).toBe(true);
    }
  }
  for (const engine of ["segmented-log", "hash-index"]) {
    expect(total(engine, "rolls")).toBeGreaterThan(8);
    expect(total(engine, "files_removed")).toBeGreaterThan(8);
  }
  for (const metric of ["splits", "evictions", "checkpoints"]) {
    expect(total("btree", metric)).toBeGreaterThan(1);
  }
  expect(total("lsm", "flushes")).toBeGreaterThan(1);
  expect(total("lsm", "compactions")).toBeGreaterThan(1);
  expect(phases[0].results("lsm")[0].details.bytesMerged).toBeGreaterThan(
    engineOptions.lsm.cacheBytes,
  );
});

test("the tour opens with who leads and why, and its own sizes draw no warning", async () => {
  const cwd = scratchFolder();
  const args = ["run", "--device", "hdd", "--out", "out"];
  const { code, stdout } = await loglab(cwd, args);
  expect(code).toBe(0);
  expect(stdout).not.toContain("Warning");
  expect(stdout).toMatch(
    /Append: Simulated hdd, with a final sync: .*segmented-log.* as fast as btree: .* written against/,
  );
  expect(stdout).toMatch(/Retention: Simulated hdd: segmented-log leads/);
  const page = readFileSync(join(cwd, "out", "report.html"), "utf8");
  expect(/<section id="(.*?)"/.exec(page)[1]).toBe("overview");
});
