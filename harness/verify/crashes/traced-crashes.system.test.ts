// Power cuts for engines that do their own I/O: each is sound, and then has one sync taken out.

import { execFileSync } from "node:child_process";
import { copyFileSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { buildExample, edited } from "../../../tools/gate/plants.ts";
import { loglab } from "../../cli/cli.fixture.ts";

const BUILDERS = {
  rust: (folder, edits) => buildExample(folder, "log", "rust", edits),
  python(folder, edits) {
    writeFileSync(
      join(folder, "log.py"),
      edited(readFileSync("examples/simple_log.py", "utf8"), edits),
    );
    const python = execFileSync("python3", ["-c", "import sys; print(sys.executable, end='')"]);
    return `exec:${python.toString()} -S log.py`;
  },
  java(folder, edits) {
    const source = readFileSync(new URL("./WholeFileLog.fixture.java", import.meta.url), "utf8");
    writeFileSync(join(folder, "WholeFileLog.java"), edited(source, edits));
    copyFileSync("examples/LogEngine.java", join(folder, "LogEngine.java"));
    execFileSync("javac", ["WholeFileLog.java", "LogEngine.java"], { cwd: folder });
    return "exec:java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC WholeFileLog";
  },
};

function verify(language, edits, words, options) {
  const folder = scratchFolder();
  const engine = BUILDERS[language](folder, edits);
  return loglab(folder, ["verify", "--engine", engine, ...words], options);
}

const cuts = (count) => ["--only", "crashes", "--crash-states", String(count), "--json"];

test.each([
  ["rust", 150],
  ["python", 30],
  ["java", 5],
])("the sound engine in %s passes", async (language, count) => {
  const { code, stdout } = await verify(language, [], cuts(count));
  expect(JSON.parse(stdout).engines).toMatchObject([
    { status: "passed", isDurabilityChecked: true },
  ]);
  expect(code).toBe(0);
});

const FILE = /the file is not synced/;
const DIRECTORY = /its directory is not synced/;
const RENAME = /renamed before its data was synced/;

test.each([
  ["rust", FILE, ["        self.file.sync_data()\n", "        Ok(())\n"]],
  ["rust", DIRECTORY, ["        self.directory.sync_all()\n", "        Ok(())\n"]],
  ["rust", RENAME, ["        self.sync()?;\n        fs::rename(", "        fs::rename("]],
  [
    "python",
    FILE,
    ["            self.sync(self.file)\n            self.mark", "            self.mark"],
  ],
  ["python", DIRECTORY, ["            self.sync(descriptor)\n", ""]],
  ["java", RENAME, ["    force(copy);\n", ""]],
  ["java", DIRECTORY, ["    force(directory);\n", ""]],
])("in %s, the calls show that %s", async (language, remark, edit) => {
  const { code, stdout } = await verify(language, [edit], cuts(600));
  const [failure] = JSON.parse(stdout).engines[0].failures;
  expect(failure.calls.join("\n")).toMatch(remark);
  expect(code).toBe(1);
});

test("without a tracer, it never says a bare passed", async () => {
  const bin = scratchFolder();
  symlinkSync("/bin/false", join(bin, "strace"));
  const words = ["--only", "model,crashes", "--operations", "50", "--crash-states", "5"];
  const { stdout } = await verify("python", [], words, { shellFirst: `PATH='${bin}':$PATH` });
  expect(stdout).toMatch(/passed, but durability is unchecked.*strace cannot\s+trace/s);
});
