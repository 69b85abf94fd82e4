// The JSON Schemas in schemas/. A format's own schema reads its long form, in which every scalar is
// text. An editor sees the file as it was written, so each is first rebuilt to take that.

import { z } from "zod";
import { type Schema, shortForms, unwrap } from "../../workloads/format/expand.ts";
import { type Spelling, spellings } from "../../workloads/format/fields.ts";
import { workloadSchema } from "../../workloads/format/schema.ts";
import { scenarioSchema } from "../../harness/experiments/cluster/scenario-schema.ts";
import { profileSchema } from "../../harness/devices/load-profile.ts";
import { PATTERNS } from "./patterns.ts";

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
