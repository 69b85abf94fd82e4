import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "./tests/scratch.fixture.ts";
import * as loglab from "./index.ts";

/** A project that has the built package installed. */
function projectWith(name, text) {
  const cwd = scratchFolder();
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(resolve("."), join(cwd, "node_modules", "loglab"));
  writeFileSync(join(cwd, name), text);
  return { cwd, encoding: "utf8" };
}

test("the package exports only what it means to keep", () => {
  expect(Object.keys(loglab).sort()).toEqual([
    "EngineError",
    "RecordCursor",
    "RunError",
    "encodeBatch",
    "openEngine",
    "openKafkaPartition",
    "openRun",
    "runClaims",
    "runWorkload",
  ]);
});

test("an unknown engine is refused by name", async () => {
  const opening = loglab.openEngine("heap", { dir: scratchFolder() });
  await expect(opening).rejects.toMatchObject({
    code: "INVALID",
    message: expect.stringMatching(/"heap".*btree/),
  });
});

test("importing the package loads no schema and no chart, until a run is opened", () => {
  const project = projectWith(
    "load.mjs",
    `import { register } from "node:module";
     register("./refuse.mjs", import.meta.url);
     const { openRun } = await import("loglab");
     console.log("imported");
     await openRun(".").catch(({ message }) => console.log(message));`,
  );
  writeFileSync(
    join(project.cwd, "refuse.mjs"),
    `export function resolve(name, context, next) {
       if (/^(zod|vega|yaml|yargs)/.test(name)) throw new Error("wanted " + name);
       return next(name, context);
     }`,
  );
  expect(execFileSync(process.execPath, ["load.mjs"], project)).toBe("imported\nwanted zod\n");
});

test("the types work in a strict project that has no others", () => {
  const project = projectWith(
    "use.mts",
    `import { type Engine, type KafkaPartition, openEngine, openKafkaPartition, type Reading, runWorkload } from "loglab";
     const engine: Engine = await openEngine("lsm", { dir: "data" });
     export const end: string = (await engine.partition("events", 0)).endOffset;
     export const kafka: KafkaPartition = await openKafkaPartition("events-0");
     await (await engine.partition("events", 0)).expire?.({ retentionMs: 1, now: 2 });
     const run = await runWorkload("append", { vary: { batch: [1, 10] }, set: { records: "1k" } });
     export const readings: Reading[] = run.readings;`,
  );
  const flags = ["--noEmit", "--strict", "--module", "nodenext", "use.mts"];
  const check = () => execFileSync(resolve("node_modules/.bin/tsc"), flags, project);
  const onlyThePlantedMistake =
    /^use.mts\(3,\d+\): .*'number' is not assignable to type 'string'.\n$/;
  expect(check).toThrow(
    expect.objectContaining({ stdout: expect.stringMatching(onlyThePlantedMistake) }),
  );
});
