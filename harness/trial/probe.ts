import { tmpdir } from "node:os";
import { fileURLToPath } from "node:url";
import type { OptionValue } from "../../engines/options.ts";
import { InputError } from "../../workloads/input-error.ts";
import { findDesign } from "./designs/find-design.ts";
import type { EngineChoice } from "./engine-choice.ts";
import { withStoresFolder } from "./stores-folder.ts";
import { supervise } from "./supervise.ts";
import type { Failure } from "./trial-task.ts";

const PROBE_PROGRAM = fileURLToPath(new URL("./probe-process.js", import.meta.url));

export interface ProbeTask {
  design: string;
  options: Record<string, OptionValue>;
  dir: string;
}

export type ProbeOutcome =
  { status: "ok"; usesDisk: boolean } | { status: "refused"; reason: string } | Failure;

export interface Probed {
  usesDisk: boolean;
  /** Why it did not open. Its trials will fail alike, while the other engines' go on. */
  failure: string | null;
}

/** Throws an `InputError` for an engine that is missing, will not load or refuses its options. */
export async function probeEngine(
  { id, design }: EngineChoice,
  options: ProbeTask["options"],
  timeoutMs: number,
): Promise<Probed> {
  const kind = findDesign(design)?.kind;
  if (kind === undefined || kind === "built-in") return { usesDisk: true, failure: null };
  const supervision = { timeoutMs, signal: new AbortController().signal, onActivity() {} };
  const outcome = await withStoresFolder(tmpdir(), (dir) =>
    supervise<ProbeOutcome>(PROBE_PROGRAM, { design, options, dir }, supervision),
  );
  if (outcome.status === "refused") throw new InputError(`--engine ${id}: ${outcome.reason}`);
  if (outcome.status === "failed") return { usesDisk: false, failure: outcome.reason };
  return { usesDisk: outcome.usesDisk, failure: null };
}
