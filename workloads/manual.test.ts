import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { z } from "zod";
import { type Schema, unwrap } from "./format/expand.ts";
import { openMessagingSchema } from "./openmessaging.ts";
import { workloadSchema } from "./format/schema.ts";
import { loadText } from "./load.fixture.ts";
import { loadWorkload } from "./load.ts";
import { listPresets } from "./presets.ts";

const manual = readFileSync(new URL("../docs/reference/workloads.md", import.meta.url), "utf8");
const matches = (pattern: RegExp) => [...manual.matchAll(pattern)].map((match) => match[1] ?? "");

function allKeys(wrapped: Schema): string[] {
  const schema = unwrap(wrapped);
  if (schema instanceof z.ZodArray) return allKeys(schema.element);
  if (!(schema instanceof z.ZodObject)) return [];
  return Object.entries<Schema>(schema.shape).flatMap(([key, child]) => [key, ...allKeys(child)]);
}

test("every example file loads without a warning", () => {
  const examples = matches(/```yaml\n(.*?)```/gs);
  expect(examples.length).toBeGreaterThan(0);
  for (const example of examples) expect(loadText(example).warnings).toEqual([]);
});

test("every example of --set loads without a warning", () => {
  const commands = matches(/^loglab run (.*--set.*)$/gm);
  expect(commands.length).toBeGreaterThan(0);
  for (const command of commands) {
    const [preset = "", ...set] = command.replace(/\s+#.*| --engine \S+/g, "").split(" --set ");
    expect(loadWorkload(preset, { set }).warnings).toEqual([]);
  }
});

test("every key and preset is in the manual", () => {
  const words = new Set(matches(/`([^`\n]+)`/g).flatMap((code) => code.split(".")));
  const names = listPresets().map(({ name }) => name);
  const all = [...allKeys(workloadSchema), ...allKeys(openMessagingSchema), ...names];
  expect(all.filter((word) => !words.has(word))).toEqual([]);
});
