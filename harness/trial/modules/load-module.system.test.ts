// Each module is loaded by the built code in a supervised process, away from vitest's loader.

import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { runChild } from "../../../dist/harness/trial/supervise.js";
import { folderWith } from "../../../engines/adapters/plug-ins/plugins.fixture.ts";

const BUILT = new URL("../../../dist/harness/trial/", import.meta.url).href;
const PROGRAM = `
  import { EngineError } from "${BUILT}../../engines/errors.js";
  import { loadModule } from "${BUILT}modules/load-module.js";
  import { resolveModule } from "${BUILT}modules/resolve-module.js";
  import { sendToRun } from "${BUILT}supervised.js";
  try {
    const open = await loadModule(resolveModule(process.argv[1], ".").path);
    const engine = await open({ dir: "store" });
    const partition = await engine.partition("events", 0);
    await partition.append([{ timestamp: 1, value: null }]);
    await engine.close();
    sendToRun({ outcome: "end " + partition.endOffset });
  } catch (error) {
    sendToRun({ outcome: (error instanceof EngineError ? "ours" : error.name) + ": " + error.message });
  }`;

/** The first file is the plug-in. */
async function tryPlugIn(files) {
  const cwd = folderWith(files);
  const flags = ["--input-type=module", "--eval", PROGRAM, Object.keys(files)[0]];
  const { outcome, problem } = await runChild(flags, "", { cwd });
  return (outcome ?? problem).replaceAll(cwd, "").trim();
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
)("%s runs outside any project", async ([, files]) => {
  expect(await tryPlugIn(files)).toBe("end 1");
});

test.for([
  ["e.ts", `import { EngineError } from "loglab";`, "export default"],
  ["e.mjs", `import { EngineError } from "loglab";`, "export default"],
  ["e.cjs", "", "module.exports ="],
])("%s gets this loglab's own EngineError", async ([name, imports, exports]) => {
  const found = imports === "" ? `require("loglab").EngineError` : "EngineError";
  const plugIn = `${imports}\n${exports} () => { throw new (${found})("IO", "as asked"); };`;
  expect(await tryPlugIn({ [name]: plugIn })).toBe("ours: as asked");
});

test("TypeScript's imports are not behind a Proxy", async () => {
  const plugIn = `import { types } from "node:util";
    import * as other from "./b.ts";
    if (types.isProxy(other)) throw new Error("a Proxy");\n${ES_MODULE}`;
  expect(await tryPlugIn({ "e.ts": plugIn, "b.ts": "export const b = 1;" })).toBe("end 1");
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
])("%j is refused with its place", async ([files, message]) => {
  const output = await tryPlugIn(files);
  expect(output).toMatch(/^InputError: /);
  expect(output).toMatch(message);
});
