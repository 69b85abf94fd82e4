import { openEngine } from "../../engines/open-engine.ts";
import { ENGINES } from "../../engines/registry.ts";
import type { Design } from "./design.ts";

/** Null if the name means nothing. It loads no library and starts no program. */
export function findDesign(name: string): Design | null {
  const definition = ENGINES.find((candidate) => candidate.name === name);
  if (definition === undefined) return null;
  const { options, tinyOptions, terms = [] } = definition;
  const open: Design["open"] = (given) => openEngine(name, given);
  return { name, kind: "built-in", options, tinyOptions, terms, open };
}
