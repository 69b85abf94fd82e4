import type { Engine, EngineOptions } from "../contract.ts";
import type { OptionTable, OptionValue } from "../options.ts";

/** All that the rest of loglab knows about a database that others wrote. */
export interface PeerDefinition {
  name: string;
  summary: string;
  options: OptionTable;
  /** As small as the library allows, so that few records cause evictions and flushes. */
  tinyOptions: Readonly<Record<string, OptionValue>>;
  /** Where it does not run on the same terms as our engines; shown beside its numbers. */
  terms: readonly string[];
  installCommand: string;
  /** Null if it is not installed. Loads no native code. */
  installedVersion(): string | null;
  /** Why it cannot meet these terms, or null. */
  whyUnsupported(needs: { syncsDuringWork: boolean }): string | null;
  /** Always on the real disk: `options.disk` and `options.onEvent` go unused. */
  open(options: EngineOptions): Promise<Engine>;
}
