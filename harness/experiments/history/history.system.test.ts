import { execFile, spawnSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, it } from "vitest";
import { entryAt, entryFor, runAt } from "../../../results/history/history.fixture.ts";
import { lineOf } from "../../../results/history/entry.ts";
import { revisionsOf } from "../../../results/history/revisions.ts";
import { loglab } from "../../cli/cli.fixture.ts";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { addToHistory, showHistory } from "./history.ts";
import { stored } from "./commands.fixture.ts";
import { ancestryOf, describeCommit } from "./git.ts";
import { readHistory } from "./history-file.ts";

const WRITER = new URL("../../../dist/harness/experiments/history/history-file.js", import.meta.url)
  .href;
const MACHINE = new URL("../../../dist/harness/experiments/machine.js", import.meta.url).href;

function repository() {
  const [folder, runs] = [scratchFolder(), scratchFolder()];
  const env = {
    PATH: process.env.PATH,
    GIT_CONFIG_NOSYSTEM: "1",
    // All in one second, as after a rebase.
    GIT_COMMITTER_DATE: "2030-01-01T00:00:00Z",
  };
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  const git = (...args) =>
    spawnSync("git", [...identity, ...args], { cwd: folder, env, encoding: "utf8" });
  const commit = (message) => {
    git("add", ".");
    git("commit", "--allow-empty", "-m", message);
    return git("rev-parse", "HEAD").stdout.trim();
  };
  git("init", "-b", "main");
  const file = join(folder, "my history.jsonl");
  const add = (number) => addToHistory({ run: stored(runs, `${number}`, runAt(number)), file });
  return { folder, runs, file, env, git, commit, add };
}

/** Adds a run on each. Returns the merge's exit code. */
function mergeTwoBranches({ git, commit, add }) {
  git("switch", "-c", "topic");
  add(2);
  commit("topic");
  git("switch", "main");
  add(3);
  commit("main");
  return git("merge", "topic").status;
}

const commitsIn = (file) =>
  readHistory(file)
    .entries.map(({ commit }) => commit.name)
    .sort();

describe("a history in git", () => {
  it.each(["false", "true"])("merges without a conflict, with autocrlf=%s", (autocrlf) => {
    const place = repository();
    place.git("config", "core.autocrlf", autocrlf);
    place.add(1);
    place.commit("base");
    expect(mergeTwoBranches(place)).toBe(0);
    expect(readFileSync(place.file, "utf8").includes("\r\n")).toBe(autocrlf === "true");
    expect([commitsIn(place.file), readHistory(place.file).problems]).toEqual([
      ["c1", "c2", "c3"],
      [],
    ]);
  });

  it("merges when each branch began its own", () => {
    const place = repository();
    place.commit("base");
    expect(mergeTwoBranches(place)).toBe(0);
    expect(commitsIn(place.file)).toEqual(["c2", "c3"]);
  });

  it("leaves a user's attributes alone, and loses nothing to the conflict that follows", async () => {
    const place = repository();
    const attributes = join(place.folder, ".gitattributes");
    writeFileSync(attributes, "*.png binary\n");
    const { notes } = place.add(1);
    place.commit("base");
    expect(notes.at(-1)).toContain('"/my history.jsonl" merge=union');
    expect(mergeTwoBranches(place)).toBe(1);
    const run = stored(place.runs, "4", runAt(4));
    const { stderr } = await loglab(place.folder, ["history", "add", run, "--file", place.file]);
    expect(commitsIn(place.file)).toEqual(["c1", "c2", "c3", "c4"]);
    expect(stderr).toContain("my history.jsonl:2: a merge left a conflict marker");
    expect(readFileSync(attributes, "utf8")).toBe("*.png binary\n");
  });

  it("names the commit of a step, though the runs were made and added backwards", async () => {
    const { folder, runs, commit } = repository();
    const [older, newer] = [commit("older"), commit("newer")];
    const first = stored(runs, "a", { ...runAt(1, { syncs: 11 }), commit: newer });
    const second = stored(runs, "b", { ...runAt(2), commit: null });
    await loglab(folder, ["history", "add", first]);
    await loglab(folder, ["history", "add", second, "--commit", "HEAD~"]);
    const { stdout, stderr, code } = await loglab(folder, ["history", "show", "--json"]);
    expect({ stderr, code }).toEqual({ stderr: "", code: 0 });
    const { changePoints, page } = JSON.parse(stdout);
    expect(changePoints).toMatchObject([
      { firstAfter: { commit: newer }, lastBefore: { commit: older }, direction: "worse" },
    ]);
    expect(readFileSync(page, "utf8")).toContain(`Worse at ${newer.slice(0, 8)}`);
  });

  it("blames a commit of the branch that is checked out or named, though runs of two alternate", async () => {
    const { folder, runs, env, git, commit } = repository();
    const at = (day, message) => {
      env.GIT_COMMITTER_DATE = `2020-01-0${day}T00:00:00Z`;
      return commit(message);
    };
    const base = at(2, "base");
    git("switch", "-c", "topic");
    const topic = at(4, "topic");
    git("switch", "main");
    const [same, slower] = [at(3, "same"), at(1, "slower")];
    // As entries that a shallow clone made, and that name no parents.
    const lines = Object.entries({ [base]: 10, [same]: 10, [topic]: 5, [slower]: 20 }).map(
      ([name, syncs], number) => lineOf(entryFor(runAt(number, { syncs }), { name })),
    );
    const file = join(runs, "history.jsonl");
    writeFileSync(file, lines.join(""));
    const show = (...flags) =>
      loglab(folder, ["history", "show", "--file", file, "--json", ...flags]);
    expect(JSON.parse((await show()).stdout)).toMatchObject({
      changePoints: [{ firstAfter: { commit: slower }, lastBefore: { commit: same } }],
      otherBranches: [{ commit: topic }],
    });
    expect(JSON.parse((await show("--branch", "topic")).stdout).changePoints).toMatchObject([
      { firstAfter: { commit: topic }, lastBefore: { commit: base } },
    ]);
    expect(await show("--branch", "absent")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("--branch absent"),
    });
  });

  it("records a commit's parents in a shallow clone, and does not take its edge for the root", () => {
    const { folder, runs, git, commit } = repository();
    const [older, newer] = [commit("older"), commit("newer")];
    const clone = join(runs, "clone");
    git("clone", "--depth", "1", `file://${folder}`, clone);
    const described = describeCommit("HEAD", [clone]);
    expect(described).toMatchObject({ name: newer, ancestors: null, parents: [older] });
    const entries = [
      entryFor(runAt(1), described),
      entryFor(runAt(2), describeCommit(older, [folder])),
    ];
    const revisions = revisionsOf(entries, ancestryOf(entries, null, [clone]));
    expect(revisions.map(({ commit }) => commit)).toEqual([older, newer]);
  });

  it("does not make the next run dirty with a line that is not committed yet", () => {
    const { folder, commit, add } = repository();
    add(1);
    const hash = commit("base");
    const script = `console.log((await import("${MACHINE}")).currentCommit())`;
    const current = () =>
      spawnSync(process.execPath, ["--input-type=module", "-e", script], {
        cwd: folder,
        encoding: "utf8",
      }).stdout.trim();
    add(2);
    expect(current()).toBe(hash);
    writeFileSync(join(folder, ".gitattributes"), "# edited\n");
    expect(current()).toBe(`${hash}-dirty`);
  });
});

describe("loglab history", () => {
  it("counts a run once, and corrects its commit by appending", async () => {
    const folder = scratchFolder();
    const run = stored(folder, "run", { ...runAt(1), commit: "c1-dirty", status: "interrupted" });
    const file = join(folder, "history.jsonl");
    const log = [];
    for (const flags of [[], [], ["--commit", "c7"], []])
      log.push(
        (await loglab(folder, ["history", "add", run, "--file", file, "--json", ...flags])).stdout,
      );
    expect(log.map((line) => JSON.parse(line))).toMatchObject([
      { outcome: "added", commit: "c1-dirty", runs: 1 },
      { outcome: "present", commit: "c1-dirty", runs: 1 },
      { outcome: "moved", commit: "c7", runs: 1 },
      { outcome: "present", commit: "c7", runs: 1 },
    ]);
    expect(() => addToHistory({ run, file, commit: "nowhere~1" })).toThrow(/no such commit/);
    expect(log[0]).toMatch(/did not finish.*uncommitted changes/s);
    expect(readFileSync(file, "utf8").trim().split("\n")).toHaveLength(2);
  });

  it("replaces only its own page", async () => {
    const folder = scratchFolder();
    const [file, page] = [join(folder, "history.jsonl"), join(folder, "history.html")];
    writeFileSync(file, lineOf(entryAt(1)));
    writeFileSync(page, "mine");
    const flags = { file, words: ["sync"] };
    await expect(showHistory(flags)).rejects.toThrow(/--force/);
    await expect(showHistory({ ...flags, out: file, force: true })).rejects.toThrow(/data itself/);
    await expect(showHistory({ file, words: ["nothing"] })).rejects.toThrow(/No series/);
    rmSync(page);
    await showHistory(flags);
    writeFileSync(file, lineOf(entryAt(2, { syncs: 12 })), { flag: "a" });
    const { stdout } = await loglab(folder, ["history", "show", "sync", "--file", file]);
    expect(stdout).toMatch(/sync_calls +12 +counted +c2/);
    expect(stdout).toMatch(
      /At c2 .* after c1\n +- Worse, \+20%, new: demo \/ btree \/ append \/ sync_calls: 10 to 12/,
    );
  });

  it("loses nothing to two writers at once, while a third is cut off in mid-line", async () => {
    const file = join(scratchFolder(), "history.jsonl");
    const program = `
      import { appendFileSync } from "node:fs";
      import { appendEntry } from ${JSON.stringify(WRITER)};
      const [file, name, line] = process.argv.slice(1);
      for (let number = 0; number < 100; number++) {
        appendEntry(file, { ...JSON.parse(line), id: name + number, shortfalls: ["x".repeat(20000)] });
        appendFileSync(file, line.slice(0, 1 + number * 5));
      }`;
    const write = (name) =>
      promisify(execFile)(process.execPath, [
        "--input-type=module",
        "-e",
        program,
        file,
        name,
        lineOf(entryAt(1)),
      ]);
    await Promise.all([write("a"), write("b")]);
    expect(readHistory(file).entries).toHaveLength(200);
  });

  it("says so when the disk takes only part of an entry, and takes it the next time", async () => {
    const folder = scratchFolder();
    const file = join(folder, "history.jsonl");
    writeFileSync(file, lineOf(entryAt(1)));
    const run = stored(folder, "run", runAt(2));
    const cut = await loglab(folder, ["history", "add", run, "--file", file], {
      shellFirst: "ulimit -f 1",
    });
    expect(cut).toMatchObject({ code: 3, stderr: expect.stringContaining("no room") });
    addToHistory({ run, file });
    expect(commitsIn(file)).toEqual(["c1", "c2"]);
  });
});
