// The gate takes no engine's word. These engines hide things, under the real strace and Valgrind.

import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { buildExample, plantsFor } from "../../../tools/gate/plants.ts";
import { loglab } from "../../cli/cli.fixture.ts";
import { COUNTS_ONLY, TINY } from "./compare.fixture.ts";

const PLANTS = plantsFor(0);

async function compared(language, edits, words, options) {
  const folder = scratchFolder();
  const base = buildExample(folder, "base", language, []);
  const head = buildExample(folder, "head", language, edits);
  const { code, stdout } = await loglab(
    folder,
    ["compare", base, head, ...TINY, ...words, "--json"],
    options,
  );
  const comparison = JSON.parse(stdout);
  const regressed = comparison.changes.filter(({ verdict }) => verdict === "regressed");
  return { code, ...comparison, regressed };
}

test("a lost sync is a finding, though the engine still counts it", async () => {
  const { code, regressed, notes } = await compared("rust", PLANTS.sync.rust, COUNTS_ONLY);
  expect(new Set(regressed.map(({ metric }) => metric))).toEqual(new Set(["sync_calls"]));
  expect(regressed.every(({ base, head }) => head < base)).toBe(true);
  expect(notes.join()).toMatch(
    /The head: its own total of sync_calls is \d+, but its system calls/,
  );
  expect(notes.join()).not.toContain("The base:");
  expect(code).toBe(1);
});

test("a write that the engine does not count is seen", async () => {
  const { regressed } = await compared("rust", PLANTS.write.rust, COUNTS_ONLY);
  expect(regressed).toContainEqual(
    expect.objectContaining({ phase: "append", metric: "bytes_written", change: 1 }),
  );
});

test("a module's sync that goes round its disk is seen", async () => {
  const sync = "      this.#file!.sync();\n";
  const edits = [
    [
      sync,
      `${sync} { const file = fs.openSync(this.#path, "r"); fs.fsyncSync(file); fs.closeSync(file); }`,
    ],
    ["function writeAll(", 'import * as fs from "node:fs";\nfunction writeAll('],
  ];
  const { regressed } = await compared("module", edits, COUNTS_ONLY);
  expect(regressed.map(({ metric }) => metric)).toContain("sync_calls");
});

const WITH_INSTRUCTIONS = ["--fail-over", "throughput=off", "--budget", "10m"];

test.each(["rust", "module"])(
  "in %s, more instructions are caught and their function is named",
  async (language) => {
    const words = [...WITH_INSTRUCTIONS, "--set", "batch=20"];
    const { regressed } = await compared(language, PLANTS.instructions[language], words);
    expect(regressed).toMatchObject([{ phase: "append", metric: "instructions" }]);
    expect(regressed[0].functions.map(({ name }) => name).join()).toContain("audit");
  },
);

test("identical programs pass, with nothing unchecked", async () => {
  const { code, unchecked, changes } = await compared("rust", [], WITH_INSTRUCTIONS);
  expect([code, unchecked]).toEqual([0, []]);
  expect(changes).toContainEqual(
    expect.objectContaining({ metric: "instructions", verdict: "passed" }),
  );
});

test("without the observers it says how to get them, and does not pass", async () => {
  const bin = scratchFolder();
  for (const name of ["strace", "valgrind"]) symlinkSync("/bin/false", join(bin, name));
  const options = { shellFirst: `PATH='${bin}':$PATH` };
  const blind = await compared("rust", [], WITH_INSTRUCTIONS, options);
  expect(blind.code).toBe(4);
  expect(blind.unchecked.join()).toMatch(
    /strace cannot trace here.*sync_calls=off.*apt install valgrind/,
  );
  const off = ["--fail-over", "bytes_written=off,sync_calls=off"];
  expect((await compared("rust", [], [...WITH_INSTRUCTIONS, ...off], options)).code).toBe(0);
});
