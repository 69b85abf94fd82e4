import { writeFileSync } from "node:fs";
import { extname } from "node:path";
import type { Question } from "../../../report/stores/explanation.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { parseCount } from "../../../workloads/quantity-text.ts";
import { EXIT } from "../exit-codes.ts";
import { defineCommand, json, number, text, texts } from "./flags.ts";

const ISO_8601 =
  /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::(\d\d)(?:[.,](\d+))?)?(Z|[+-]\d\d(?::?\d\d)?)?)?$/i;

interface ExplainFlags {
  dir: string;
  offset?: string | undefined;
  time?: string | undefined;
  partition?: string | undefined;
  option?: string[] | undefined;
  svg?: string | undefined;
  json?: boolean | undefined;
}

export const explain = defineCommand({
  usage: "explain <dir>",
  summary: "Follow one lookup through a store, step by step",
  flags: (command) =>
    command
      .positional("dir", {
        type: "string",
        demandOption: true,
        describe: "A store, a partition's folder, or a broker's log folder",
      })
      .options({
        offset: { ...text, describe: "Find the record at this offset" },
        time: {
          ...text,
          describe: "Find the first at or after this time: milliseconds or ISO 8601",
        },
        partition: {
          ...text,
          describe: "A partition, such as events-0; by default the first that holds the offset",
        },
        option: { ...texts, describe: "name=value, to open the engine with; may repeat" },
        svg: { ...text, describe: "Also draw the lookup in this file, as a 16:9 slide" },
        json,
      }),
  examples: [
    ["loglab explain my-store --offset 5000 --svg lookup.svg", "As text and as a diagram"],
    ["loglab explain kafka-logs/orders-3 --time 2025-03-01T12:00Z", "By time, in Kafka's files"],
  ],
  run: (flags) => explainCommand(flags),
});

export async function explainCommand(flags: ExplainFlags): Promise<number> {
  const { print } = await import("../present.ts");
  const { toJson } = await import("../streaming.ts");
  const { explainLookup } = await import("../../experiments/inspect/explain.ts");
  const { explanationBlocks } = await import("../../experiments/inspect/article.ts");
  const { drawSlide } = await import("../../../report/stores/slide.ts");
  const { question, notes } = parseQuestion(flags);
  const svg = slidePath(flags.svg ?? null);
  const explanation = await explainLookup({
    dir: flags.dir,
    partition: flags.partition ?? null,
    question,
    engineOptions: flags.option ?? [],
  });
  explanation.notes.unshift(...notes);
  const blocks = explanationBlocks(explanation);
  if (svg !== null) {
    saveSlide(svg, drawSlide(explanation));
    blocks.push({ kind: "paragraph", text: `Slide: ${svg}` });
  }
  if (flags.json) console.log(toJson(explanation));
  else print(blocks);
  return explanation.damage === null ? EXIT.done : EXIT.finding;
}

function parseQuestion(flags: ExplainFlags): { question: Question; notes: string[] } {
  const offset = number("--offset", flags.offset, parseCount, 0);
  const time = flags.time ?? null;
  if (offset !== null && time === null) {
    return { question: { by: "offset", target: offset }, notes: [] };
  }
  if (offset !== null || time === null) throw new InputError("Give either --offset N or --time T.");
  const { timestamp, assumesUtc } = parseInstant(time);
  const notes = assumesUtc ? [`${time} names no zone, so it is taken as UTC.`] : [];
  return { question: { by: "time", target: timestamp }, notes };
}

/** Milliseconds since 1970, or ISO 8601. `Date.parse` alone would take 30 February for 2 March. */
export function parseInstant(text: string): { timestamp: number; assumesUtc: boolean } {
  if (/^\d+$/.test(text)) {
    if (!Number.isSafeInteger(Number(text))) throw refusal(text, "it is above 2^53 - 1");
    return { timestamp: Number(text), assumesUtc: false };
  }
  const [, date, minute = "00:00", second = "00", fraction = "", zone] = ISO_8601.exec(text) ?? [];
  if (date === undefined) {
    throw refusal(text, "write milliseconds since 1970, or ISO 8601 such as 2025-03-01T12:00:00Z");
  }
  const written = `${date}T${minute}:${second}.000Z`;
  const wallClock = new Date(written);
  if (wallClock.toJSON() !== written) throw refusal(text, "there is no such date or time of day");
  // Rounded up, since a lookup wants the first record at or after the time.
  const milliseconds =
    Number(fraction.slice(0, 3).padEnd(3, "0")) + (/[1-9]/.test(fraction.slice(3)) ? 1 : 0);
  const timestamp = wallClock.getTime() + milliseconds - zoneMilliseconds(text, zone ?? "Z");
  if (timestamp < 0) throw refusal(text, "it is before 1970, where timestamps begin");
  return { timestamp, assumesUtc: zone === undefined };
}

function zoneMilliseconds(text: string, zone: string): number {
  const digits = zone.slice(1).replace(":", "");
  const [hours, minutes] = [Number(digits.slice(0, 2)), Number(digits.slice(2))];
  if (hours > 23 || minutes > 59) throw refusal(text, `there is no zone ${zone}`);
  return (zone[0] === "-" ? -1 : 1) * (hours * 60 + minutes) * 60_000;
}

function refusal(text: string, reason: string): InputError {
  return new InputError(`--time ${text}: ${reason}.`);
}

/** Under another extension it would be a picture that nothing opens, or overwrite a store's file. */
function slidePath(path: string | null): string | null {
  if (path === null || /^(\.svg)?$/i.test(extname(path))) return path;
  throw new InputError(`--svg ${path}: the slide is SVG, so end its name in .svg.`);
}

function saveSlide(path: string, svg: string): void {
  try {
    writeFileSync(path, svg);
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    if (!["ENOENT", "ENOTDIR", "EISDIR", "EACCES"].includes(code)) throw error;
    throw new InputError(`--svg ${path} cannot be written: ${message}`);
  }
}
