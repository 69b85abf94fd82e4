import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith } from "../../../engines/adapters/plug-ins/plugins.fixture.ts";
import { loglab } from "../../cli/cli.fixture.ts";
import { engineSource, git, SIMULATED, SYNCS_ON_CLOSING } from "./compare.fixture.ts";

const SOURCES = {
  good: engineSource(),
  bad: SYNCS_ON_CLOSING,
  meant: SYNCS_ON_CLOSING,
  worse: SYNCS_ON_CLOSING.replace(
    "inner.close(); };",
    `const file = options.disk.open(options.dir + "/note", "create");
     file.write(Buffer.alloc(1e5), 0, 1e5, 0); file.close();
     options.disk.remove(options.dir + "/note"); inner.close(); };`,
  ),
  broken: "not a module",
};

/** A commit for each kind, with the subject "Commit N". */
async function bisected(...kinds) {
  const cwd = folderWith({});
  git(cwd, "init", "--initial-branch=main");
  for (const [at, kind] of kinds.entries()) {
    writeFileSync(join(cwd, "log.mjs"), SOURCES[kind]);
    git(cwd, "add", ".");
    const acceptance = kind === "meant" ? "\n\nLoglab-Accept: sync_calls" : "";
    git(cwd, "commit", "--allow-empty", "-m", `Commit ${at}${acceptance}`);
  }
  const state = () =>
    ["status", "show-ref --head", "worktree list"].map((words) => git(cwd, ...words.split(" ")));
  const before = state();
  const range = `HEAD~${kinds.length - 1}..HEAD`;
  const { code, stdout } = await loglab(cwd, [
    "bisect",
    range,
    "--engine",
    "./log.mjs",
    ...SIMULATED,
    "--json",
  ]);
  expect(state()).toEqual(before);
  return [
    code,
    ...JSON.parse(stdout)
      .commits.map(({ subject }) => subject)
      .sort(),
  ];
}

test("it finds the commit, and leaves the checkout alone", async () => {
  expect(await bisected("good", "good", "bad", "bad", "bad")).toEqual([1, "Commit 2"]);
});

test("it passes over a change that was accepted, for one that was not", async () => {
  expect(await bisected("good", "meant", "worse")).toEqual([1, "Commit 2"]);
});

test("a commit that cannot run leaves several", async () => {
  expect(await bisected("good", "broken", "bad")).toEqual([4, "Commit 1", "Commit 2"]);
});

test("without a regression it blames nothing", async () => {
  expect(await bisected("good", "good", "good")).toEqual([0]);
});
