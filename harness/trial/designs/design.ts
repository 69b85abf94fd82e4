import type { Engine, EngineOptions } from "../../../engines/contract.ts";
import type { OptionTable, OptionValue } from "../../../engines/options.ts";

/** Whatever `--engine` can name, but for the baselines. */
export interface Design {
  /** Enough to find it again in another process: a name, a module or `exec:COMMAND`. */
  name: string;
  kind: "built-in" | "peer" | "module" | "exec";
  /** Null for a plug-in, which is handed its options unchecked. */
  options: OptionTable | null;
  /** Sizes so small that a few records cause rolls, splits and compactions. */
  tinyOptions: Readonly<Record<string, OptionValue | undefined>>;
  /** Where it does not run on the same terms as our own engines. */
  terms: readonly string[];
  /** A peer and a child program ignore `options.disk`; a module may. */
  open(options: EngineOptions): Promise<Engine>;
}
