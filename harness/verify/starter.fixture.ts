// The starter engine as a student changes it: each step of the assignment is a few edits of its text.

import { readFileSync } from "node:fs";
import { folderWith } from "../../engines/adapters/plug-ins/plugins.fixture.ts";

export const STARTER = readFileSync(new URL("../../examples/starter.ts", import.meta.url), "utf8");

const mark = (step) => new RegExp(`// STEP ${step}:.*`);

export const STEPS = {
  1: [
    ["sync() {},", "sync: () => file.sync(),"],
    ["close: () => file.close(),", "close() { file.sync(); file.close(); },"],
  ],
  2: [
    [/^import /m, 'import { dirname } from "node:path";\nimport '],
    [mark(2), "disk.syncDirectory(dir); disk.syncDirectory(dirname(dir));"],
  ],
  3: [
    [/^import /m, 'import { crc32 } from "node:zlib";\nimport '],
    ["HEAD_BYTES = 4", "HEAD_BYTES = 8"],
    [
      "entry.writeUInt32LE(entry.length, 0);",
      "$& entry.writeUInt32LE(crc32(entry.subarray(HEAD_BYTES)), 4);",
    ],
    [
      mark(3),
      `const rest = stored.subarray(fileBytes);
      if (rest.length < HEAD_BYTES) break;
      const length = rest.readUInt32LE(0);
      if (length <= HEAD_BYTES || length > rest.length) break;
      if (rest.readUInt32LE(4) !== crc32(rest.subarray(HEAD_BYTES, length))) break;`,
    ],
  ],
  4: [[mark(4), "if (fileBytes < stored.length) { file.truncate(fileBytes); file.sync(); }"]],
};

/** A folder outside any project, in which `mine.ts` is the starter after these edits. */
export function folderWithStarter(edits = []) {
  let source = STARTER;
  for (const [before, after] of edits) {
    const edited = source.replace(before, after);
    if (edited === source) throw new Error(`The starter has no ${String(before)}`);
    source = edited;
  }
  return folderWith({ "mine.ts": source });
}
