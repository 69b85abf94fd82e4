import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { KAFKA_JARS, missingJars } from "../../../../engines/adapters/servers/jars.ts";
import { valueIn } from "../../../../results/phase-summary.ts";
import { loadRun } from "../../../../results/run-folder.ts";
import { scratchFolder } from "../../../../tests/scratch.fixture.ts";
import { loglab } from "../../../cli/cli.fixture.ts";
import { defineScenario, loadScenario } from "../scenario.ts";
import { checkCanBeReal } from "./settings.ts";

const isSkipped =
  missingJars("kafka", KAFKA_JARS) !== null && process.env.LOGLAB_PEERS !== "required";

const SCENARIO = `
formatVersion: 1
partitions: 3
replicas: 2
placement: ring
duration: 7s
rate: 500
detection: 3s
events: [{ at: 500ms, kill: 0 }, { at: 6s, restart: 0 }]
`;

test.for([
  [loadScenario("blackout"), /blackout: it has a powerCut/],
  [defineScenario("wide", { brokers: 4 }), /wide: it has 4 brokers, and at most 3/],
  [defineScenario("hasty", { detection: "100ms" }), /at least 500 ms/],
])("what real brokers cannot be put through is refused: %#", ([scenario, message]) => {
  expect(() => checkCanBeReal([scenario])).toThrow(message);
});

test.skipIf(isSkipped)(
  "a kill costs real brokers time, and with acks=all no record",
  { timeout: 300_000 },
  async () => {
    const folder = scratchFolder();
    writeFileSync(join(folder, "kill.yaml"), SCENARIO);
    const { code, stdout } = await loglab(folder, [
      "cluster",
      "kill.yaml",
      "--real",
      "--out",
      "run",
    ]);
    expect(code).toBe(0);
    for (const text of [stdout, readFileSync(join(folder, "run", "report.html"), "utf8")]) {
      expect(text).toMatch(/kill, model.*kill, real/s);
    }
    const { trials, cluster } = loadRun(join(folder, "run"));
    const [model, real] = cluster.stories;
    expect(real.before.map(({ replicas }) => replicas)).toEqual(
      model.before.map(({ replicas }) => replicas),
    );
    expect(real.events.map(({ text }) => text)).toEqual(
      expect.arrayContaining(["broker 0 is killed", "broker 0 is in sync"]),
    );
    const [phase] = trials[1].phases;
    expect(phase.measurements.every(({ source }) => source === "measured")).toBe(true);
    expect(valueIn(phase, null, "records_acknowledged")).toBeGreaterThan(0);
    expect(valueIn(phase, null, "records_lost")).toBe(0);
    expect(phase.details.mostUnavailablePartitions).toBeGreaterThanOrEqual(2);
  },
);
