// The file format of a profile. A file need not be whole: load-profile.ts fills in the rest.

import { stringify } from "yaml";
import { z } from "zod";
import { type Entry, errorAt, originOf } from "../../workloads/format/entry.ts";
import { expand, validate, withShortForm } from "../../workloads/format/expand.ts";
import { choice, name, text } from "../../workloads/format/fields.ts";
import { type FileKind, headerKeys, readInputFile } from "../../workloads/format/file-kind.ts";
import { FIGURE_NAMES, figureField, figureMeaning, figureText } from "./figure-text.ts";
import { BASES, type DeviceProfile, type FigureName, type SomeFigures } from "./profile.ts";

export const PROFILE_FILES: FileKind = {
  noun: "device profile",
  formatVersion: 1,
  builtIn: {
    noun: "device profile",
    folder: "harness/devices/profiles",
    names: ["hdd", "sata-ssd", "nvme", "cloud"],
    otherWords: ["real"],
  },
};

interface ProfileFile {
  root: Entry;
  name: string;
  description: string;
  base: string | undefined;
  figures: SomeFigures;
}

const basisKeys = {
  source: text.describe("Where the figure is published").optional(),
  measured: text.describe("How it was measured").optional(),
  assumed: text.describe("Why it is assumed").optional(),
};

function figureSchema(figure: FigureName) {
  const section = z.object({ value: figureField(figure).describe("The figure"), ...basisKeys });
  return withShortForm(section, ["value"]).describe(figureMeaning(figure));
}

const figureKeys = Object.fromEntries(
  FIGURE_NAMES.map((figure) => [figure, figureSchema(figure)]),
) as Record<FigureName, ReturnType<typeof figureSchema>>;

export const profileSchema = z
  .object({
    ...headerKeys(PROFILE_FILES),
    name: name.describe("The device's name in results. Default: the file's name"),
    description: text.describe("A line for reports"),
    base: choice(...PROFILE_FILES.builtIn.names).describe("Supplies what this file leaves out"),
    ...figureKeys,
  })
  .partial();

export function readProfileFile(nameOrPath: string): ProfileFile {
  const file = readInputFile(PROFILE_FILES, nameOrPath);
  const root = expand(profileSchema, file.written);
  const values = validate(profileSchema, root);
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
  const { description = "", base } = values;
  return { root, name: values.name ?? file.name, description, base, figures };
}

export function profileText(profile: DeviceProfile, syntax: "yaml" | "json"): string {
  const { name, description, figures } = profile;
  const sections = FIGURE_NAMES.flatMap((key) => {
    const figure = figures[key];
    if (figure === undefined) return [];
    return [[key, { value: figureText(key, figure.value), [figure.basis]: figure.note }] as const];
  });
  const heading = { formatVersion: PROFILE_FILES.formatVersion, name, description };
  const content = { ...heading, ...Object.fromEntries(sections) };
  if (syntax === "json") return `${JSON.stringify(content, null, 2)}\n`;
  return stringify(content, { lineWidth: 0 });
}
