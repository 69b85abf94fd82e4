// A small file that is read and written whole: the CRC-32C of its content (4 bytes), then the content.

import { corrupt } from "../../errors.ts";
import { crc32c } from "../records/crc32c.ts";
import type { Folder } from "../store/folder.ts";

const CHECKSUM_BYTES = 4;

export function withChecksum(content: Uint8Array): Buffer {
  const bytes = Buffer.alloc(CHECKSUM_BYTES + content.length);
  bytes.writeUInt32BE(crc32c(content, 0, content.length));
  bytes.set(content, CHECKSUM_BYTES);
  return bytes;
}

/** Returns the content. A missing file is `CORRUPT`, like a damaged one. */
export function readChecksummed(folder: Folder, name: string): Buffer {
  const bytes = folder.readAll(name);
  if (bytes === null) throw corrupt(folder.pathOf(name), 0, "the file is missing");
  if (
    bytes.length <= CHECKSUM_BYTES ||
    bytes.readUInt32BE() !== crc32c(bytes, CHECKSUM_BYTES, bytes.length)
  ) {
    throw corrupt(folder.pathOf(name), 0, "the checksum does not match");
  }
  return bytes.subarray(CHECKSUM_BYTES);
}
