// Quantities as people write them, as regular expressions that an editor can check.

import { z } from "zod";
import type { Form } from "../../workloads/format/fields.ts";
import { KINDS, PER_SECOND, UNSIGNED_NUMBER } from "../../workloads/quantities.ts";

/** JSON Schema has no flag for this. A letter after a backslash is no letter. */
function inAnyCase(source: string): string {
  return source.replace(/(?<!\\)[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
}

function unitsOf({ units }: (typeof KINDS)["COUNT"]): string {
  return `(?:${[...units.keys()].filter((unit) => unit !== "").join("|")})`;
}

/** `id` names it among a schema's definitions. */
function quantity(id: Form, ending: string, examples: string): z.ZodString {
  const pattern = new RegExp(`^${UNSIGNED_NUMBER.source}\\s*${inAnyCase(ending)}$`);
  // Without the message, VS Code would show the pattern itself.
  const patternErrorMessage = `Write it like ${examples}.`;
  return z.string().regex(pattern).meta({ id, patternErrorMessage });
}

const { COUNT, BYTES, BANDWIDTH, TIME, SHARE } = KINDS;
const count = `${unitsOf(COUNT)}?`;
const perSecond = `(?:\\s*${PER_SECOND.source})?`;

export const PATTERNS: Record<Form, z.ZodString> = {
  count: quantity("count", count, COUNT.examples),
  rate: quantity("rate", count + perSecond, "50k or 50k/s"),
  iops: quantity("iops", `${count}${perSecond}(?:\\s*iops)?`, "16k or 16k IOPS"),
  records: quantity("records", `${count}\\s*records?`, "1000 records"),
  size: quantity("size", `${unitsOf(BYTES)}?`, BYTES.examples),
  bandwidth: quantity("bandwidth", `${unitsOf(BANDWIDTH)}?(?:ps)?${perSecond}`, BANDWIDTH.examples),
  time: quantity("time", unitsOf(TIME), TIME.examples),
  milliseconds: quantity("milliseconds", `${unitsOf(TIME)}?`, "0.25, 250us or 30s"),
  share: quantity("share", `${unitsOf(SHARE)}?`, SHARE.examples),
};
