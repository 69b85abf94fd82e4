// What a history asks of git. It also works without, from what its entries say.

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Ancestry } from "../../../results/history/revisions.ts";
import type { Commit, Entry } from "../../../results/history/entry.ts";
import { escapeText } from "../../../results/format.ts";
import { InputError } from "../../../workloads/input-error.ts";

const LONGEST_SUBJECT = 100;
const HASH = /^[0-9a-f]{40,}$/;

/** `text` is anything that git takes for a commit, or any other name, with or without `-dirty`. */
export function describeCommit(text: string, folders: readonly string[]): Commit {
  const name = text.replace(/(?<=.)-dirty$/, "");
  const isDirty = name !== text;
  for (const folder of folders) {
    const hash = hashOf(name, folder);
    if (hash === null) continue;
    const seconds = git(folder, "log", "-1", "--no-show-signature", "--format=%ct", hash, "--");
    // A shallow clone, which is CI's usual kind, counts only what it fetched.
    const count = isWhole(folder) ? git(folder, "rev-list", "--count", hash, "--") : null;
    // The object itself names its parents even there.
    const [header = "", message = ""] =
      git(folder, "cat-file", "commit", hash)?.split("\n\n") ?? [];
    return {
      name: hash,
      isDirty,
      committedAt: seconds ? new Date(Number(seconds) * 1000).toISOString() : null,
      ancestors: count ? Number(count) - 1 : null,
      subject: message.split("\n")[0]!.slice(0, LONGEST_SUBJECT),
      parents: header.match(/(?<=^parent )[0-9a-f]+$/gm) ?? [],
    };
  }
  return { name, isDirty, committedAt: null, ancestors: null };
}

/** From the first of `folders` whose repository has a commit of the history. */
export function ancestryOf(
  entries: readonly Entry[],
  branch: string | null,
  folders: readonly string[],
): Ancestry {
  const hashes = [...new Set(entries.flatMap(({ commit }) => commit?.name ?? []))].filter((name) =>
    HASH.test(name),
  );
  const ancestryAt = (tip: string | null, parents = new Map<string, string[]>()): Ancestry => {
    if (branch === null) return { parents, tip, endsAtTip: false };
    // The history may have a commit that the repository lacks.
    const [named, ...others] =
      tip === null ? hashes.filter((hash) => hash.startsWith(branch)) : [tip];
    if (named !== undefined && others.length === 0) return { parents, tip: named, endsAtTip: true };
    throw new InputError(
      escapeText(`--branch ${branch}: this names no one commit of git's or of the history's.`),
    );
  };
  for (const folder of folders) {
    const tip = hashOf(branch ?? "HEAD", folder);
    const input = [...hashes, ...(tip === null ? [] : [tip])].join("\n");
    const listing = run(folder, ["rev-list", "--parents", "--ignore-missing", "--stdin"], input);
    const rows = (listing?.split("\n") ?? []).map((row) => row.split(" "));
    const parents = new Map(rows.map(([hash = "", ...rest]) => [hash, rest]));
    if (!hashes.some((hash) => parents.has(hash))) continue;
    // A shallow clone lists the commits at its edge as if they had no parents.
    if (!isWhole(folder))
      for (const [hash, own] of parents) if (own.length === 0) parents.delete(hash);
    return ancestryAt(tip, parents);
  }
  return ancestryAt(null);
}

/**
 * Two branches that each add a line at the end conflict, unless git is told to keep both. Tells it
 * in a new `.gitattributes`, but leaves one that exists alone. Returns what the user should know.
 */
export function arrangeUnionMerge(path: string): string | null {
  const [folder, name] = [dirname(path), basename(path)];
  const answer = git(folder, "check-attr", "merge", "--", name);
  if (answer === null || !answer.endsWith(": unspecified")) return null;
  const attributes = join(folder, ".gitattributes");
  const pattern = `/${name.replace(/[\\*?[]/g, "\\$&")}`;
  const rule = `${/\s/.test(pattern) ? JSON.stringify(pattern) : pattern} merge=union`;
  try {
    writeFileSync(attributes, `${rule}\n`, { flag: "wx" });
    return `Wrote ${attributes}. Commit it too, so that branches' histories merge.`;
  } catch {
    return `So that branches' histories merge, add this line to ${attributes}: ${rule}`;
  }
}

function hashOf(name: string, folder: string): string | null {
  const hash = git(folder, "rev-parse", "--verify", "--end-of-options", `${name}^{commit}`);
  return hash !== null && HASH.test(hash) ? hash : null;
}

function isWhole(folder: string): boolean {
  return git(folder, "rev-parse", "--is-shallow-repository") === "false";
}

function git(folder: string, ...args: string[]): string | null {
  return run(folder, args, "");
}

function run(cwd: string, args: string[], input: string): string | null {
  try {
    return execFileSync("git", args, {
      cwd,
      input,
      encoding: "utf8",
      stdio: "pipe",
      maxBuffer: Infinity,
    }).trim();
  } catch {
    return null;
  }
}
