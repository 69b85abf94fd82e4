// Puts the site into its folder, in place of an earlier one and of nothing else.

import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative } from "node:path";
import { InputError } from "../../workloads/input-error.ts";

/** By address within the site. */
export type SiteFiles = Map<string, string | Buffer>;

/** The addresses that the last build wrote, one a line. */
const LISTING = ".loglab-site";

export function checkReplaceable(folder: string): void {
  const entry = lstatSync(folder, { throwIfNoEntry: false });
  if (entry === undefined || (entry.isDirectory() && readdirSync(folder).length === 0)) return;
  if (existsSync(join(folder, LISTING))) return;
  throw new InputError(`${folder} is not a site that loglab built. Move it, and build again.`);
}

/** A file that someone has added, such as a CNAME, stays. */
export function writeSite(folder: string, files: SiteFiles): void {
  const listing = join(folder, LISTING);
  const earlier = new Set(existsSync(listing) ? readFileSync(listing, "utf8").split("\n") : []);
  mkdirSync(folder, { recursive: true });
  for (const entry of readdirSync(folder, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    if (earlier.has(relative(folder, path))) rmSync(path);
  }
  // The listing comes first, so that the next build knows the files of an interrupted one.
  writeFileSync(listing, [...files.keys()].join("\n"));
  for (const [address, content] of files) {
    mkdirSync(dirname(join(folder, address)), { recursive: true });
    writeFileSync(join(folder, address), content);
  }
}
