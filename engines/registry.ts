import { btreeEngine } from "./btree/definition.ts";
import type { Engine } from "./contract.ts";
import type { EngineDefinition } from "./definition.ts";
import { invalid } from "./errors.ts";
import { hashIndexEngine } from "./hash-index/definition.ts";
import { lsmEngine } from "./lsm/definition.ts";
import { type EngineOptions, openDefinition } from "./open-engine.ts";
import { segmentedLogEngine } from "./segmented-log/definition.ts";

/** The designs, in the order that tables and charts show them. */
export const ENGINES: readonly EngineDefinition[] = [
  segmentedLogEngine,
  hashIndexEngine,
  btreeEngine,
  lsmEngine,
];

/** Opens the store in `options.dir` with the named design, creating or recovering it as needed. */
export async function openEngine(name: string, options: EngineOptions): Promise<Engine> {
  const definition = ENGINES.find((candidate) => candidate.name === name);
  if (definition === undefined) {
    const known = ENGINES.map((candidate) => candidate.name).join(", ");
    throw invalid(`there is no engine "${name}"; the engines are: ${known}`);
  }
  return openDefinition(definition, options);
}
