// The two example engines, each with a regression written into its source.

import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Metric } from "../../results/metrics.ts";

export const LANGUAGES = ["rust", "module"] as const;
export type Language = (typeof LANGUAGES)[number];

/** What to find in the source, and what to put in its place. */
export type Edit = readonly [from: string, to: string];

interface Plant extends Record<Language, Edit[]> {
  /** An alarm on any of these has caught it. */
  metrics: Metric[];
}

const RUST_WRITE = "        self.file.write_all_at(&entry, self.size)?;\n";
const MODULE_WRITE = "    this.#attempt(() => writeAll(this.#file!, frame, position));\n";

const afterWrite = (rust: string, module: string) => ({
  rust: [[RUST_WRITE, RUST_WRITE + rust] as const],
  module: [[MODULE_WRITE, MODULE_WRITE + module] as const],
});
const withFunctions = (edits: Record<Language, Edit[]>, rust: string, module: string) => ({
  rust: [...edits.rust, ["fn main(", `${rust}\nfn main(`] as const],
  module: [...edits.module, ["function writeAll(", `${module}\nfunction writeAll(`] as const],
});

/** `p99Microseconds` is that of an append without a plant. */
export function plantsFor(p99Microseconds: number): Record<string, Plant> {
  const stallMs = (2 * p99Microseconds) / 1000;
  return {
    identical: { metrics: [], rust: [], module: [] },
    instructions: {
      metrics: ["instructions"],
      ...withFunctions(
        afterWrite("audit(&entry[..entry.len() / 26]);", "audit(frame.subarray(0, 39));"),
        "#[inline(never)] fn audit(bytes: &[u8]) { for byte in bytes { for _ in 0..3 { std::hint::black_box(byte); } } }",
        "function audit(bytes: Uint8Array) { let sum = 0; for (const byte of bytes) sum += byte; return sum; }",
      ),
    },
    sync: {
      metrics: ["sync_calls"],
      // It still counts the sync as made.
      rust: [["        self.file.sync_data()\n", "        Ok(())\n"]],
      module: [["      this.#file!.sync();\n", ""]],
    },
    write: { metrics: ["bytes_written"], ...afterWrite(RUST_WRITE, MODULE_WRITE) },
    leak: {
      metrics: ["memory_growth", "peak_memory"],
      ...withFunctions(
        afterWrite(
          "std::hint::black_box(&entry); let length = entry.len(); std::mem::forget(entry); let entry = &request[..length - HEAD_BYTES]; self.totals.bytes_written += HEAD_BYTES as u64;",
          "kept.push(frame);",
        ),
        "",
        "const kept: Buffer[] = [];",
      ),
    },
    // One append in forty takes twice as long as the 99th percentile did.
    p99: {
      metrics: ["latency_p99"],
      rust: [
        [
          "        let nanoseconds =",
          `        appends += (request[0] == APPEND) as u32;
           while request[0] == APPEND && appends % 40 == 0 && started.elapsed().as_secs_f64() < ${(stallMs / 1000).toFixed(9)} {}
           let nanoseconds =`,
        ],
        ["    let mut head = [0; 5];\n", "    let (mut head, mut appends) = ([0; 5], 0);\n"],
      ],
      module: [
        [
          "    const first = this.endOffset;\n",
          "    const first = this.endOffset;\n const began = ++appends % 40 === 0 ? performance.now() : -1e9;\n",
        ],
        [
          "    return first;\n",
          `    while (began > 0 && performance.now() - began < ${stallMs});\n    return first;\n`,
        ],
        ["function writeAll(", "let appends = 0;\nfunction writeAll("],
      ],
    },
  };
}

/** Writes an example with its edits into a folder, builds it, and gives what `--engine` takes. */
export function buildExample(
  folder: string,
  name: string,
  language: Language,
  edits: readonly Edit[],
): string {
  const example = language === "rust" ? "examples/simple_log.rs" : "examples/simple-log.ts";
  const path = join(folder, language === "rust" ? `${name}.rs` : `${name}.ts`);
  writeFileSync(path, edited(readFileSync(example, "utf8"), edits));
  if (language === "module") return path;
  execFileSync("rustc", [
    "-O",
    "--edition",
    "2021",
    "-A",
    "warnings",
    path,
    "-o",
    join(folder, name),
  ]);
  return `exec:${join(folder, name)}`;
}

export function edited(source: string, edits: readonly Edit[]): string {
  return edits.reduce((text, [from, to]) => {
    if (text.split(from).length !== 2) throw new Error(`the example must have this once: ${from}`);
    return text.replace(from, () => to);
  }, source);
}
