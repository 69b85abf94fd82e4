// Each module is loaded by the built code in a process of its own, away from vitest's loader.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { folderWith } from "./plugins.fixture.ts";

const BUILT = new URL("../../../dist/harness/trial/plug-ins/module.js", import.meta.url).href;
const PROGRAM = `
  import { loadModule, resolveModule } from ${JSON.stringify(BUILT)};
  try {
    const open = await loadModule(resolveModule(process.argv[1], ".").path);
    const engine = await open({ dir: "store" });
    const partition = await engine.partition("events", 0);
    await partition.append([{ timestamp: 1, value: null }]);
    await engine.close();
    console.log("end", partition.endOffset);
  } catch (error) {
    console.log(error.name + ": " + error.message);
  }`;

/** The first file is the plug-in. */
function tryPlugIn(files) {
  const cwd = folderWith(files);
  const flags = ["--input-type=module", "--eval", PROGRAM, Object.keys(files)[0]];
  return execFileSync(process.execPath, flags, { cwd, encoding: "utf8" })
    .replaceAll(cwd, "")
    .trim();
}

const OPEN = `(options) => openEngine("segmented-log", options)`;
const ES_MODULE = `import { openEngine } from "loglab";\nexport default ${OPEN};`;
const REQUIRE = `const { openEngine } = require("loglab");\n`;

test.for(
  Object.entries({
    "the example": { "e.ts": readFileSync("examples/simple-log.ts", "utf8") },
    "an ES module": { "e.mjs": `export { default } from "./b.mjs";`, "b.mjs": ES_MODULE },
    CommonJS: { "e.cjs": `${REQUIRE}module.exports = ${OPEN};` },
    "compiled CommonJS": {
      "e.js": `${REQUIRE}exports.__esModule = true;\nexports.default = ${OPEN};`,
    },
    "TypeScript with every kind of import": {
      "e.mts": `import assert from "node:assert";
        import open from "./b.js";
        import seven from "./c.cjs";
        import again, { name } from "./d.mjs";
        import data from "./f.json";
        enum Kind { Seven = 7 }
        assert.deepEqual([seven, again, data.seven, await name], [Kind.Seven, 7, 7, "EngineError"]);
        export default open;`,
      "b.ts": `import seven from "./c.cjs";\nif (seven !== 7) throw seven;\n${ES_MODULE}`,
      "c.cjs": "module.exports = 7;",
      "d.mjs": `import { EngineError } from "loglab";
        export { default } from "./c.cjs";
        export const name = new EngineError("IO", "").name;`,
      "f.json": { seven: 7 },
    },
  }),
)("%s runs outside any project", ([, files]) => {
  expect(tryPlugIn(files)).toBe("end 1");
});

test("TypeScript's imports are not behind a Proxy", () => {
  const plugIn = `import { types } from "node:util";
    import * as other from "./b.ts";
    if (types.isProxy(other)) throw new Error("a Proxy");\n${ES_MODULE}`;
  expect(tryPlugIn({ "e.ts": plugIn, "b.ts": "export const b = 1;" })).toBe("end 1");
});

const BAD_SYNTAX = "\n\nconst a = ;\n";

test.for([
  [{ "e.ts": BAD_SYNTAX }, /load \/e\.ts:3: .*Unexpected token/],
  [{ "e.mjs": BAD_SYNTAX }, /load \/e\.mjs:3: SyntaxError/],
  [{ "e.cjs": BAD_SYNTAX }, /load \/e\.cjs:3: SyntaxError/],
  [{ "e.ts": `import "./b.ts";`, "b.ts": BAD_SYNTAX }, /load \/b\.ts:3: /],
  [{ "e.mjs": `import "loglab";\nimport "./b c.mjs";`, "b c.mjs": BAD_SYNTAX }, /\/b c\.mjs:3: /],
  [{ "e.ts": `\nimport "./gone.ts";` }, /load \/e\.ts:2: cannot find "\.\/gone\.ts"/],
  [{ "e.mjs": `\nimport "./gone.js";` }, /load \/e\.mjs:2: cannot find "\/gone\.js"/],
  [{ "e.mjs": `\n\nimport a from "gone/part";` }, /load \/e\.mjs:3: cannot find "gone"/],
  [{ "e.cjs": `\nrequire("gone");` }, /load \/e\.cjs:2: cannot find "gone"/],
  [{ "e.mjs": `\nimport { gone } from "loglab";` }, /load \/e\.mjs:2: SyntaxError.*'gone'/],
  [{ "e.ts": `type A = 1;\n\nthrow new Error("no");` }, /load \/e\.ts:3: no$/],
  [{ "e.mjs": `throw "no";` }, /load \/e\.mjs: it threw no$/],
  [{ "e.ts": "export const open = () => {};" }, /e\.ts has no default export.*only: open\.$/],
  [{ "e.mjs": "export default { a: 1 };" }, /default export is \{ a: 1 \}, and must be a function/],
  [{ "e.ts": "export default class Log {}" }, /default export is \[class Log\]/],
  [{ "e.mjs": "export default async () => ({});" }, /lacks the methods partition, sync, close/],
])("%j is refused with its place", ([files, message]) => {
  const output = tryPlugIn(files);
  expect(output).toMatch(/^InputError: /);
  expect(output).toMatch(message);
});
