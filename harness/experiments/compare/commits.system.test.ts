import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadRun } from "../../../results/run-folder.ts";
import { loglab } from "../../cli/cli.fixture.ts";
import { folderWith, isRunning } from "../../../engines/adapters/plug-ins/plugins.fixture.ts";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { engineSource, git, regressions, SIMULATED, SYNCS_ON_CLOSING } from "./compare.fixture.ts";

/** Two commits of `sub/source.mjs`, with a change staged and another not. Runs in `sub`. */
function repository(files = {}) {
  const root = folderWith({ "sub/source.mjs": engineSource(), ...files });
  const cwd = join(root, "sub");
  const write = (text) => writeFileSync(join(cwd, "source.mjs"), text);
  git(root, "init", "--initial-branch=main");
  git(root, "add", ".");
  git(root, "commit", "-m", "First");
  git(root, "switch", "-c", "change");
  write(SYNCS_ON_CLOSING);
  git(root, "commit", "-am", "Sync more");
  write("staged");
  git(root, "add", ".");
  write("not staged");

  const temporary = scratchFolder();
  const state = () => ({
    index: readFileSync(join(root, ".git", "index")),
    source: readFileSync(join(cwd, "source.mjs"), "utf8"),
    files: [cwd, temporary].map((folder) => readdirSync(folder)),
    refs: git(root, "show-ref", "--head"),
    trees: git(root, "worktree", "list"),
  });
  // As in a git hook, which names the index.
  const shellFirst = `export TMPDIR='${temporary}' GIT_INDEX_FILE='${root}/.git/index'`;
  const compare = (words, options) =>
    loglab(cwd, ["compare", "--git", ...words, ...SIMULATED], { shellFirst, ...options });
  return { state, before: state(), compare };
}

const BUILT = ["--engine", "./built.mjs", "--build"];

test("two commits are built and compared, and the checkout is left alone", async () => {
  const { state, before, compare } = repository();
  const out = scratchFolder();
  const ended = await compare([
    "main..HEAD",
    ...BUILT,
    "cp -v source.mjs built.mjs",
    "--json",
    "--out",
    out,
  ]);
  expect(loadRun(out)).toMatchObject({
    comparison: JSON.parse(ended.stdout),
    trials: [{ engine: "base" }, { engine: "head" }],
  });
  expect(ended.code).toBe(1);
  expect(regressions(ended)).toEqual([["(whole trial)", "sync_calls", 2]]);
  expect(ended.stdout).toContain("not committed");
  expect(state()).toEqual(before);
});

test("the next comparison removes the trees of one that was killed", async () => {
  const { state, before, compare } = repository();
  await compare(["main..", ...BUILT, "kill -9 $PPID"]);
  expect(state().trees).not.toEqual(before.trees);
  const { stderr } = await compare(["main..", ...BUILT, "exit 9"]);
  expect(stderr).toContain("that a killed run left");
  expect(state()).toEqual(before);
});

test("in loglab's own repository, a built-in engine is that of each commit", async () => {
  const { compare } = repository({
    "package.json": { name: "loglab", type: "module" },
    "dist/index.js": `import open from "../sub/source.mjs";
      export const openEngine = (name, options) => open(options);`,
  });
  const entry = new URL("../../../dist/index.js", import.meta.url).href;
  const build = `sed -i.old 's#"loglab"#"${entry}"#' source.mjs`;
  const ended = await compare(["main...", "--engine", "segmented-log", "--build", build, "--json"]);
  expect(regressions(ended)).toEqual([["(whole trial)", "sync_calls", 2]]);
});

test("a failed build, Ctrl-C and bad input leave nothing behind", async () => {
  const { state, before, compare } = repository();
  expect(await compare(["main..", ...BUILT, "exit 9"])).toMatchObject({
    code: 3,
    stderr: expect.stringMatching(/the build of main \(\w+\) exited with code 9/),
  });
  const stopAt = /pid (\d+)\n/;
  const stopped = await compare(["main..", ...BUILT, "sleep 99 & echo pid $!; wait"], { stopAt });
  expect(stopped.code).toBe(3);
  await expect.poll(() => isRunning(Number(stopAt.exec(stopped.stderr)[1]))).toBe(false);
  for (const [words, message] of [
    [["mian..", "--engine", "./source.mjs"], 'no commit "mian"'],
    [["main..", "--engine", "lsm"], "lsm is part of loglab"],
    [["main..", "--engine", join(process.cwd(), "examples/simple-log.ts")], "the same file"],
  ]) {
    expect(await compare(words)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
  }
  expect(state()).toEqual(before);
});
