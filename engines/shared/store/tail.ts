// What recovery does to the tail of an append-only file: it writes again what it adopts, and keeps
// what it cuts. Both copy bytes, in pieces that shrink to fit a nearly full disk.
//
// Adopted bytes are written again because, after a failed sync, the cache shows bytes that the disk
// lacks. But a power cut can leave the durable point too low, so some of them may have been synced,
// and a second cut while they are overwritten could garble them. So each piece is first copied to
// `<file>.<position>.redo`, from which an interrupted rewrite is finished.

import { corrupt, OutOfSpace } from "../../errors.ts";
import { type Folder, TEMPORARY_SUFFIX } from "./folder.ts";
import { copyRange, type StoreFile } from "./store-file.ts";
import type { Store } from "./store.ts";

/** Large enough that a piece's three syncs cost less than its bytes. */
const REWRITE_PIECE_BYTES = 16 * 2 ** 20;
const SMALLEST_PIECE_BYTES = 256 * 1024;

const REDO_NAME = /^(\d{8,20}\.(?:log|data|wal))\.(\d+)\.redo$/;
const COPY_NAME = /^\d{8,20}\.(?:log|data|wal)\.tmp$/;
const CUT_NAME = /^\d{8,20}\.[a-z.]+\.\d+(?:-\d+)?\.cut$/;

export function isRecoveryFile(name: string): boolean {
  return REDO_NAME.test(name) || COPY_NAME.test(name);
}

export function isCutFile(name: string): boolean {
  return CUT_NAME.test(name);
}

/** Clears up after a recovery that was interrupted. The folder's names must be durable. */
export function finishRecovery(folder: Folder): void {
  for (const name of folder.list()) {
    if (COPY_NAME.test(name)) folder.remove(name);
    if (REDO_NAME.test(name)) finishRewrite(folder, name);
  }
}

/** Makes a file's bytes durable from `position` to its end. The folder must be synced afterwards. */
export function rewriteTail(folder: Folder, name: string, position: number, end: number): void {
  for (let start = position, pieceBytes = REWRITE_PIECE_BYTES; start < end; start += pieceBytes) {
    const redoName = `${name}.${start}.redo`;
    pieceBytes = asMuchAsFits(Math.min(pieceBytes, end - start), (length) =>
      copyPiece(folder, name, start, length, redoName),
    );
    finishRewrite(folder, redoName);
  }
}

/** Moves a file's bytes from `position` on into `.cut` files. The folder must be synced afterwards. */
export function keepTail(store: Store, folder: Folder, name: string, position: number): void {
  let pieceBytes = Infinity;
  // From the end, so that each piece gives back the room that the next one needs.
  for (let end = folder.stat(name)!.sizeBytes; end > position; end -= pieceBytes) {
    pieceBytes = asMuchAsFits(Math.min(pieceBytes, end - position), (length) => {
      const cutName = freeCutName(folder, name, end - length);
      copyPiece(folder, name, end - length, length, cutName);
      store.noteKept(folder.pathOf(cutName), length);
    });
    truncateDurably(folder, name, end - pieceBytes);
  }
}

/** The same for a whole file, which needs no room. */
export function keepFile(store: Store, folder: Folder, name: string): void {
  const cutName = freeCutName(folder, name, 0);
  folder.rename(name, cutName);
  store.noteKept(folder.pathOf(cutName), folder.stat(cutName)!.sizeBytes);
}

export function truncateDurably(folder: Folder, name: string, sizeBytes: number): void {
  folder.use(name, "write", (file) => {
    file.truncate(sizeBytes);
    file.sync();
  });
}

/**
 * Whether a batch or frame that runs past the end of its file is the front of one write. It is not
 * if its length is damaged, and then the next one follows: `nextMark` gives bytes of that one's header.
 */
export function isTornWrite(
  file: StoreFile,
  position: number,
  headerBytes: number,
  nextMark: (header: Buffer) => Uint8Array,
): boolean {
  const rest = Buffer.allocUnsafe(file.size() - position);
  file.read(rest, 0, rest.length, position);
  return rest.length <= headerBytes || !rest.includes(Buffer.from(nextMark(rest)), headerBytes);
}

export function checkLength(path: string, fileBytes: number, durableBytes: number): void {
  if (fileBytes < durableBytes) {
    throw corrupt(path, fileBytes, `the file ends here, but ${durableBytes} bytes were synced`);
  }
}

/** Gives a range of a file a durable copy, which may take the file's own place. */
export function copyPiece(
  folder: Folder,
  name: string,
  position: number,
  length: number,
  copyName: string,
): void {
  const fill = (copy: StoreFile) =>
    folder.use(name, "read", (source) => copyRange(source, position, length, copy, 0));
  folder.replaceWith(copyName, fill, name + TEMPORARY_SUFFIX);
}

/** Halves a piece until the disk has room for its copy, and returns its length. */
function asMuchAsFits(wantedBytes: number, copy: (length: number) => void): number {
  for (let length = wantedBytes; ; length = Math.ceil(length / 2)) {
    try {
      copy(length);
      return length;
    } catch (error) {
      if (!(error instanceof OutOfSpace) || length <= SMALLEST_PIECE_BYTES) throw error;
    }
  }
}

function finishRewrite(folder: Folder, redoName: string): void {
  const [, name, digits] = REDO_NAME.exec(redoName)!;
  const position = Number(digits);
  folder.use(name!, "write", (target) => {
    checkLength(target.path, target.size(), position);
    folder.use(redoName, "read", (redo) => copyRange(redo, 0, redo.size(), target, position));
    target.sync();
  });
  folder.remove(redoName);
}

function freeCutName(folder: Folder, name: string, position: number): string {
  return folder.freeName((tries) => `${name}.${position}${tries > 1 ? `-${tries}` : ""}.cut`);
}
