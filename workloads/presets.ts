import { findEntry } from "./format/entry.ts";
import { type FileKind, readInputFile } from "./format/file-kind.ts";

export const WORKLOAD_FILES: FileKind = {
  noun: "workload",
  formatVersion: 1,
  builtIn: {
    noun: "preset",
    folder: "workloads/presets",
    names: [
      "tour",
      "append",
      "lookup",
      "scan",
      "retention",
      "tail",
      "catch-up",
      "replay",
      "many-partitions",
      "durable",
      "steady-state",
      "gate",
      "every-operation",
      "queue-cost",
      "queue-replay",
    ],
  },
};

export function listPresets(): { name: string; description: string }[] {
  return WORKLOAD_FILES.builtIn.names.map((name) => {
    const { written } = readInputFile(WORKLOAD_FILES, name);
    const description = findEntry(written, ["description"])?.value;
    return { name, description: typeof description === "string" ? description : "" };
  });
}
