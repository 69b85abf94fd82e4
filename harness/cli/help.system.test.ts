import { execFileSync } from "node:child_process";
import { symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../tests/scratch.fixture.ts";
import { loglab, PROGRAM } from "./cli.fixture.ts";

/** Returns the help, from a process that may load nothing but the command line and yargs. */
function lightHelp(cwd, command) {
  writeFileSync(
    join(cwd, "register.mjs"),
    `import { register } from "node:module"; register("./refuse.mjs", import.meta.url);`,
  );
  writeFileSync(
    join(cwd, "refuse.mjs"),
    `export async function resolve(name, context, next) {
       const found = await next(name, context);
       if (/\\/dist\\/(engines|report|results)\\/|node_modules\\/(vega|zod|yaml)/.test(found.url)) throw new Error("wanted " + found.url);
       return found;
     }`,
  );
  const args = ["--import", "./register.mjs", PROGRAM, ...command];
  return execFileSync(process.execPath, args, { cwd, encoding: "utf8", stdio: "pipe" });
}

test("every command's help has examples, and none loads an engine or a chart", () => {
  const cwd = scratchFolder();
  const seen = [];
  const visit = (command) => {
    const help = lightHelp(cwd, [...command, "--help"]);
    // Each command is whole on its line, so that it can be copied.
    expect(help).toMatch(/\nExamples:(\n {2}# .+\n {2}loglab .+)+\n$/);
    expect(help).toMatch(new RegExp(`\\nExamples:\\n.+\\n +${["loglab", ...command].join(" ")}`));
    seen.push(command.join(" "));
    const listed = /\nCommands:\n(.*?)\n\n/s.exec(help)?.[1] ?? "";
    for (const [, name] of listed.matchAll(
      new RegExp(`^  ${["loglab", ...command].join(" ")} (\\w+)`, "gm"),
    ))
      visit([...command, name]);
  };
  visit([]);
  expect(seen).toEqual(
    expect.arrayContaining(["run", "history add", "cluster plan", "completion"]),
  );
  expect(() => lightHelp(cwd, ["list"])).toThrow(/wanted/);
});

test.each([
  ["cl", ["claims", "cluster"]],
  ["run --d", ["--duration", "--device", "--data-dir"]],
  ["run ta", ["tail"]],
  ["run tail --engine lsm,b", ["lsm,btree"]],
  ["sweep append --device sa", ["sata-ssd"]],
  ["claims --quick queue-", ["queue-replay", "queue-cost"]],
  ["cluster p", ["plan"]],
  ["cluster plan --rep", ["--replicas"]],
  ["history ", ["add", "show"]],
  ["report --f", ["--format", "--figure"]],
  ["compare --format j", ["json", "junit"]],
  // Nothing, so that the shell offers files.
  ["report ", []],
  ["run --out t", []],
])("bash completes `loglab %s`", async (typed, expected) => {
  const cwd = scratchFolder();
  symlinkSync(PROGRAM, join(cwd, "loglab"));
  const script = `eval "$(loglab completion)"
    COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
    _loglab_yargs_completions; echo "\${COMPREPLY[@]}"`;
  const PATH = [cwd, dirname(process.execPath), process.env.PATH].join(":");
  const options = { cwd, env: { PATH, SHELL: "/bin/bash" }, encoding: "utf8" };
  const offered = execFileSync(
    "bash",
    ["--norc", "-c", script, "bash", "loglab", ...typed.split(" ")],
    options,
  );
  expect(offered.trim()).toBe(expected.join(" "));
});

test("zsh gets a script of its own", async () => {
  const { stdout } = await loglab(scratchFolder(), ["completion"], {
    shellFirst: "export SHELL=/bin/zsh",
  });
  expect(stdout).toMatch(/^#compdef loglab\n/);
});
