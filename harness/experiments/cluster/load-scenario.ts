// From a preset's name, a file or an object to a scenario that can run.

import { expand, validate } from "../../../workloads/format/expand.ts";
import { type InputFile, inputFileOf, readInputFile } from "../../../workloads/format/file-kind.ts";
import { applyOverrides, parseOverride } from "../../../workloads/format/overrides.ts";
import { checkScenario, resolveEvents } from "./check-scenario.ts";
import type { Scenario } from "./scenario.ts";
import { SCENARIO_FILES, scenarioSchema } from "./scenario-schema.ts";

/** `set` holds the `key=value` texts of `--set`. Bad input throws an `InputError`. */
export function loadScenario(source: string, set: readonly string[] = []): Scenario {
  return resolve(readInputFile(SCENARIO_FILES, source), set);
}

/** A scenario that a program describes, with the keys of the file format. */
export function defineScenario(name: string, written: object): Scenario {
  return resolve(inputFileOf(SCENARIO_FILES, name, written), []);
}

function resolve(file: InputFile, set: readonly string[]): Scenario {
  const root = expand(scenarioSchema, file.written);
  applyOverrides(scenarioSchema, root, set.map(parseOverride));
  const given = validate(scenarioSchema, root);
  const { brokers = 3, replicas = Math.min(3, brokers), duration = 30_000 } = given;
  const scenario: Scenario = {
    name: given.name ?? file.name,
    description: given.description ?? "",
    brokers,
    topics: given.topics ?? 1,
    partitions: given.partitions ?? 6,
    replicas,
    placement: given.placement ?? "striped",
    acks: given.acks ?? "all",
    minInSync: given.minInSync ?? 1,
    sync: given.sync ?? "never",
    durationMs: duration,
    rate: given.rate ?? 2000,
    batch: given.batch ?? 10,
    valueBytes: given.valueBytes ?? 100,
    delayMs: given.delay ?? 1,
    bytesPerSecond: given.bandwidth ?? 125e6,
    detectionMs: given.detection ?? 9000,
    electionMs: given.election ?? 100,
    maxLagMs: given.maxLag ?? 30_000,
    events: resolveEvents(given.events ?? [], brokers, duration, root),
  };
  checkScenario(scenario, root);
  return scenario;
}
