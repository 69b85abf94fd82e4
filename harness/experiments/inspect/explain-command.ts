import { writeFileSync } from "node:fs";
import { extname } from "node:path";
import type { Writable } from "node:stream";
import { RealDisk } from "../../../engines/disk/real-disk.ts";
import { EngineError, systemCode } from "../../../engines/errors.ts";
import type { OptionValue } from "../../../engines/options.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { parseCount } from "../../../workloads/quantity-text.ts";
import { EXIT } from "../../cli/exit-codes.ts";
import { type Flag, number, single } from "../../cli/flag-values.ts";
import { parseOption } from "../../trial/engine-choice.ts";
import { drawSlide } from "./diagram/slide.ts";
import { escapeText } from "../../../results/format.ts";
import { toJson } from "./escape.ts";
import { explain } from "./explain.ts";
import { type Explanation, type Question, unanswered } from "./explanation.ts";
import { explanationLines } from "./explanation-text.ts";
import { damageOrRefusal } from "./failure.ts";
import { parseInstant } from "./instant.ts";
import { writeLines } from "./output.ts";
import { watchStore } from "./store-watch.ts";
import { findSubject, type Subject } from "./subject.ts";

const MOST_ATTEMPTS = 5;

interface ExplainFlags {
  dir: string;
  offset?: Flag;
  time?: Flag;
  partition?: Flag;
  option?: string[];
  svg?: Flag;
  json?: boolean;
}

export async function explainCommand(
  flags: ExplainFlags,
  out: Writable = process.stdout,
): Promise<number> {
  const { question, notes } = parseQuestion(flags);
  const svg = slidePath(flags.svg);
  const disk = new RealDisk();
  let explanation: Explanation;
  try {
    const subject = findSubject(disk, flags.dir, flags.partition);
    const options = parseOptions(subject, flags.option ?? []);
    explanation = await steadily(subject, () => explain(disk, subject, question, options));
  } catch (error) {
    const damage = damageOrRefusal(error);
    explanation = { ...unanswered({ engine: null, dir: flags.dir }, question), damage };
  }
  explanation.notes.unshift(...notes);
  if (svg !== null) saveSlide(svg, drawSlide(explanation));
  const saved = svg === null ? [] : [`Slide:  ${escapeText(svg)}`];
  await writeLines(
    flags.json ? [toJson(explanation)] : [...explanationLines(explanation), ...saved],
    out,
  );
  return explanation.damage === null ? EXIT.done : EXIT.finding;
}

/** A lookup that met damage, or missed a file, in a store that was changing is made again. */
async function steadily(
  subject: Subject,
  lookUp: () => Promise<Explanation>,
): Promise<Explanation> {
  // Kafka's reader tells a broker's changes from damage by itself.
  if (subject.kind === "kafka") return lookUp();
  for (let attempts = 0; attempts < MOST_ATTEMPTS; attempts++) {
    const hasChanged = watchStore(subject.dir);
    try {
      const explanation = await lookUp();
      if (explanation.damage === null || !hasChanged()) return explanation;
    } catch (error) {
      if (!(error instanceof EngineError) || error.code !== "IO" || !hasChanged()) throw error;
    }
  }
  throw new EngineError("IO", `${subject.dir} changes too fast to be read; close it and try again`);
}

function parseQuestion(flags: ExplainFlags): { question: Question; notes: string[] } {
  const offset = number("--offset", flags.offset, parseCount, 0);
  const time = single("--time", flags.time);
  if (offset !== null && time === null) {
    return { question: { by: "offset", target: offset }, notes: [] };
  }
  if (offset !== null || time === null) throw new InputError("Give either --offset N or --time T.");
  const { timestamp, assumesUtc } = parseInstant(time);
  const notes = assumesUtc ? [`${time} names no zone, so it is taken as UTC.`] : [];
  return { question: { by: "time", target: timestamp }, notes };
}

function parseOptions(subject: Subject, settings: readonly string[]): Record<string, OptionValue> {
  const options: Record<string, OptionValue> = {};
  for (const setting of settings) {
    const place = `--option ${escapeText(setting)}`;
    const [, name, value] = /^([^=]+)=(.*)$/.exec(setting) ?? [];
    if (name === undefined) throw new InputError(`${place}: write it as name=value.`);
    if (subject.kind === "kafka") throw new InputError(`${place}: Kafka's files take no options.`);
    options[name] = parseOption(subject.engine, name, value!, place);
  }
  return options;
}

/** Under another extension it would be a picture that nothing opens, or overwrite a store's file. */
function slidePath(flag: Flag): string | null {
  const path = single("--svg", flag);
  if (path === null || /^(\.svg)?$/i.test(extname(path))) return path;
  throw new InputError(`--svg ${escapeText(path)}: the slide is SVG, so end its name in .svg.`);
}

function saveSlide(path: string, svg: string): void {
  try {
    writeFileSync(path, svg);
  } catch (error) {
    if (!["ENOENT", "ENOTDIR", "EISDIR", "EACCES"].includes(String(systemCode(error)))) throw error;
    throw new InputError(
      escapeText(`--svg ${path} cannot be written: ${(error as Error).message}`),
    );
  }
}
