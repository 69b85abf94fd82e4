import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../tests/scratch.fixture.ts";
import { parseEngineChoices } from "./engine-choice.ts";

test("everything after exec: is the command", () => {
  const command = "exec:python3 log.py --sizes 1,2 --at a:b=c,exec:d";
  expect(parseEngineChoices([`btree,lsm:label=tree,${command}`, command])).toMatchObject([
    { id: "btree" },
    { id: "tree", design: "lsm" },
    { id: command, design: command, options: {} },
    { id: `${command}#2`, design: command },
  ]);
});

test("a command's label and options stand before it", () => {
  expect(parseEngineChoices(["btree:label=b,label=mine:pages=4:exec:./log -v"])).toEqual([
    { id: "b", design: "btree", options: {} },
    { id: "mine", design: "exec:./log -v", options: { pages: 4 } },
  ]);
});

test("a module's options become what they read as", () => {
  const path = join(scratchFolder(), "my: é.mjs");
  writeFileSync(path, "");
  const settings = "size=4KiB:count=10k:share=0.5:fast=true:mode=lazy:cacheBytes=1MiB";
  expect(parseEngineChoices([`${path}:${settings}:label=mine`])).toEqual([
    {
      id: "mine",
      design: path,
      options: {
        size: 4096,
        count: 1e4,
        share: 0.5,
        fast: true,
        mode: "lazy",
        cacheBytes: 2 ** 20,
      },
    },
  ]);
});

test.each([
  ["exec: ", /give a command/],
  ["./absent.ts", /absent\.ts/],
  ["rocksbd", /no engine "rocksbd".*rocksdb/],
  ["lmdb:pageBytes=1", /lmdb has no option "pageBytes"/],
  ["dir=elsewhere:exec:./log", /"dir" is set by loglab/],
])("--engine %s is refused", (flag, message) => {
  expect(() => parseEngineChoices([flag])).toThrow(message);
});
