import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadRun } from "../../results/run-folder.ts";
import { CLAIMS } from "../../harness/experiments/claims/registry.ts";
import { withVerdictsRenewed } from "../../harness/experiments/claims/judge.ts";
import { MEASUREMENTS, REFERENCE, withScoreboard } from "./reference.ts";

const [claims, tour, servers] = ["claims", "tour", "servers"].map((name) =>
  loadRun(join(REFERENCE, name)),
);

test("the reference runs are whole, and have every claim", () => {
  for (const { status, trials } of [claims, tour, servers]) {
    expect(status).toBe("complete");
    expect(trials.filter((trial) => trial.status === "failed")).toEqual([]);
  }
  expect(servers.engines.map(({ design }) => design)).toEqual(
    expect.arrayContaining(["kafka", "kafka-log", "mysql", "redis", "activemq", "rabbitmq"]),
  );
  expect(claims.claims.isQuick).toBe(false);
  expect(claims.claims.results.map(({ id }) => id)).toEqual(CLAIMS.map(({ id }) => id));
});

test("its verdicts and sentences follow from its trials, by today's thresholds", () => {
  const partsOf = (run) =>
    run.claims.results.flatMap(({ findings }) => findings.map(({ parts }) => parts));
  expect(partsOf(withVerdictsRenewed({ ...claims, status: "running" }))).toEqual(partsOf(claims));
});

test("the manual shows its scoreboard, and the README its charts", () => {
  const readme = readFileSync("README.md", "utf8");
  const page = readFileSync(MEASUREMENTS, "utf8");
  expect(withScoreboard(page, claims)).toBe(page);
  const pictures = readme.match(/results\/reference\/[\w.]+\.svg/g);
  expect(pictures.filter((path) => existsSync(path))).toHaveLength(4);
});
