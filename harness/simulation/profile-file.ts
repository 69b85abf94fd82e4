// The file format of a profile. A file need not be whole: load-profile.ts fills in the rest.

import { stringify } from "yaml";
import { z } from "zod";
import { type Entry, errorAt, findEntry, originOf } from "../../workloads/format/entry.ts";
import { expand, validate, withShortForm } from "../../workloads/format/expand.ts";
import { choice, field, name, text } from "../../workloads/format/fields.ts";
import { parseFileText } from "../../workloads/format/parse-yaml.ts";
import { decodeText, readLimited } from "../../workloads/format/read-file.ts";
import { LIMITS } from "../../workloads/limits.ts";
import { findName } from "../../workloads/suggest.ts";
import { FIGURE_NAMES, figureText, parseFigure } from "./figure-text.ts";
import { BASES, type DeviceProfile, type FigureName, type SomeFigures } from "./profile.ts";

const PROFILE_FORMAT_VERSION = 1;

/** In the order that lists show them. Each has a file in profiles/. */
export const PROFILE_NAMES = ["hdd", "sata-ssd", "nvme", "cloud"] as const;

export interface ProfileFile {
  root: Entry;
  name: string | undefined;
  description: string | undefined;
  base: string | undefined;
  figures: SomeFigures;
}

function figureSchema(figure: FigureName) {
  const section = z.object({
    value: field((written) => parseFigure(figure, written)),
    source: text.optional(),
    measured: text.optional(),
    assumed: text.optional(),
  });
  return withShortForm(section, (value) => ({ value })).optional();
}

const figureSchemas = Object.fromEntries(
  FIGURE_NAMES.map((figure) => [figure, figureSchema(figure)]),
) as Record<FigureName, ReturnType<typeof figureSchema>>;

const schema = z.object({
  formatVersion: text,
  name: name.optional(),
  description: text.optional(),
  base: choice(...PROFILE_NAMES).optional(),
  ...figureSchemas,
});

export function readProfileFile(path: string): ProfileFile {
  const written = parseFileText(decodeText(readLimited(path, LIMITS.fileBytes)), path);
  checkVersion(written);
  const root = expand(schema, written);
  const values = validate(schema, root);
  const figures: SomeFigures = {};
  for (const figure of FIGURE_NAMES) {
    const given = values[figure];
    if (given === undefined) continue;
    const [basis = "assumed", other] = BASES.filter((candidate) => given[candidate]);
    if (other !== undefined) {
      throw errorAt(originOf(root, [figure]), `has both "${basis}" and "${other}". Keep one.`);
    }
    figures[figure] = { value: given.value, basis, note: given[basis] || "No source is given" };
  }
  return { root, name: values.name, description: values.description, base: values.base, figures };
}

export function profileText(profile: DeviceProfile, syntax: "yaml" | "json"): string {
  const { name, description, figures } = profile;
  const sections = FIGURE_NAMES.flatMap((key) => {
    const figure = figures[key];
    if (figure === undefined) return [];
    return [[key, { value: figureText(key, figure.value), [figure.basis]: figure.note }] as const];
  });
  const heading = { formatVersion: PROFILE_FORMAT_VERSION, name, description };
  const content = { ...heading, ...Object.fromEntries(sections) };
  if (syntax === "json") return `${JSON.stringify(content, null, 2)}\n`;
  return stringify(content, { lineWidth: 0 });
}

/** Comes first, because a newer format's keys would be reported as mistakes. */
function checkVersion(root: Entry): void {
  const line = `"formatVersion: ${PROFILE_FORMAT_VERSION}"`;
  if (!(root.value instanceof Map)) {
    const found = root.value === null ? "this file is empty" : "this is not a device profile";
    throw errorAt(root.origin, `${found}. A profile has "key: value" lines, among them ${line}.`);
  }
  const key = [...root.value.keys()].find((written) => findName(written, ["formatVersion"]));
  const version = key === undefined ? undefined : findEntry(root, [key]);
  if (typeof version?.value !== "string" || Number(version.value) === PROFILE_FORMAT_VERSION)
    return;
  const advice =
    Number(version.value) > PROFILE_FORMAT_VERSION ? "Upgrade loglab" : `Write ${line}`;
  throw errorAt(
    version.origin,
    `this loglab reads profiles of version ${PROFILE_FORMAT_VERSION}, not "${version.value}". ${advice}.`,
  );
}
