// Builds what Kafka writes and we do not, by the format's rules, on a disk in memory.

import { gzipSync } from "node:zlib";
import { snappyCompress } from "hysnappy";
import lz4 from "lz4js";
import { seededDisk } from "../../disk/memory-disk.fixture.ts";
import { logWatcher } from "../../inspect/log-steps.ts";
import { crc32c } from "../../shared/records/crc32c.ts";
import { CONTROL, LOG_APPEND_TIME, TRANSACTIONAL } from "../../shared/records/kafka-batch.ts";
import { CODECS } from "../../shared/records/kafka-codecs.ts";
import { segmentFileName } from "../../shared/segments/segment.ts";
import { DIR, overwrite } from "../../shared/segments/test-store.fixture.ts";
import { Folder } from "../../shared/store/folder.ts";
import { PartitionView } from "./partition-view.ts";

export const FOLDER = `${DIR}/events-0`;

/** One frame with one stored block, since no dependency compresses zstd. */
function storedZstd(bytes) {
  const head = Buffer.from("28b52ffd0058000000", "hex");
  head.writeUIntLE((bytes.length << 3) | 1, 6, 3);
  return Buffer.concat([head, bytes]);
}

const COMPRESSORS = {
  none: (bytes) => bytes,
  gzip: gzipSync,
  snappy: snappyCompress,
  lz4: lz4.compress,
  zstd: storedZstd,
};

/** Takes a bigint too. */
function varint(value) {
  const bytes = [];
  let rest = (BigInt(value) << 1n) ^ (BigInt(value) >> 63n);
  for (; rest >= 0x80n; rest >>= 7n) bytes.push(0x80 | Number(rest & 0x7fn));
  return Buffer.from([...bytes, Number(rest)]);
}

export function offsetEntry(relativeOffset, position) {
  const bytes = Buffer.alloc(8);
  bytes.writeInt32BE(relativeOffset, 0);
  bytes.writeInt32BE(position, 4);
  return bytes;
}

export function timeEntry(timestamp, relativeOffset) {
  const bytes = Buffer.alloc(12);
  bytes.writeBigInt64BE(BigInt(timestamp), 0);
  bytes.writeInt32BE(relativeOffset, 8);
  return bytes;
}

export const valueAt = (offset) => `the value at offset ${offset}`;

/** A batch with a record at each of the offsets. The record at offset n is stamped 1000 + n. */
export function batch(offsets, settings = {}) {
  const { base = offsets[0], last = offsets.at(-1), codec = "none", flags = 0 } = settings;
  const { timeOf = (offset) => 1000 + offset, compress = COMPRESSORS[codec] } = settings;
  const highest = offsets.map(timeOf).reduce((most, time) => (time > most ? time : most), -1);
  const { baseTime = timeOf(base), maxTime = highest } = settings;
  const records = offsets.flatMap((offset) => {
    const value = Buffer.from(valueAt(offset));
    const numbers = [0, BigInt(timeOf(offset)) - BigInt(baseTime), offset - base, -1, value.length];
    const body = Buffer.concat([...numbers.map(varint), value, varint(0)]);
    return [varint(body.length), body];
  });
  const bytes = Buffer.concat([Buffer.alloc(61), compress(Buffer.concat(records))]);
  bytes.writeBigInt64BE(BigInt(base), 0);
  bytes.writeInt32BE(bytes.length - 12, 8);
  bytes[16] = 2;
  bytes.writeInt16BE(CODECS.indexOf(codec) | flags, 21);
  bytes.writeInt32BE(last - base, 23);
  bytes.writeBigInt64BE(BigInt(baseTime), 27);
  bytes.writeBigInt64BE(BigInt(maxTime), 35);
  bytes.fill(0xff, 43, 57);
  bytes.writeInt32BE(offsets.length, 57);
  return withMendedChecksums(bytes);
}

/** Makes each batch's checksum right, for as long as the lengths lead from one to the next. */
export function withMendedChecksums(log) {
  for (let at = 0; at + 61 <= log.length; ) {
    const end = at + 12 + log.readUInt32BE(at + 8);
    if (end > log.length || end < at + 61) break;
    log.writeUInt32BE(crc32c(log, at + 21, end), at + 17);
    at = end;
  }
  return log;
}

/** Three segments with every kind of batch, and the offsets of their data records. */
export function variedLog() {
  const files = {
    "0.log": [
      batch([2, 3], { base: 1, last: 4, codec: "gzip" }),
      batch([], { base: 5, last: 6 }),
      batch([8, 9], { codec: "snappy" }),
    ],
    "12.log": [],
    "15.log": [
      batch([15, 16], { codec: "lz4", flags: TRANSACTIONAL }),
      batch([17], { flags: TRANSACTIONAL | CONTROL }),
      batch([18, 19], { codec: "zstd", flags: LOG_APPEND_TIME }),
      batch([30, 31]),
      batch([32], { flags: TRANSACTIONAL | CONTROL }),
    ],
  };
  return { files, offsets: [2, 3, 8, 9, 15, 16, 18, 19, 30, 31] };
}

/** "12.log" stands for the name of 20 digits. */
export function pathOf(name, folder = FOLDER) {
  const [, base, suffix] = /^(\d+)(\..*)/.exec(name) ?? [];
  return `${folder}/${base === undefined ? name : segmentFileName(Number(base), suffix)}`;
}

/** A disk on which a broker has left a partition with these files, each a list of parts. */
export function brokerDisk(files, disk = seededDisk(), folder = FOLDER) {
  if (disk.stat(DIR) === null) disk.makeDirectory(DIR);
  disk.makeDirectory(folder);
  for (const [name, parts] of Object.entries({ "leader-epoch-checkpoint": [], ...files })) {
    overwrite(disk, pathOf(name, folder), Buffer.concat(parts));
  }
  return disk.afterPowerCut("keep-all");
}

export function view(disk, onStep = null) {
  return new PartitionView(FOLDER, disk, onStep && logWatcher(onStep), () => {});
}

export function bytesOf(disk, path) {
  return new Folder(disk, "/").readAll(path);
}

/** Every file below a folder, to tell whether anything has changed. */
export function contentOf(disk, path = DIR) {
  if (disk.stat(path).kind === "file") return bytesOf(disk, path).toString("hex");
  return Object.fromEntries(
    disk.list(path).map((name) => [name, contentOf(disk, `${path}/${name}`)]),
  );
}
