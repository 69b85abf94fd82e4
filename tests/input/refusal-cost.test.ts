// A file that is refused must cost little, whatever its shape. One process with a small heap reads
// them all: without the limits, each takes several times that heap, or is refused for another cause.

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../scratch.fixture.ts";

const HEAP_MIB = 150;
const THEIRS = "topics: 1\npartitionsPerTopic: 1\nmessageSize: 1\nproducerRate: 1\n";
const keys = (length: number) => Array.from({ length }, (_, at) => `k${at}: 1\n`).join("");

const YAML = [
  ["}".repeat(1e6), ":1:1: this is not valid YAML"],
  ["[".repeat(400_000), "limit of 20 levels"],
  ["- ".repeat(500_000), "limit of 20 levels"],
  [`a: "${"\\q".repeat(500_000)}"`, "Invalid escape"],
  [`a: [${",".repeat(49_000)}]`, "not valid YAML"],
  [`a: [${"0,".repeat(500_000)}]`, "limit of 50,000 words"],
  [`a: |\n${" x\n".repeat(300_000)}`, "limit of 50,000 lines"],
  [`a:\n b: 1${"\n".repeat(20_000)}${"   #\n".repeat(20_000)}`, "limit of 1,000 blank lines"],
  [`? ${"x".repeat(1e6)}\n: 1`, "limit of 10,000 characters"],
  [`a: &a ${"1".repeat(9999)}\nb: [${"*a,".repeat(20_000)}]`, "10,000,000 characters"],
];

/** The module in dist/, its function, and files with a part of what each is told. */
const READERS: [string, string, string[][]][] = [
  [
    "workloads/load.js",
    "loadWorkload",
    [
      ...YAML,
      [THEIRS + keys(12_000), "limit of 100 unknown keys"],
      [`phases: { name: a, consume: [${"x,".repeat(24_000)}] }`, "the limit is 1000 items"],
    ],
  ],
  ["harness/devices/load-profile.js", "loadProfile", YAML.slice(0, 2)],
  ["harness/experiments/cluster/scenario.js", "loadScenario", YAML.slice(0, 2)],
  ["harness/experiments/compare/baseline-file.js", "readBaseline", YAML.slice(0, 2)],
  [
    "harness/experiments/history/history-file.js",
    "readHistory",
    [
      ["[".repeat(1e7), "not a loglab history"],
      ['{"format":"loglab-history"'.repeat(400_000), "10,000 unreadable lines"],
    ],
  ],
  [
    "results/run-folder.js",
    "loadRun",
    [
      ["[".repeat(1e7), "is not a run"],
      [`{"trials":${"[".repeat(1e7)}`, "nested deeper than 100 levels"],
      [`{"trials":[${"{},".repeat(300_000)}{}]}`, "is damaged at"],
    ],
  ],
];

const SCRIPT = `
  for (const [module, name, path] of JSON.parse(process.argv[1])) {
    const read = (await import(module))[name];
    try {
      read(path);
      console.log("accepted");
    } catch (error) {
      console.log(JSON.stringify(error.message));
    }
  }`;

test(`every kind of file is refused within a heap of ${HEAP_MIB} MiB`, () => {
  const cases = READERS.flatMap(([module, name, files]) =>
    files.map(([content, cause]) => {
      const folder = scratchFolder();
      const path = join(folder, "run.json");
      writeFileSync(path, content);
      const url = new URL(`../../dist/${module}`, import.meta.url).href;
      return { call: [url, name, name === "loadRun" ? folder : path], cause };
    }),
  );
  const flags = [`--max-old-space-size=${HEAP_MIB}`, "--input-type=module", "-e", SCRIPT];
  const calls = JSON.stringify(cases.map(({ call }) => call));
  const printed = execFileSync(process.execPath, [...flags, calls], { encoding: "utf8" });
  expect(
    printed
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toEqual(cases.map(({ cause }) => expect.stringContaining(cause)));
});
