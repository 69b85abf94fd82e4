import { isUtf8 } from "node:buffer";
import type { Writable } from "node:stream";
import { systemCode } from "../../../engines/errors.ts";
import { listingLines } from "../../../report/writers/listing.ts";
import { UNPRINTABLE } from "../../../results/format.ts";
import { parseBytes } from "../../../workloads/quantity-text.ts";
import type { Inspection, InspectOptions } from "../../experiments/inspect/inspect.ts";
import { EXIT } from "../exit-codes.ts";
import { type Flag, number, single } from "../flag-values.ts";
import { defineCommand, json, text } from "./flags.ts";

const CHUNK_CHARACTERS = 64 * 1024;

interface InspectFlags {
  dir: string;
  batches?: boolean | undefined;
  entries?: boolean | undefined;
  records?: boolean | undefined;
  partition?: Flag;
  valueBytes: Flag;
  json?: boolean | undefined;
}

export const inspect = defineCommand({
  usage: "inspect <dir>",
  summary: "Look inside a store or Kafka's files, and check every checksum",
  flags: (command) =>
    command
      .positional("dir", {
        type: "string",
        demandOption: true,
        describe: "A store, a partition's folder, or a broker's log folder",
      })
      .options({
        batches: { type: "boolean", alias: ["pages", "blocks"], describe: "List these units too" },
        entries: { type: "boolean", describe: "List index entries as well" },
        records: { type: "boolean", describe: "List records as well" },
        partition: { ...text, describe: "Only this one, such as events-0" },
        "value-bytes": {
          ...text,
          default: "32",
          describe: "Cut keys and values here, except in JSON",
        },
        json,
      }),
  examples: [
    ["loglab inspect my-store", "A summary; exits 1 if anything is damaged"],
    ["loglab inspect kafka-logs/orders-3 --records", "Everything in a Kafka partition"],
  ],
  run: (flags) => inspectCommand(flags, process.stdout),
});

export async function inspectCommand(flags: InspectFlags, out: Writable): Promise<number> {
  const { inspectStore } = await import("../../experiments/inspect/inspect.ts");
  const { inspectionListing } = await import("../../experiments/inspect/article.ts");
  const valueBytes = number("--value-bytes", flags.valueBytes, parseBytes, 0)!;
  const partition = single("--partition", flags.partition);
  const inspection = inspectStore({ dir: flags.dir, partition, detail: detailOf(flags) });
  const listing = inspectionListing(inspection, valueBytes);
  await writeLines(flags.json ? jsonLines(inspection) : listingLines(listing), out);
  const { damageCount, uncheckedCount } = inspection.findings();
  if (damageCount > 0) return EXIT.finding;
  return uncheckedCount > 0 ? EXIT.couldNotFinish : EXIT.done;
}

function detailOf({ records, entries, batches }: InspectFlags): InspectOptions["detail"] {
  if (records) return "records";
  if (entries) return "entries";
  return batches ? "units" : "summary";
}

/** One JSON document, with an observation on each line so that it can be read as it comes. */
function* jsonLines(inspection: Inspection): Generator<string> {
  const { engine, dir, observations } = inspection;
  yield `{"engine":${toJson(engine)},"dir":${toJson(dir)},"observations":[`;
  let waiting: string | null = null;
  for (const observation of observations) {
    if (waiting !== null) yield `${waiting},`;
    waiting = toJson(observation);
  }
  if (waiting !== null) yield waiting;
  const { damageCount, uncheckedCount } = inspection.findings();
  yield `],"damageCount":${damageCount},"uncheckedCount":${uncheckedCount}}`;
}

/** On one line, and safe to print. Bytes become `{ utf8 }` if they are that, else `{ base64 }`. */
export function toJson(value: unknown): string {
  // A Buffer has turned itself into an array before the replacer sees it, but its holder still has it.
  function replacer(this: Record<string, unknown>, key: string, converted: unknown): unknown {
    if (typeof converted === "bigint") return { int64: String(converted) };
    const bytes = this[key];
    if (!(bytes instanceof Uint8Array)) return converted;
    const encoding = isUtf8(bytes) ? "utf8" : "base64";
    return { [encoding]: Buffer.from(bytes).toString(encoding) };
  }
  // JSON's numbers may have any number of digits. Within a string, these quotes would be escaped.
  const json = JSON.stringify(value, replacer).replace(/\{"int64":"(-?\d+)"\}/g, "$1");
  return json.replace(UNPRINTABLE, (character) =>
    character.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`),
  );
}

/**
 * Takes lines only as fast as the reader does, so that memory stays small however much there is.
 * If the reader leaves, as `head` does, the rest is never made.
 */
export async function writeLines(lines: Iterable<string>, out: Writable): Promise<void> {
  const write = (text: string) =>
    new Promise<void>((resolve, reject) => {
      out.write(text, (error) => (error ? reject(error) : resolve()));
    });
  let chunk = "";
  try {
    for (const line of lines) {
      chunk += `${line}\n`;
      if (chunk.length < CHUNK_CHARACTERS && !("isTTY" in out)) continue;
      await write(chunk);
      chunk = "";
    }
    await write(chunk);
  } catch (error) {
    if (systemCode(error) !== "EPIPE") throw error;
  }
}
