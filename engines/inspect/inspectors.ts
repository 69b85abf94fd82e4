// The designs that `loglab inspect`, `loglab explain` and the lab can show.

import { btreeInspector } from "./btree-files.ts";
import { hashLayout, logLayout } from "./chain-layout.ts";
import { hashInspector } from "./hash-files.ts";
import type { Inspector } from "./inspection.ts";
import type { Layout } from "./layout.ts";
import { lsmInspector } from "./lsm-files.ts";
import { logInspector } from "./log-files.ts";
import { btreeLayout, lsmLayout } from "./tree-layout.ts";

/** By the name of the engine. The stores of one that is not here are refused. */
export const INSPECTORS: ReadonlyMap<string, Inspector> = new Map([
  ["segmented-log", logInspector],
  ["hash-index", hashInspector],
  ["btree", btreeInspector],
  ["lsm", lsmInspector],
]);

export const LAYOUTS: ReadonlyMap<string, Layout> = new Map([
  ["segmented-log", logLayout],
  ["hash-index", hashLayout],
  ["btree", btreeLayout],
  ["lsm", lsmLayout],
]);
