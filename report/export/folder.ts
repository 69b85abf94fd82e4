// Puts an export into a folder that may hold other people's files. A ledger of checksums there tells
// what loglab wrote and nobody has changed since: only that is ever replaced or removed.

import { createHash } from "node:crypto";
import { lstatSync, mkdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";
import { readStoredText, replaceFile } from "../../results/stored-text.ts";

/** An export that cannot be made as it was asked for. Nothing has been written. */
export class ExportError extends Error {
  override readonly name = "ExportError";
}

const LEDGER = ".loglab-export.json";
const MOST_NAMED_FILES = 5;

const ledgerSchema = z.object({
  formatVersion: z.literal(1),
  source: z.string(),
  checksums: z.record(z.string().regex(/^(figures\/|slides\/)?[a-z0-9][a-z0-9.-]*$/), z.string()),
});
type Ledger = z.infer<typeof ledgerSchema>;

/**
 * `source` is the text of what was exported. Exports of one source add up, format by format, and
 * one of another source takes the place of them all. An earlier file that `isOutdated` goes either way.
 */
export function writeExport(
  folder: string,
  files: readonly { path: string; content: string | Buffer }[],
  source: string,
  isOutdated: (path: string) => boolean = () => false,
): void {
  if (files.length === 0) return;
  const folders = new Set([folder, ...files.map(({ path }) => dirname(join(folder, path)))]);
  for (const path of folders) {
    if (statSync(path, { throwIfNoEntry: false })?.isDirectory() === false)
      throw new ExportError(`${path} is not a folder. Choose another place with --out.`);
  }
  const earlier = readLedger(join(folder, LEDGER));
  const fresh = Object.fromEntries(files.map(({ path, content }) => [path, checksumOf(content)]));
  // A file that is already as it should be may be left from an export that was interrupted.
  const isOurs = (path: string) => {
    const found = checksumAt(join(folder, path));
    return found === null || found === earlier?.checksums[path] || found === fresh[path];
  };
  const foreign = Object.keys(fresh).filter((path) => !isOurs(path));
  if (foreign.length > 0) throw refusal(folder, foreign);

  for (const path of folders) mkdirSync(path, { recursive: true });
  const ledger: Ledger = { formatVersion: 1, source: checksumOf(source), checksums: fresh };
  for (const [path, checksum] of Object.entries(earlier?.checksums ?? {})) {
    if (path in fresh) continue;
    if (earlier?.source === ledger.source && !isOutdated(path)) ledger.checksums[path] = checksum;
    else if (isOurs(path)) rmSync(join(folder, path), { force: true });
  }
  // Half a file would pass for somebody's edit.
  for (const { path, content } of files) replaceFile(join(folder, path), content);
  replaceFile(join(folder, LEDGER), JSON.stringify(ledger));
}

function readLedger(path: string): Ledger | null {
  if (!lstatSync(path, { throwIfNoEntry: false })) return null;
  try {
    return ledgerSchema.parse(JSON.parse(readStoredText(path) ?? ""));
  } catch {
    throw new ExportError(
      `${path} is damaged or from a newer release. Remove it, or choose another folder with --out.`,
    );
  }
}

function refusal(folder: string, paths: string[]): ExportError {
  const named = paths.slice(0, MOST_NAMED_FILES);
  if (paths.length > named.length) named.push(`and ${paths.length - named.length} more`);
  return new ExportError(
    `${folder} holds files that loglab did not write, or that were changed since: ${named.join(", ")}.\n` +
      "Nothing was written. Move them, or choose another folder with --out.",
  );
}

/** Null if nothing is there. A link or a folder matches no checksum. */
function checksumAt(path: string): string | null {
  const entry = lstatSync(path, { throwIfNoEntry: false });
  if (entry === undefined) return null;
  return entry.isFile() ? checksumOf(readFileSync(path)) : "not a file";
}

function checksumOf(content: string | Buffer): string {
  return createHash("sha256").update(content).digest("hex");
}
