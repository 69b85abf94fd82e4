import { readText } from "../disk/memory-disk.fixture.ts";
import { DIR } from "../shared/segments/test-store.fixture.ts";
import { Folder } from "../shared/store/folder.ts";
import { hashInspector } from "../inspect/hash-files.ts";

export const DATA = `${DIR}/events-0/00000000000000000000.data`;
export const TIMES = `${DIR}/events-0/00000000000000000000.times`;
export const SIDE = `${DIR}/events-0/loglab.partition`;

export const readFile = (disk, path) => Buffer.from(readText(disk, path), "latin1");

export function inspectAll(disk, detail = "summary", partition = null) {
  const folder = new Folder(disk, DIR);
  const observations = [...hashInspector.inspect(folder, { detail, partition })];
  folder.closeAll();
  return observations;
}
