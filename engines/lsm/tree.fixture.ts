import { resolveOptions } from "../options.ts";
import type { LsmOptions } from "./context.ts";
import { lsmEngine } from "./definition.ts";

export const TINY = {
  ...resolveOptions("lsm", lsmEngine.options, lsmEngine.tinyOptions),
  runPrefixBytes: 1,
} as LsmOptions;
