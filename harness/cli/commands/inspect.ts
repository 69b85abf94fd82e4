import { defineCommand, json, text } from "./flags.ts";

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
  run: async (flags) =>
    (await import("../../experiments/inspect/inspect-command.ts")).inspectCommand(flags),
});
