import { readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { loadRun } from "../../results/run-folder.ts";
import { scratchFolder } from "../../tests/scratch.fixture.ts";
import { loglab } from "./cli.fixture.ts";

const fixtures = process.env.LOGLAB_FIXTURES;
const MILLION_TOPICS = "1m-topic-1kb-4p-4c-500k.yaml";

describe.runIf(fixtures)("OpenMessaging Benchmark files", () => {
  const pathOf = (name) => resolve(fixtures, "openmessaging", "workloads", name);

  test("run unchanged", async () => {
    const cwd = scratchFolder();
    const files = readdirSync(pathOf(".")).filter((name) => name !== MILLION_TOPICS);
    const flags = [
      "--duration",
      "400ms",
      "--repeat",
      "1",
      "--engine",
      "segmented-log",
      "--out",
      "out",
    ];
    const { code, stdout } = await loglab(cwd, ["run", ...files.map(pathOf), ...flags]);
    expect(code).toBe(0);
    expect(stdout).toMatch(/Scaled: test: duration/);
    const { trials } = loadRun(join(cwd, "out"));
    expect(trials.map(({ status }) => status)).toEqual(files.map(() => "ok"));
    const metrics = trials.flatMap(({ phases }) => phases.flatMap((phase) => phase.measurements));
    expect(metrics.filter(({ metric }) => metric === "sustainable_rate")).toHaveLength(1);
  });

  test("but a million topics are refused", async () => {
    const { code, stderr } = await loglab(scratchFolder(), [
      "run",
      pathOf(MILLION_TOPICS),
      "--duration",
      "5s",
    ]);
    expect(code).toBe(2);
    expect(stderr).toMatch(/500k.yaml:\d+:\d+.*topics/);
  });
});
