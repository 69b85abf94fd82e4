import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ENGINES } from "../../../engines/registry.ts";
import { loadRun } from "../../../results/run-folder.ts";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { loglab } from "../../cli/cli.fixture.ts";

const SCENARIO = `
formatVersion: 1
name: <b>mine</b>
replicas: 1
duration: 1s
detection: 100ms
events: [{ at: 300ms, powerCut: 0 }, { at: 600ms, restart: 0 }]
`;

test("a scenario file gives placements, losses, a run folder and a timeline", async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, "mine.yaml"), SCENARIO);
  const { code, stdout } = await loglab(folder, ["cluster", "mine.yaml", "--out", "run"]);
  expect(code).toBe(0);
  expect(stdout).toContain("\tTopic: topic-0\tPartition: 2\tLeader: 1\tReplicas: 1\tIsr: 1\n");
  expect(stdout).toContain("0.300 s: broker 0 loses power");
  expect(stdout).not.toMatch(/at least \d|still unavailable/);
  const lost = /(\d+) of 2,000 acknowledged records were lost/.exec(stdout)[1];
  const read = (name) => readFileSync(join(folder, "run", name), "utf8");
  expect(read("measurements.csv")).toContain(`,records_lost,${lost},records,simulated`);
  expect(loadRun(join(folder, "run")).cluster.stories).toHaveLength(1);
  expect(read("report.html")).toMatch(/<svg.*>broker 2<.*>down</s);
  expect(read("report.html")).not.toContain("<b>mine");

  const refused = await loglab(folder, ["cluster", "plan", "--run", "run"]);
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("no phase of it") });
});

test("an outage that outlasts the run is a lower bound, and the advice can be followed", async () => {
  const folder = scratchFolder();
  const scenario = "{ formatVersion: 1, duration: 3s, rate: 100, events: [{ at: 1s, kill: 0 }] }";
  writeFileSync(join(folder, "cut.yaml"), scenario);
  const { stdout } = await loglab(folder, ["cluster", "cut.yaml", "--out", "run"]);
  const read = (name) => readFileSync(join(folder, "run", name), "utf8");
  for (const text of [stdout, read("report.html")]) {
    expect
      .soft(text)
      .toMatch(/For at least 2\ss, .* took no records; still unavailable at the end/);
    expect.soft(text.match(/at least 2\ss/g)).toHaveLength(2);
  }
  for (const text of [stdout, read("report.html"), read("run.json")]) {
    expect.soft(text.includes("--set duration=")).toBe(true);
    expect.soft(text.includes("--repeat")).toBe(false);
  }
});

test("Ctrl-C ends a simulation, and keeps the trials that were done", async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, "short.yaml"), SCENARIO);
  writeFileSync(join(folder, "long.yaml"), "{ formatVersion: 1, duration: 400s }");
  const words = ["cluster", "short.yaml", "long.yaml", "--out", "run", "--json"];
  const { code, stdout } = await loglab(folder, words, { stopAt: /\[1\/2\]/ });
  expect(code).toBe(3);
  expect(JSON.parse(stdout)).toMatchObject({ status: "interrupted", stories: [{ minInSync: 1 }] });
  expect(readdirSync(join(folder, "run"))).toEqual(["measurements.csv", "report.html", "run.json"]);
});

test("plan finds the costs in a run of its own, which can be used again", async () => {
  const folder = scratchFolder();
  const words = "cluster plan --messages-per-day 200e9 --retention 7d --replicas 3".split(" ");
  const first = await loglab(folder, [
    ...words,
    "--set",
    "valueBytes=4000",
    "--out",
    "run",
    "--json",
  ]);
  expect(first.code).toBe(0);
  const { kind, designs } = JSON.parse(first.stdout);
  expect(kind).toBe("projection");
  expect(designs.map(({ engine, perRecord }) => [engine, perRecord.messageBytes])).toEqual(
    ENGINES.map(({ name }) => [name, 4000]),
  );
  expect(designs[0].diskBytes / (200e9 * 7 * 3 * 4000)).toBeCloseTo(1, 1);
  expect(designs.filter(({ indexMemoryBytes }) => indexMemoryBytes > 0)).toMatchObject([
    { engine: "hash-index" },
  ]);

  const again = await loglab(folder, [...words, "--run", "run"]);
  expect(again.stdout).toMatch(/^Projection for 200,000,000,000 messages a day/);
  expect(again.stdout).toMatch(/Limited by +disk space +memory/);
  expect(existsSync(join(folder, "results"))).toBe(false);
});
