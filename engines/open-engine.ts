import type { Engine, EngineOptions, RecoveryCut } from "./contract.ts";
import { invalid } from "./errors.ts";
import { openDefinition } from "./open-definition.ts";
import { PEERS } from "./adapters/embedded/registry.ts";
import { ENGINES } from "./registry.ts";

/** Opens the store in `options.dir` with the named design or peer, creating or recovering it. */
export async function openEngine(name: string, options: EngineOptions): Promise<Engine> {
  const definition = ENGINES.find((candidate) => candidate.name === name);
  if (definition !== undefined) {
    return openDefinition(definition, { ...options, onCut: options?.onCut ?? warnOfCut });
  }
  const peer = PEERS.find((candidate) => candidate.name === name);
  if (peer !== undefined) return peer.open(options);
  const known = [...ENGINES, ...PEERS].map((candidate) => candidate.name).join(", ");
  throw invalid(`there is no engine "${name}"; the engines are: ${known}`);
}

function warnOfCut({ message }: RecoveryCut): void {
  process.emitWarning(message, { code: "LOGLAB_CUT" });
}
