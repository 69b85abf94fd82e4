// The JSON Schemas in schemas/. A format's own schema reads its long form, in which every scalar is
// text. An editor sees the file as it was written, so each is first rebuilt to take that.

import { z } from "zod";
import { profileSchema } from "../../harness/devices/load-profile.ts";
import { scenarioSchema } from "../../harness/experiments/cluster/scenario.ts";
import { type Schema, shortForms, unwrap } from "../../workloads/format/expand.ts";
import { type Form, type Spelling, spellings } from "../../workloads/format/fields.ts";
import { workloadSchema } from "../../workloads/format/schema.ts";
import { KINDS, PER_SECOND, UNSIGNED_NUMBER } from "../../workloads/quantity-text.ts";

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

/** Quantities as people write them, as regular expressions that an editor can check. */
const PATTERNS: Record<Form, z.ZodString> = {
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

export const FORMATS = {
  workload: workloadSchema,
  device: profileSchema,
  scenario: scenarioSchema,
};

/** Draft 7 is the newest that all common editors know. */
export function jsonSchemaOf(name: keyof typeof FORMATS): z.core.JSONSchema.JSONSchema {
  const written = sectionOf(FORMATS[name]).meta({ title: `loglab ${name}` });
  return z.toJSONSchema(written, { target: "draft-7" });
}

function asWritten(wrapped: Schema): z.ZodType {
  const schema = unwrap(wrapped);
  const description = z.globalRegistry.get(schema)?.description;
  const ways = waysToWrite(schema);
  const written = ways.length === 1 && !(ways[0] instanceof z.ZodString) ? ways[0]! : z.union(ways);
  return description === undefined ? written : written.describe(description);
}

function waysToWrite(wrapped: Schema): z.ZodType[] {
  const schema = unwrap(wrapped);
  if (schema instanceof z.ZodArray) {
    // One item may stand for a list.
    const item = asWritten(schema.element);
    return [z.array(item), item];
  }
  if (schema instanceof z.ZodRecord) return [z.record(z.string(), asWritten(schema.valueType))];
  if (!(schema instanceof z.ZodObject)) return scalarsOf(spellings.get(schema));
  const shortForm = shortForms.get(schema);
  if (shortForm === undefined) return [sectionOf(schema)];
  const scalars = waysToWrite(schema.shape[shortForm.keys[0]!] as Schema);
  return [sectionOf(schema), ...scalars, ...(shortForm.orTrue ? [z.literal(true)] : [])];
}

function sectionOf(section: z.ZodObject): z.ZodObject {
  const keys = Object.entries<Schema>(section.shape).map(([key, child]) => {
    const written = asWritten(child);
    return [key, child instanceof z.ZodOptional ? written.optional() : written] as const;
  });
  return z.strictObject(Object.fromEntries(keys));
}

function scalarsOf(spelling: Spelling | undefined): z.ZodType[] {
  if (spelling === undefined) return [z.string(), z.number(), z.boolean()];
  const { forms = [], number, words = [] } = spelling;
  const scalars: z.ZodType[] = forms.map((form) => PATTERNS[form]);
  if (words.length > 0) scalars.unshift(z.literal(words));
  if (number === undefined) return scalars;
  const { least, most = Number.MAX_SAFE_INTEGER, isWhole } = number;
  return [(isWhole ? z.int() : z.number()).min(least).max(most), ...scalars];
}
