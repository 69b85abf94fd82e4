import { readFileSync } from "node:fs";
import { z } from "zod";
import { writeFiles } from "../../workloads/load.fixture.ts";
import { loadWorkload } from "../../workloads/load.ts";
import { WORKLOAD_FILES } from "../../workloads/presets.ts";
import { loadScenario, SCENARIO_FILES } from "../../harness/experiments/cluster/scenario.ts";
import { loadProfile, PROFILE_FILES } from "../../harness/devices/load-profile.ts";

const PHASES = "phases: { name: go, produce: 5 }\n";

/** `least` is the smallest file of each kind. */
export const KINDS = {
  workload: { files: WORKLOAD_FILES, least: PHASES, load: (from) => loadWorkload(from).workload },
  device: { files: PROFILE_FILES, least: "base: nvme\n", load: (from) => loadProfile(from) },
  scenario: { files: SCENARIO_FILES, least: "acks: all\n", load: (from) => loadScenario(from) },
};

export type KindName = keyof typeof KINDS;
export const KIND_NAMES = Object.keys(KINDS) as KindName[];

/** From a path with spaces and accents. */
export function loadContent(kind: KindName, content: string | Uint8Array): object {
  return KINDS[kind].load(writeFiles({ "mon é.yaml": content }));
}

/** Some lines, before the smallest file. */
export function loadLines(kind: KindName, lines: string): object {
  return loadContent(kind, `${lines}\n${lines.includes("phases:") ? "" : KINDS[kind].least}`);
}

export function publishedSchema(kind: KindName): z.core.JSONSchema.JSONSchema {
  const path = new URL(`../../schemas/${kind}.schema.json`, import.meta.url);
  return JSON.parse(readFileSync(path, "utf8")) as z.core.JSONSchema.JSONSchema;
}
