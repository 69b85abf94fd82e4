import { EngineError } from "../../../engines/errors.ts";
import { type Damage, damageOf } from "../../../engines/inspect/inspection.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { escapeText } from "../../../results/format.ts";

/** Damage is a finding, and is returned. An engine's other errors may name files, so they are escaped. */
export function damageOrRefusal(error: unknown): Damage {
  if (!(error instanceof EngineError) || error.code === "CORRUPT") return damageOf(error);
  const message = escapeText(error.message);
  throw error.code === "INVALID" ? new InputError(message) : new EngineError(error.code, message);
}
