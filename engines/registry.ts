import { adoptingLogEngine } from "./adapters/kafka-files/adopt.ts";
import { btreeEngine } from "./btree/definition.ts";
import type { EngineDefinition } from "./definition.ts";
import { hashIndexEngine } from "./hash-index/definition.ts";
import { lsmEngine } from "./lsm/definition.ts";

/** The designs, in the order that tables and charts show them. */
export const ENGINES: readonly EngineDefinition[] = [
  adoptingLogEngine,
  hashIndexEngine,
  btreeEngine,
  lsmEngine,
];
