import { createRequire } from "node:module";
import type * as Jiti from "jiti";

/** Loads jiti on first use, so that it takes no time or memory from a trial of any other engine. */
export function createJiti(importer: string, options: Jiti.JitiOptions): Jiti.Jiti {
  return (createRequire(import.meta.url)("jiti") as typeof Jiti).createJiti(importer, options);
}
