// Recovery must write again what it adopts: after a failed sync, the cache shows bytes that the disk
// lacks. But some of those bytes may have been synced, since the durable point lags, and a power cut
// while they are overwritten could garble them. So they are first copied to a file of their own,
// `<data file>.<position>.redo`, from which an interrupted rewrite is finished.

import { corrupt } from "../errors.ts";
import { type Folder, TEMPORARY_SUFFIX } from "../store/folder.ts";
import { copyExtent, type Extent } from "./file-window.ts";

const REDO_NAME = /^(\d{20}\.[a-z]+)\.(\d+)\.redo$/;

/** Makes a file end with `data`, durably from `position` on. The folder must be synced afterwards. */
export function rewriteTail(folder: Folder, name: string, data: Extent, position: number): void {
  if (position === data.sizeBytes) {
    data.file.truncate(position);
    data.file.sync();
    return;
  }
  const copy = folder.file(name + TEMPORARY_SUFFIX, "create");
  copyExtent(data, position, copy, 0);
  copy.sync();
  copy.close();
  data.file.close();
  if (position === 0) {
    folder.rename(name + TEMPORARY_SUFFIX, name);
    return;
  }
  const redoName = `${name}.${position}.redo`;
  folder.rename(name + TEMPORARY_SUFFIX, redoName);
  folder.sync();
  finishRewrite(folder, redoName);
}

export function isRedoFile(name: string): boolean {
  return REDO_NAME.test(name);
}

export function finishRewrite(folder: Folder, redoName: string): void {
  const [, name, digits] = REDO_NAME.exec(redoName)!;
  const position = Number(digits);
  const redo = folder.file(redoName, "read");
  const sizeBytes = redo.size();
  const target = folder.file(name!, "write");
  checkLength(target.path, target.size(), position);
  copyExtent({ file: redo, sizeBytes }, 0, target, position);
  target.truncate(position + sizeBytes);
  target.sync();
  target.close();
  redo.close();
  folder.remove(redoName);
}

export function checkLength(path: string, fileBytes: number, durableBytes: number): void {
  if (fileBytes < durableBytes) {
    throw corrupt(path, fileBytes, `the file ends here, but ${durableBytes} bytes were synced`);
  }
}
