import type { Engine, EngineOptions } from "./contract.ts";
import { invalid } from "./errors.ts";
import { openDefinition } from "./open-definition.ts";
import { ENGINES } from "./registry.ts";

/** Opens the store in `options.dir` with the named design, creating or recovering it as needed. */
export async function openEngine(name: string, options: EngineOptions): Promise<Engine> {
  const definition = ENGINES.find((candidate) => candidate.name === name);
  if (definition === undefined) {
    const known = ENGINES.map((candidate) => candidate.name).join(", ");
    throw invalid(`there is no engine "${name}"; the engines are: ${known}`);
  }
  return openDefinition(definition, options);
}
