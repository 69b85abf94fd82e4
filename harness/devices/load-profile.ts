// A device profile as a file: each figure's unit and range, the schema, reading and writing.
// A file need not be whole: its base and the host's figures fill in the rest.
//
// Only this part of the simulator reads real files, and so needs Node.

import { stringify } from "yaml";
import { z } from "zod";
import { ENGINES } from "../../engines/registry.ts";
import { blame, type Entry, errorAt, originOf } from "../../workloads/format/entry.ts";
import { expand, validate, withShortForm } from "../../workloads/format/expand.ts";
import { choice, field, type Form, name, text } from "../../workloads/format/fields.ts";
import {
  builtInPath,
  type FileKind,
  headerKeys,
  readInputFile,
} from "../../workloads/format/file-kind.ts";
import { InputError } from "../../workloads/input-error.ts";
import {
  countText,
  parseBandwidth,
  parseBytes,
  parseMilliseconds,
  parseRate,
  parseShare,
  shareText,
} from "../../workloads/quantity-text.ts";
import { type ProcessorCosts, STAND_IN, WORK, WORK_NAMES } from "./processor.ts";
import {
  BASES,
  type DeviceProfile,
  type FigureName,
  PAGE_BYTES,
  type SomeFigures,
  valuesOf,
} from "./profile.ts";

interface Quantity {
  form: Form;
  parse(text: string): number;
  show(value: number): string;
  least: number;
  most: number;
}

/** Three digits, which is more than any of these figures is good for. */
function rounded(value: number): number {
  return Number(value.toPrecision(3));
}

const bandwidth: Quantity = {
  form: "bandwidth",
  parse: parseBandwidth,
  show: (value) => `${rounded(value / 1e6)} MB/s`,
  least: 10_000,
  most: 1e12,
};

const iops: Quantity = {
  form: "iops",
  parse: (text) => parseRate(text.replace(/iops$/i, "")),
  show: (value) => String(Math.round(value)),
  least: 1,
  most: 1e9,
};

const timeOrNone: Quantity = {
  form: "milliseconds",
  parse: parseMilliseconds,
  show(value) {
    if (value >= 1000) return `${rounded(value / 1000)} s`;
    return value >= 1 ? `${rounded(value)} ms` : `${rounded(value * 1000)} µs`;
  },
  least: 0,
  most: 86_400_000,
};

/** A call that took no time would let a loop stand still on the virtual clock. */
const time: Quantity = { ...timeOrNone, least: 1e-5 };

const size: Quantity = {
  form: "size",
  parse: parseBytes,
  show: (value) => `${value / 1024} KiB`,
  least: 0,
  most: 2 ** 30,
};

/** The cache must keep room for pages that are being read. */
const share: Quantity = { form: "share", parse: parseShare, show: shareText, least: 0, most: 0.9 };

/** In the order of a profile's file. */
const FIGURES: Record<FigureName, [quantity: Quantity, meaning: string]> = {
  readBytesPerSecond: [bandwidth, "The speed of sequential reads"],
  writeBytesPerSecond: [bandwidth, "The speed of sequential writes"],
  readIops: [iops, "Random pages read a second, with a full queue"],
  writeIops: [iops, "Random pages written a second, with a full queue"],
  readLatencyMs: [time, "Reading one random page, with nothing else in the queue"],
  writeLatencyMs: [time, "Writing one random page, with nothing else in the queue"],
  readPageMs: [
    timeOrNone,
    "What each further page adds to a read of up to 64 KiB, beyond its time in a stream",
  ],
  largestRequestBytes: [
    { ...size, least: PAGE_BYTES },
    "The largest request; longer ones are split",
  ],
  turnMs: [time, "Only for a spinning disk: one turn of the platter"],
  shortestSeekMs: [timeOrNone, "Only for a spinning disk: a seek to the next track"],
  flushMs: [timeOrNone, "The flush that ends every sync"],
  journalCommitMs: [timeOrNone, "What a sync adds when metadata has changed"],
  callMs: [time, "A read, or any other plain system call"],
  writeCallMs: [time, "The system call of a write"],
  readCopyBytesPerSecond: [bandwidth, "Copying out of the page cache"],
  fillBytesPerSecond: [bandwidth, "What a read pays for the pages that it asks of the device"],
  writeCopyBytesPerSecond: [bandwidth, "Copying into the page cache"],
  createMs: [time, "Creating or renaming a file"],
  deleteMs: [time, "Deleting a file"],
  freeMs: [timeOrNone, "Freeing space on the device, once for each file"],
  freeBytesPerSecond: [bandwidth, "Freeing space on the device, by the byte"],
  dropBytesPerSecond: [bandwidth, "Dropping a deleted file's pages from the cache"],
  readAheadBytes: [size, "The usual limit of a read-ahead window; 0 turns it off"],
  backgroundDirtyShare: [share, "The dirty share of the page cache at which write-back starts"],
  dirtyLimitShare: [share, "The dirty share of the page cache at which writers wait"],
  dirtyExpiryMs: [timeOrNone, "How long a file may stay dirty"],
  modelError: [share, "The model's median error, within which a simulated number decides nothing"],
};

export const FIGURE_NAMES = Object.keys(FIGURES) as FigureName[];

export function figureText(name: FigureName, value: number): string {
  return FIGURES[name][0].show(value);
}

/** The nearest figure that a file can hold, such that writing and reading it changes nothing. */
export function clampFigure(name: FigureName, value: number): number {
  const [{ least, most }] = FIGURES[name];
  return parseFigure(name, figureText(name, Math.min(Math.max(value, least), most)));
}

export const costText = (costMs: number): string => timeOrNone.show(costMs);

/** The same for a processor's cost. Below a picosecond it would be written with an exponent. */
export function clampCost(costMs: number): number {
  return costMs < 1e-9 ? 0 : timeOrNone.parse(costText(costMs));
}

function parseFigure(name: FigureName, written: string): number {
  return parseQuantity(FIGURES[name][0], written);
}

function parseQuantity(quantity: Quantity, written: string): number {
  const { least, most } = quantity;
  const value = quantity.parse(written);
  if (value >= least && value <= most) return value;
  const range = `${quantity.show(least)} to ${quantity.show(most)}`;
  throw new InputError(`"${written}" is not in the range from ${range}. Check its unit.`);
}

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

const basisKeys = {
  source: text.describe("Where the figure is published").optional(),
  measured: text.describe("How it was measured").optional(),
  assumed: text.describe("Why it is assumed").optional(),
};

function figureSchema(figure: FigureName) {
  const [{ form, least, most }, meaning] = FIGURES[figure];
  const limits = { forms: [form], number: { least, most } };
  const value = field((written) => parseFigure(figure, written), limits).describe("The figure");
  return withShortForm(z.object({ value, ...basisKeys }), ["value"]).describe(meaning);
}

const figureKeys = Object.fromEntries(
  FIGURE_NAMES.map((figure) => [figure, figureSchema(figure)]),
) as Record<FigureName, ReturnType<typeof figureSchema>>;

const cost = field((written) => parseQuantity({ ...timeOrNone, most: 1000 }, written), {
  forms: ["milliseconds"],
  number: { least: 0, most: 1000 },
});

const costsSchema = z
  .object(Object.fromEntries(WORK_NAMES.map((work) => [work, cost.describe(WORK[work])])))
  .partial();

const processorSchema = z
  .object(Object.fromEntries(ENGINES.map(({ name }) => [name, costsSchema.describe("Its prices")])))
  .partial();

export const profileSchema = z
  .object({
    ...headerKeys(PROFILE_FILES),
    name: name.describe("The device's name in results. Default: the file's name"),
    description: text.describe("A line for reports"),
    base: choice(...PROFILE_FILES.builtIn.names).describe(
      "The profile that supplies what this file leaves out",
    ),
    ...figureKeys,
    processor: processorSchema.describe("The processor time of each design's work"),
  })
  .partial();

function readProfileFile(nameOrPath: string) {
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
  const { description = "", base, processor = {} } = values;
  return { root, name: values.name ?? file.name, description, base, figures, processor };
}

export function profileText(profile: DeviceProfile, syntax: "yaml" | "json"): string {
  const { name, description, figures } = profile;
  const sections = FIGURE_NAMES.flatMap((key) => {
    const figure = figures[key];
    if (figure === undefined) return [];
    return [[key, { value: figureText(key, figure.value), [figure.basis]: figure.note }] as const];
  });
  const heading = { formatVersion: PROFILE_FILES.formatVersion, name, description };
  const content = { ...heading, ...Object.fromEntries(sections), processor: writtenCosts(profile) };
  if (syntax === "json") return `${JSON.stringify(content, null, 2)}\n`;
  return stringify(content, { lineWidth: 0 });
}

export function writtenCosts({ processor }: DeviceProfile): Record<string, Record<string, string>> {
  const written = (costs: ProcessorCosts) =>
    Object.fromEntries(WORK_NAMES.map((work) => [work, costText(costs[work])]));
  return Object.fromEntries(Object.entries(processor).map(([name, own]) => [name, written(own)]));
}

const SPINDLE_FIGURES: FigureName[] = ["turnMs", "shortestSeekMs"];

/** Takes a built-in profile's name or a path. Bad input throws an `InputError`. */
export function loadProfile(nameOrPath: string): DeviceProfile {
  const file = readProfileFile(nameOrPath);
  const base = file.base === undefined ? {} : readProfileFile(file.base).figures;
  const host = readHostFile();
  const figures = { ...host.figures, ...base, ...file.figures };
  const processor = ENGINES.map(({ name }) => [
    name,
    { ...(host.processor[name] ?? host.processor[STAND_IN]), ...file.processor[name] },
  ]);
  const isSpinning = SPINDLE_FIGURES.some((name) => name in figures);
  const needed = FIGURE_NAMES.filter((name) => isSpinning || !SPINDLE_FIGURES.includes(name));
  const missing = needed.filter((name) => !(name in figures));
  if (missing.length > 0) {
    throw errorAt(
      file.root.origin,
      `the profile lacks ${missing.join(", ")}. Add what is missing, or take it from a ` +
        `built-in profile with a line such as "base: ${isSpinning ? "hdd" : "nvme"}".`,
    );
  }
  const profile = {
    name: file.name,
    description: file.description,
    figures: Object.fromEntries(needed.map((name) => [name, figures[name]])),
    processor: Object.fromEntries(processor) as DeviceProfile["processor"],
  } as DeviceProfile;
  checkConsistency(profile, file.root);
  return profile;
}

export function builtInProfiles(): Record<string, DeviceProfile> {
  return Object.fromEntries(PROFILE_FILES.builtIn.names.map((name) => [name, loadProfile(name)]));
}

export function listProfiles(): { name: string; description: string }[] {
  const { names } = PROFILE_FILES.builtIn;
  return names.map((name) => ({ name, description: loadProfile(name).description }));
}

/** The figures of the processor and the operating system, which a profile may leave out. */
export function hostFigures(): SomeFigures {
  return readHostFile().figures;
}

function readHostFile() {
  return readProfileFile(builtInPath(PROFILE_FILES, "host"));
}

/** A few lines for a report. */
export function describeProfile(profile: DeviceProfile): string[] {
  const values = valuesOf(profile);
  const show = (name: FigureName): string => figureText(name, values[name]!);
  const direction = (kind: "read" | "write"): string =>
    `${show(`${kind}BytesPerSecond`)} in sequence; at random ${show(`${kind}LatencyMs`)} each, ` +
    `or ${countText(values[`${kind}Iops`])} a second when queued.`;
  const namesWith = (basis: string): string =>
    FIGURE_NAMES.filter((name) => profile.figures[name]?.basis === basis).join(", ");
  const [measured, assumed] = [namesWith("measured"), namesWith("assumed")];
  return [
    profile.description === "" ? profile.name : `${profile.name}: ${profile.description}`,
    `Reads: ${direction("read")}`,
    `Writes: ${direction("write")}`,
    `Syncs: the data, a journal commit of ${show("journalCommitMs")} if the file grew, ` +
      `and a flush of ${show("flushMs")}.`,
    ...(measured === "" ? [] : [`Measured: ${measured}.`]),
    assumed === "" ? "No figure is assumed." : `Assumed: ${assumed}.`,
  ];
}

/** Refuses figures that the model could not all honour. */
function checkConsistency(profile: DeviceProfile, root: Entry): void {
  const values = valuesOf(profile);
  const refuse = (names: FigureName[], problem: string): never => {
    const given = names.map((name) => `${name} is ${figureText(name, values[name]!)}`).join(", ");
    const paths = names.map((name) => [name]);
    throw errorAt(blame(root, paths), `${problem} (${given}). Change one.`);
  };
  if (values.backgroundDirtyShare > values.dirtyLimitShare) {
    refuse(["backgroundDirtyShare", "dirtyLimitShare"], "write-back must start below the limit");
  }
  const { turnMs, shortestSeekMs = 0 } = values;
  for (const latency of ["readLatencyMs", "writeLatencyMs"] as const) {
    if (turnMs !== undefined && values[latency] < turnMs / 2 + shortestSeekMs) {
      refuse(
        [latency, ...SPINDLE_FIGURES],
        "a random request takes at least half a turn and the shortest seek",
      );
    }
  }
}
