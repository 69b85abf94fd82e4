// The designs that `loglab inspect` and `loglab explain` can show.

import { btreeInspector } from "../btree/inspector.ts";
import { hashInspector } from "../hash-index/inspector.ts";
import type { Inspector } from "../inspection.ts";
import { lsmInspector } from "../lsm/inspector.ts";
import { logInspector } from "../segmented-log/inspection/inspector.ts";

/** By the name of the engine. The stores of one that is not here are refused. */
export const INSPECTORS: ReadonlyMap<string, Inspector> = new Map([
  ["segmented-log", logInspector],
  ["hash-index", hashInspector],
  ["btree", btreeInspector],
  ["lsm", lsmInspector],
]);
