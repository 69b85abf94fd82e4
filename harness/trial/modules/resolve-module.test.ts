import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith } from "../../../engines/adapters/plug-ins/plugins.fixture.ts";
import { resolveModule } from "./resolve-module.ts";

const MUST_NOT_RUN = "throw new Error('it ran');";
const FILES = {
  "a.ts": MUST_NOT_RUN,
  "a.mts": MUST_NOT_RUN,
  "a b#c.js": MUST_NOT_RUN,
  "a.cjs": MUST_NOT_RUN,
  "a.py": "",
  "plain/index.ts": MUST_NOT_RUN,
  "odd #1/index.mjs": MUST_NOT_RUN,
  "main/package.json": { main: "lib/engine.js" },
  "main/lib/engine.js": MUST_NOT_RUN,
  "exported/package.json": { name: "any", exports: { ".": { import: "./src/engine.ts" } } },
  "exported/src/engine.ts": MUST_NOT_RUN,
  "exported/index.js": MUST_NOT_RUN,
  "unbuilt/package.json": { name: "unbuilt", exports: "./dist/engine.js" },
  "unbuilt/index.js": MUST_NOT_RUN,
  "broken/package.json": "{",
  "empty/notes.txt": "",
  "empty.js": MUST_NOT_RUN,
  "node_modules/@me/log/package.json": {
    name: "@me/log",
    type: "module",
    exports: { ".": { import: "./main.js" }, "./fast": "./fast.mjs" },
  },
  "node_modules/@me/log/main.js": MUST_NOT_RUN,
  "node_modules/@me/log/fast.mjs": MUST_NOT_RUN,
  "node_modules/old/index.js": MUST_NOT_RUN,
};

test.for([
  ["./a.ts", ".", "a.ts", "jiti"],
  ["a.mts", ".", "a.mts", "jiti"],
  ["./a b#c.js", ".", "a b#c.js", "node"],
  ["../a.cjs", "plain", "a.cjs", "node"],
  ["./plain", ".", "plain/index.ts", "jiti"],
  ["plain/", ".", "plain/index.ts", "jiti"],
  [".", "plain", "plain/index.ts", "jiti"],
  ["./odd #1", ".", "odd #1/index.mjs", "node"],
  ["./main", ".", "main/lib/engine.js", "node"],
  ["./exported", ".", "exported/src/engine.ts", "jiti"],
  ["@me/log", "plain", "node_modules/@me/log/main.js", "node"],
  ["@me/log/fast", ".", "node_modules/@me/log/fast.mjs", "node"],
  ["old", ".", "node_modules/old/index.js", "node"],
])("%s from %s is %s", ([specifier, from, file, loader]) => {
  const folder = folderWith(FILES);
  const path = join(folder, file);
  expect(resolveModule(specifier, join(folder, from))).toEqual({ path, loader });
});

test("an absolute path and a link lead to the same file", () => {
  const folder = folderWith(FILES);
  const path = join(folder, "a.ts");
  symlinkSync(path, join(folder, "link.ts"));
  for (const specifier of [path, "link.ts"]) {
    expect(resolveModule(specifier, folder).path).toBe(path);
  }
});

test.for([
  ["./b.ts", /no file or folder \/.*\/b\.ts\.$/],
  ["b.ts", /no file or folder \/.*\/b\.ts, and no package/],
  ["./a.ts/b.ts", /no file or folder/],
  ["./a.py", /a\.py is not a module.*exec:COMMAND/],
  ["./empty", /empty has no package\.json.*index\.ts/],
  ["./unbuilt", /unbuilt\/package\.json.*"exports"/],
  ["./broken", /broken\/package\.json cannot be read/],
  ["@me/log/hidden", /no package that exports "@me\/log\/hidden"/],
  ["fs", /no package that exports "fs"/],
])("%s is refused by name", ([specifier, message]) => {
  expect(() => resolveModule(specifier, folderWith(FILES))).toThrow(
    expect.objectContaining({ name: "InputError", message: expect.stringMatching(message) }),
  );
});
