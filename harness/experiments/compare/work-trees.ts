// Two commits, each checked out and built in a temporary folder. The user's own files, index and
// branches are never touched.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { InputError } from "../../../workloads/input-error.ts";
import { killChild } from "../../../engines/adapters/plug-ins/process-tree.ts";
import { endWithUs } from "../../trial/children.ts";
import { withStoresFolder } from "../../trial/stores-folder.ts";

/** A git hook sets these, and they would send a work tree's writes to the user's own index. */
const { GIT_DIR: _dir, GIT_INDEX_FILE: _index, GIT_WORK_TREE: _tree, ...rest } = process.env;
export const ENVIRONMENT = rest;

export interface Revision {
  /** As it was written, with its commit. */
  name: string;
  commit: string;
}

export interface WorkTree extends Revision {
  root: string;
  /** Where the current folder lies within it. */
  cwd: string;
}

/** Its code makes the command print it without a trace, and exit with 3. */
class BuildError extends Error {
  readonly code = "BUILD";
}

export function repositoryRoot(): string {
  return git(["rev-parse", "--show-toplevel"]);
}

export function hasUncommittedChanges(): boolean {
  // Without this flag, `status` would refresh the index.
  return git(["--no-optional-locks", "status", "--porcelain", "--untracked-files=no"]) !== "";
}

/** As in `git diff`: an end that is left out is HEAD, and three dots begin where the two parted. */
export function resolveRange(range: string, place = "--git"): [Revision, Revision] {
  const [, from, dots, to] = /^(.*?)(\.{2,3})(.*)$/s.exec(range) ?? [];
  if (dots === undefined) {
    throw new InputError(`${place} ${range}: name two commits, as in ${place} main..HEAD.`);
  }
  repositoryRoot();
  const [base, head] = [from || "HEAD", to || "HEAD"];
  const headCommit = commitOf(head);
  const baseCommit = dots === ".." ? commitOf(base) : mergeBase(commitOf(base), headCommit);
  const revision = (name: string, commit: string) => ({
    name: commit.startsWith(name) ? commit.slice(0, 7) : `${name} (${commit.slice(0, 7)})`,
    commit,
  });
  return [revision(base, baseCommit), revision(head, headCommit)];
}

/** Those of the commits that the head has and the base has not. */
export function messagesBetween(base: Revision, head: Revision): string {
  return git(["log", "--no-show-signature", "--format=%B", `${base.commit}..${head.commit}`, "--"]);
}

/** Lends the trees. However `use` ends, they are gone on return, and so are a killed comparison's. */
export function withWorkTrees<Result>(
  revisions: readonly Revision[],
  use: (trees: WorkTree[]) => Promise<Result>,
): Promise<Result> {
  const prefix = git(["rev-parse", "--show-prefix"]);
  const earlier = registeredTrees().filter((root) => existsSync(root));
  return withStoresFolder(realpathSync(tmpdir()), async (parent) => {
    // Lending the folder has cleared those that killed commands left, but git still lists them.
    for (const root of earlier.filter((each) => !existsSync(each))) removeTree(root);
    const trees = revisions.map((revision, at) => {
      const root = join(parent, at === 0 ? "base" : "head");
      return { ...revision, root, cwd: join(root, prefix) };
    });
    try {
      for (const { root, cwd, commit } of trees) {
        await checkOut(commit, root);
        mkdirSync(cwd, { recursive: true });
      }
      return await use(trees);
    } finally {
      for (const { root } of trees) removeTree(root);
    }
  });
}

/** Its output goes to standard error. When this returns, nothing that it started is left running. */
export async function build(tree: WorkTree, command: string, signal: AbortSignal): Promise<void> {
  if (signal.aborted) throw new BuildError("interrupted");
  const shell = spawn("/bin/sh", ["-c", command], {
    cwd: tree.cwd,
    env: ENVIRONMENT,
    stdio: ["ignore", 2, 2],
    detached: true,
  });
  endWithUs(shell);
  const kill = () => killChild(shell);
  signal.addEventListener("abort", kill);
  const [code, killedBy] = (await once(shell, "exit")) as [number | null, string | null];
  signal.removeEventListener("abort", kill);
  if (signal.aborted) throw new BuildError(`interrupted while building ${tree.name}`);
  if (code === 0) return;
  const ending = killedBy === null ? `exited with code ${code}` : `was killed by ${killedBy}`;
  throw new BuildError(`the build of ${tree.name} ${ending}`);
}

/** Unlike git's brief answers, this runs the user's filters, which may take any time. */
async function checkOut(commit: string, root: string): Promise<void> {
  const words = ["-c", "core.hooksPath=/dev/null", "worktree", "add", "--detach", root, commit];
  const child = spawn("git", words, { env: ENVIRONMENT, stdio: ["ignore", "ignore", "pipe"] });
  endWithUs(child);
  const [complaint] = await Promise.all([text(child.stderr), once(child, "exit")]);
  if (child.exitCode !== 0) throw new InputError(`--git: ${complaint.trim()}`);
}

function registeredTrees(): string[] {
  return git(["worktree", "list", "--porcelain"]).match(/(?<=^worktree ).+/gm) ?? [];
}

/** By name, since `git worktree prune` would forget the user's own unmounted trees too. */
function removeTree(root: string): void {
  tryGit(["worktree", "remove", "--force", "--force", root]);
}

function commitOf(name: string): string {
  const found = tryGit(["rev-parse", "--verify", "--end-of-options", `${name}^{commit}`]);
  if (found.status === 0 && /^[0-9a-f]+\n$/.test(found.stdout)) return found.stdout.trim();
  throw new InputError(
    `This repository has no commit "${name}". In CI, fetch it first: a shallow checkout has only one.`,
  );
}

function mergeBase(one: string, other: string): string {
  const found = tryGit(["merge-base", one, other]);
  if (found.status === 0) return found.stdout.trim();
  throw new InputError("--git: the commits have no ancestor in common. Is the checkout shallow?");
}

export function git(words: string[]): string {
  const { status, stdout, stderr, error } = tryGit(words);
  if (status === 0) return stdout.replace(/\n$/, "");
  throw new InputError(`--git: ${error ? `git cannot be run (${error.message})` : stderr.trim()}`);
}

function tryGit(words: string[]) {
  return spawnSync("git", words, { env: ENVIRONMENT, encoding: "utf8", maxBuffer: 2 ** 28 });
}
