// The designs that `loglab inspect` and `loglab explain` can show.

import { btreeInspector } from "./btree-files.ts";
import { hashInspector } from "./hash-files.ts";
import type { Inspector } from "./inspection.ts";
import { lsmInspector } from "./lsm-files.ts";
import { logInspector } from "./log-files.ts";

/** By the name of the engine. The stores of one that is not here are refused. */
export const INSPECTORS: ReadonlyMap<string, Inspector> = new Map([
  ["segmented-log", logInspector],
  ["hash-index", hashInspector],
  ["btree", btreeInspector],
  ["lsm", lsmInspector],
]);
