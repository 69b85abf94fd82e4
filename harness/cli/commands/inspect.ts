import type { Writable } from "node:stream";
import { parseBytes } from "../../../workloads/quantity-text.ts";
import type { InspectOptions } from "../../experiments/inspect/inspect.ts";
import { EXIT } from "../exit-codes.ts";
import { defineCommand, json, number, text } from "./flags.ts";

interface InspectFlags {
  dir: string;
  batches?: boolean | undefined;
  entries?: boolean | undefined;
  records?: boolean | undefined;
  partition?: string | undefined;
  valueBytes: string;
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
        batches: {
          type: "boolean",
          alias: ["pages", "blocks"],
          describe: "List batches, pages or blocks as well",
        },
        entries: { type: "boolean", describe: "List index entries as well" },
        records: { type: "boolean", describe: "List records as well" },
        partition: { ...text, describe: "Show only this partition, such as events-0" },
        "value-bytes": {
          ...text,
          default: "32",
          describe: "Bytes to show of each key and value; JSON has all",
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
  const { listingLines } = await import("../../../report/writers/listing.ts");
  const { jsonLines, writeLines } = await import("../streaming.ts");
  const valueBytes = number("--value-bytes", flags.valueBytes, parseBytes, 0)!;
  const partition = flags.partition ?? null;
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
