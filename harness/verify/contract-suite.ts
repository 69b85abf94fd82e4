import { APPEND_CASES } from "./append-cases.ts";
import type { Cases } from "./contract-case.ts";
import { ENGINE_CASES } from "./engine-cases.ts";
import { READ_CASES } from "./read-cases.ts";
import { RETENTION_CASES } from "./retention-cases.ts";

/** What any engine must pass, with any options and on any disk. */
export const CONTRACT_CASES: Cases = {
  ...ENGINE_CASES,
  ...APPEND_CASES,
  ...READ_CASES,
  ...RETENTION_CASES,
};
