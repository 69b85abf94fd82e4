// Expands the records of a compressed batch. Libraries decode the blocks, and each is loaded when
// the first batch needs it. The frames around the blocks are walked here, so that a size which a
// frame claims is held against the limit before anything is allocated for it.
//
// A frame's own checksums are passed over, since the batch's CRC-32C covers the same bytes.

import { createRequire } from "node:module";
import { EngineError, messageOf, systemCode } from "../../errors.ts";
import { ensureRoom } from "./bytes.ts";
import { badBatch, type Batch, BATCH_HEADER_BYTES, CODEC_BITS } from "./kafka-batch.ts";

/** By their number in a batch's attributes. */
export const CODECS = ["none", "gzip", "snappy", "lz4", "zstd"] as const;

export const MAX_EXPANDED_BYTES = 64 * 2 ** 20;

const XERIAL_MAGIC = Buffer.from("\x82SNAPPY\0", "latin1");
const XERIAL_HEADER_BYTES = 16;
const LZ4_MAGIC = 0x184d2204;
const LZ4_MIN_COPY_BYTES = 4;
const ZSTD_MAGIC = 0xfd2fb528;
const ZSTD_BLOCK_BYTES = 128 * 1024;
/** LZ4 and zstd both allow frames for readers to skip, with any last four bits. */
const SKIPPABLE_MAGIC = 0x184d2a50;

interface Lz4 {
  decompressBlock(
    from: Uint8Array,
    to: Uint8Array,
    start: number,
    size: number,
    at: number,
  ): number;
}

function lazily<Library>(make: (require: NodeJS.Require) => Library): () => Library {
  let library: Library | undefined;
  return () => {
    try {
      return (library ??= make(createRequire(import.meta.url)));
    } catch (cause) {
      throw new EngineError("IO", `cannot load a codec: ${String(cause)}`, { cause });
    }
  };
}

const zlib = lazily((require) => require("node:zlib") as typeof import("node:zlib"));
const snappy = lazily((require) =>
  (require("hysnappy") as typeof import("hysnappy")).snappyUncompressor(),
);
const lz4 = lazily((require) => require("lz4js") as Lz4);
const zstd = lazily((require) => require("fzstd") as typeof import("fzstd"));

/** The records of a compressed batch. */
export function expandBatch(batch: Batch): Uint8Array {
  const { header, bytes, start, source } = batch;
  const codec = header.attributes & CODEC_BITS;
  const name = CODECS[codec] ?? "compressed";
  let expanded: Uint8Array | null;
  try {
    expanded = expand(codec, bytes.subarray(start + BATCH_HEADER_BYTES, start + header.sizeBytes));
  } catch (error) {
    if (error instanceof EngineError) throw error;
    throw badBatch(batch, `does not expand as ${name}: ${messageOf(error)}`);
  }
  // The walk over the records is fastest if it meets only one kind of array, so no `Buffer`.
  if (expanded !== null)
    return new Uint8Array(expanded.buffer, expanded.byteOffset, expanded.length);
  const place = source === null ? `byte ${start}` : `byte ${source.position} of ${source.path}`;
  throw new EngineError(
    "TOO_LARGE",
    `the ${name} batch at ${place} expands past the limit of ${MAX_EXPANDED_BYTES / 2 ** 20} MiB`,
    source === null ? {} : { file: source.path, position: source.position },
  );
}

/** Null past `MAX_EXPANDED_BYTES`. Bytes that are not the codec's throw any kind of error. */
export function expand(codec: number, compressed: Uint8Array): Uint8Array | null {
  const expandInto = [gunzip, unsnappy, unlz4, unzstd][codec - 1];
  if (expandInto === undefined) throw new Error(`there is no codec ${codec}`);
  const input = new Input(Buffer.from(compressed.buffer, compressed.byteOffset, compressed.length));
  const output = new Output();
  try {
    while (input.leftBytes > 0) expandInto(input, output);
  } catch (error) {
    if (error instanceof PastLimit || systemCode(error) === "ERR_BUFFER_TOO_LARGE") return null;
    throw error;
  }
  return output.parts.length === 1 ? output.parts[0]! : Buffer.concat(output.parts);
}

class PastLimit extends Error {}

class Input {
  readonly bytes: Buffer;
  at = 0;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
  }

  get leftBytes(): number {
    return this.bytes.length - this.at;
  }

  skip(length: number): void {
    if (length > this.leftBytes) throw new Error("the stream ends early");
    this.at += length;
  }

  take(length: number): Buffer {
    this.skip(length);
    return this.bytes.subarray(this.at - length, this.at);
  }

  byte(): number {
    this.skip(1);
    return this.bytes[this.at - 1]!;
  }

  littleEndian(length: number): number {
    return this.take(length).readUIntLE(0, length);
  }

  /** Steps over a frame's magic number, or returns false after a whole skippable frame. */
  entersFrame(magic: number): boolean {
    const found = this.littleEndian(4);
    if (found === magic) return true;
    if (found >>> 4 !== SKIPPABLE_MAGIC >>> 4) throw new Error("no frame starts here");
    this.take(this.littleEndian(4));
    return false;
  }
}

class Output {
  readonly parts: Uint8Array[] = [];
  #sizeBytes = 0;

  checkRoom(bytes: number): void {
    if (this.#sizeBytes + bytes > MAX_EXPANDED_BYTES) throw new PastLimit();
  }

  add(part: Uint8Array): void {
    this.checkRoom(part.length);
    this.#sizeBytes += part.length;
    if (part.length > 0) this.parts.push(part);
  }
}

function gunzip(input: Input, output: Output): void {
  const members = input.take(input.leftBytes);
  output.add(zlib().gunzipSync(members, { maxOutputLength: MAX_EXPANDED_BYTES }));
}

/** Java's producer frames its blocks as the xerial library does; librdkafka sends one bare block. */
function unsnappy(input: Input, output: Output): void {
  const isAtHeader = () => XERIAL_MAGIC.equals(input.bytes.subarray(input.at, input.at + 8));
  if (!isAtHeader()) return unsnappyBlock(input.take(input.leftBytes), output);
  input.take(XERIAL_HEADER_BYTES);
  while (input.leftBytes > 0 && !isAtHeader()) {
    unsnappyBlock(input.take(input.take(4).readUInt32BE()), output);
  }
}

function unsnappyBlock(block: Buffer, output: Output): void {
  // A block opens with its expanded size, seven bits a byte and lowest first.
  let sizeBytes = 0;
  for (let at = 0, byte = 0x80; byte >= 0x80; at++) {
    if (at === 5) throw new Error("a block's size is too long");
    byte = block.readUInt8(at);
    sizeBytes += (byte & 0x7f) * 2 ** (7 * at);
  }
  output.checkRoom(sizeBytes);
  output.add(snappy()(block, sizeBytes));
}

function unlz4(input: Input, output: Output): void {
  if (!input.entersFrame(LZ4_MAGIC)) return;
  const flags = input.littleEndian(1);
  const maxBlockBytes = 2 ** (8 + 2 * ((input.littleEndian(1) >> 4) & 7));
  if (flags >> 6 !== 1 || flags & 0x01) {
    throw new Error("the frame needs a dictionary, or is newer");
  }
  const hasBlockChecksums = flags & 0x10;
  const hasContentSize = flags & 0x08;
  const hasContentChecksum = flags & 0x04;
  input.take((hasContentSize ? 8 : 0) + 1);
  // One buffer for the frame, since a block may copy from those before it.
  let frame: Buffer = Buffer.alloc(0);
  let sizeBytes = 0;
  for (let word = input.littleEndian(4); word !== 0; word = input.littleEndian(4)) {
    const block = input.take(word & 0x7fffffff);
    const isStored = word >>> 31 === 1;
    const blockBytes = isStored ? block.length : measureLz4Block(new Input(block), sizeBytes);
    if (blockBytes > maxBlockBytes) throw new Error("a block is larger than its frame allows");
    output.checkRoom(sizeBytes + blockBytes);
    frame = ensureRoom(frame, sizeBytes + blockBytes, sizeBytes);
    if (isStored) frame.set(block, sizeBytes);
    else lz4().decompressBlock(block, frame, 0, block.length, sizeBytes);
    sizeBytes += blockBytes;
    if (hasBlockChecksums) input.take(4);
  }
  if (hasContentChecksum) input.take(4);
  output.add(frame.subarray(0, sizeBytes));
}

/**
 * What a block expands to. It takes turns between literal bytes and copies of earlier output. The
 * library checks neither, and would make a bad copy out of whatever its buffer held before.
 */
function measureLz4Block(block: Input, earlierBytes: number): number {
  for (let sizeBytes = 0; ; ) {
    const token = block.byte();
    const literalBytes = lz4Length(block, token >> 4);
    block.skip(literalBytes);
    sizeBytes += literalBytes;
    if (block.leftBytes === 0) return sizeBytes;
    const distance = block.byte() | (block.byte() << 8);
    if (distance === 0 || distance > earlierBytes + sizeBytes) {
      throw new Error("a block copies from outside what came before");
    }
    sizeBytes += LZ4_MIN_COPY_BYTES + lz4Length(block, token & 0x0f);
  }
}

/** Four bits of a token. If all are set, bytes are added to them, up to the first below 255. */
function lz4Length(block: Input, bits: number): number {
  let length = bits;
  for (let goesOn = bits === 0x0f; goesOn; ) {
    const byte = block.byte();
    length += byte;
    goesOn = byte === 0xff;
  }
  return length;
}

function unzstd(input: Input, output: Output): void {
  if (!input.entersFrame(ZSTD_MAGIC)) return;
  const flags = input.littleEndian(1);
  const hasWindow = !(flags & 0x20);
  const claimedWindowLog = hasWindow ? 10 + Math.ceil(input.littleEndian(1) / 8) : Infinity;
  const dictionaryId = input.take([0, 1, 2, 4][flags & 3]!);
  if (dictionaryId.some((byte) => byte !== 0)) throw new Error("the frame needs a dictionary");
  const contentSizeBytes = [hasWindow ? 0 : 1, 2, 4, 8][flags >> 6]!;
  input.take(contentSizeBytes);
  const blocksStart = input.at;
  const mostBytes = Math.min(skipZstdBlocks(input), MAX_EXPANDED_BYTES);
  const blocks = input.bytes.subarray(blocksStart, input.at);
  const hasChecksum = flags & 0x04;
  if (hasChecksum) input.take(4);
  // The library allocates the window that a header claims, and moves all of it for each block. So
  // it gets a header of ours, whose window is no larger than the frame can fill.
  const windowLog = Math.max(10, Math.min(claimedWindowLog, Math.ceil(Math.log2(mostBytes))));
  const header = Buffer.from([0, 0, 0, 0, 0, (windowLog - 10) << 3]);
  header.writeUInt32LE(ZSTD_MAGIC);
  const decoder = new (zstd().Decompress)((part) => output.add(part));
  decoder.push(Buffer.concat([header, blocks]), true);
}

/** Returns the most that the blocks can expand to. */
function skipZstdBlocks(input: Input): number {
  let mostBytes = 0;
  for (let isLast = false; !isLast; ) {
    const word = input.littleEndian(3);
    const kind = (["stored", "repeated", "compressed"] as const)[(word >> 1) & 3];
    const sizeBytes = word >> 3;
    if (kind === undefined || sizeBytes > ZSTD_BLOCK_BYTES) throw new Error("no block starts here");
    input.take(kind === "repeated" ? 1 : sizeBytes);
    mostBytes += kind === "compressed" ? ZSTD_BLOCK_BYTES : sizeBytes;
    isLast = (word & 1) === 1;
  }
  return mostBytes;
}
