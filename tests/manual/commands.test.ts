// What can be said of the manual's commands without running them.

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FULL_SIZE_ONLY, NEVER_RUN } from "./elsewhere.fixture.ts";
import { isMention } from "./examples.fixture.ts";
import {
  commandsIn,
  commandsOf,
  loglabCall,
  PAGES,
  programsOf,
  ROOT,
  readPage,
} from "./pages.fixture.ts";
import { helpExamples, refusalOf } from "./parser.fixture.ts";

const COMMANDS = PAGES.flatMap(commandsOf);

function refusals(commands) {
  return commands.flatMap((command) => {
    const written = loglabCall(command.text)?.words;
    if (written === undefined || (command.isInline && written.length === 0)) return [];
    const words = written.map((word) => word.replace(/[[\]<>]/g, "").replace(/^command$/i, "run"));
    // A mention may stop short of a folder, a flag's value or a subcommand, and "show" can be each.
    const isBeginning = () => isMention(command) && refusalOf([...words, "show"]) === null;
    const refusal = refusalOf(words);
    return refusal === null || isBeginning() ? [] : [`${command.text}: ${refusal}`];
  });
}

test("the parser takes every command and synopsis in the manual, as it is written", () => {
  expect(COMMANDS.length).toBeGreaterThan(100);
  expect(refusals(COMMANDS)).toEqual([]);
});

test.each(helpExamples())("loglab %s --help has examples that the parser takes", (_, lines) => {
  expect(lines).not.toEqual([]);
  expect(refusals(lines.flatMap((line) => commandsIn(line, false)))).toEqual([]);
});

test.each([
  ["loglab rnu", true],
  ["loglab run --engin lsm", true],
  ["loglab report RUN --colour", true],
  ["loglab history add", false],
  ["npx --no -- loglab run append && npx --no -- loglab list all", false],
])("a mistake such as %s is found", (line, isInline) => {
  expect(refusals(commandsIn(line, isInline))).toHaveLength(1);
});

test("every npm script that the manual names exists", () => {
  const { scripts } = JSON.parse(readPage("package.json"));
  const named = COMMANDS.flatMap(({ text }) => /^npm run (\S+)/.exec(text)?.[1] ?? []);
  expect(named.filter((name) => !(name in scripts))).toEqual([]);
});

test("what is left to another test is still in the manual, and that test exists", () => {
  const texts = [...COMMANDS, ...PAGES.flatMap(programsOf)].map(({ text }) => text);
  const isCurrent = ([pattern, file]) =>
    texts.some((text) => pattern.test(text)) && existsSync(join(ROOT, file));
  expect([...NEVER_RUN, ...FULL_SIZE_ONLY].filter((entry) => !isCurrent(entry))).toEqual([]);
});

// The name is not ours on the npm registry, and in CI npx installs what it lacks without asking.
test("no page, example, lesson or message asks a registry for loglab", () => {
  const fetches =
    /\b(npx|bunx|dlx|npm (exec|x|i|install|add))( +(?!--no )-\S*)* +loglab(?![\w-])|npm:loglab/;
  const others = ["examples", "notebooks", "engines", "workloads", "results", "report", "harness"]
    .flatMap((top) => readdirSync(join(ROOT, top), { recursive: true }).map((at) => join(top, at)))
    .filter((path) => /\.(ts|md|ya?ml|py|ipynb)$/.test(path) && !path.endsWith(".test.ts"));
  expect(others).toContain("examples/github-actions.yml");
  expect([...PAGES, ...others].filter((path) => fetches.test(readPage(path)))).toEqual([]);
});
