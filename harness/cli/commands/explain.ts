import { defineCommand, json, text } from "./flags.ts";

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
          describe: "Such as events-0; by default the first that holds the offset",
        },
        option: {
          ...text,
          array: true,
          describe: "name=value, to open the engine with; may repeat",
        },
        svg: { ...text, describe: "Also draw the lookup in this file, as a 16:9 slide" },
        json,
      }),
  examples: [
    ["loglab explain my-store --offset 5000 --svg lookup.svg", "As text and as a diagram"],
    ["loglab explain kafka-logs/orders-3 --time 2025-03-01T12:00Z", "By time, in Kafka's files"],
  ],
  run: async (flags) =>
    (await import("../../experiments/inspect/explain-command.ts")).explainCommand(flags),
});
