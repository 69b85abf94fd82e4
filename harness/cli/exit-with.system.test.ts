import { execFileSync } from "node:child_process";
import { mkdirSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../tests/scratch.fixture.ts";

// As pnpm and `npm link` install packages. A module that is known under two paths is loaded wrongly.
test("with its output in a pipe, a command still resolves linked folders", () => {
  const folder = realpathSync(scratchFolder());
  mkdirSync(join(folder, "real"));
  symlinkSync("real", join(folder, "link"));
  writeFileSync(join(folder, "real/linked.mjs"), "console.log(import.meta.filename);");
  writeFileSync(
    join(folder, "main.mjs"),
    `import { exitWith } from ${JSON.stringify(resolve("dist/harness/cli/exit-with.js"))};
     await exitWith(async () => void (await import("./link/linked.mjs")));`,
  );
  const printed = execFileSync(process.execPath, ["main.mjs"], { cwd: folder, encoding: "utf8" });
  expect(printed).toBe(`${join(folder, "real/linked.mjs")}\n`);
});
