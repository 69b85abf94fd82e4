import { ensureRoom } from "../shared/records/bytes.ts";
import { writeUint32 } from "../shared/records/integers.ts";
import type { StoreFile } from "../shared/store/store-file.ts";
import { BlockEncoder, CHECKSUM_BYTES, MAX_ENTRY_HEADER_BYTES } from "./block.ts";
import { buildIndex, type IndexRow } from "./block-index.ts";
import { buildFilter } from "./bloom-filter.ts";
import type { LsmContext } from "./context.ts";
import { hashKey } from "./hash.ts";
import { type Key, LOWEST_KEY } from "../shared/ordered/keys.ts";
import { DELETED, type Item } from "./source.ts";
import { partChecksum, tableFileName, type TableInfo } from "./table-file.ts";

/** A search steps through its block, so smaller entries count as this much towards filling one. */
const MIN_ENTRY_BYTES = 32;

/** Writes one table from items in key order. table-file.ts has the format. */
export class TableBuilder {
  readonly file: StoreFile;
  readonly #context: LsmContext;
  readonly #number: number;
  readonly #encoder = new BlockEncoder();
  readonly #rows: IndexRow[] = [];
  #buffer: Buffer;
  #bufferedBytes = 0;
  #writtenBytes = 0;
  /** Where in the buffer the unfinished part starts. */
  #partStart = 0;
  #hashes = new Int32Array(256);
  #blockEntries = 0;
  #entryCount = 0;
  #deletedCount = 0;
  #smallest: Key = LOWEST_KEY;

  constructor(context: LsmContext, number: number, buffer: Buffer) {
    this.#context = context;
    this.#number = number;
    this.#buffer = buffer;
    this.file = context.folder.newFile(tableFileName(number));
  }

  get sizeBytes(): number {
    return this.#writtenBytes + this.#bufferedBytes;
  }

  add(item: Item): void {
    if (this.#entryCount === 0) this.#smallest = item.copyKey();
    if (this.#entryCount === this.#hashes.length) this.#growHashes();
    this.#hashes[this.#entryCount++] = hashKey(item.key, item.keyStart, item.keyLength);
    if (item.valueLength === DELETED) this.#deletedCount++;
    this.#reserve(MAX_ENTRY_HEADER_BYTES + item.keyLength + item.valueLength);
    this.#bufferedBytes = this.#encoder.write(item, this.#buffer, this.#bufferedBytes);
    const fillBytes = Math.max(
      this.#bufferedBytes - this.#partStart,
      ++this.#blockEntries * MIN_ENTRY_BYTES,
    );
    if (fillBytes >= this.#context.options.blockBytes) this.#endBlock();
  }

  /** Leaves the file open and unsynced. At least one item was added. */
  finish(): TableInfo {
    if (this.#bufferedBytes > this.#partStart) this.#endBlock();
    const { bloomBitsPerKey } = this.#context.options;
    const hashes = this.#hashes.subarray(0, this.#entryCount);
    const dataBytes = this.sizeBytes;
    const indexBytes = this.#addPart(buildIndex(this.#rows));
    const filterBytes =
      bloomBitsPerKey === 0 ? 0 : this.#addPart(buildFilter(hashes, bloomBitsPerKey));
    this.#writeFinishedParts();
    return {
      number: this.#number,
      dataBytes,
      indexBytes,
      filterBytes,
      entryCount: this.#entryCount,
      deletedCount: this.#deletedCount,
      smallest: this.#smallest,
      largest: this.#rows.at(-1)!.lastKey,
    };
  }

  discard(): void {
    this.file.close();
    this.#context.folder.remove(tableFileName(this.#number));
  }

  #endBlock(): void {
    this.#endPart();
    this.#rows.push({ blockEnd: this.sizeBytes, lastKey: this.#encoder.lastKey() });
    this.#encoder.beginBlock();
    this.#blockEntries = 0;
  }

  /** Returns the part's size in the file. */
  #addPart(bytes: Uint8Array): number {
    this.#reserve(bytes.length);
    this.#buffer.set(bytes, this.#bufferedBytes);
    this.#bufferedBytes += bytes.length;
    this.#endPart();
    return bytes.length + CHECKSUM_BYTES;
  }

  #endPart(): void {
    const place = this.#number + this.#writtenBytes + this.#partStart;
    const checksum = partChecksum(this.#buffer, this.#partStart, this.#bufferedBytes, place);
    writeUint32(this.#buffer, this.#bufferedBytes, checksum);
    this.#bufferedBytes += CHECKSUM_BYTES;
    this.#partStart = this.#bufferedBytes;
  }

  /** Makes room for more of the unfinished part, and for its checksum. */
  #reserve(bytes: number): void {
    if (this.#bufferedBytes + bytes + CHECKSUM_BYTES <= this.#buffer.length) return;
    this.#writeFinishedParts();
    const neededBytes = this.#bufferedBytes + bytes + CHECKSUM_BYTES;
    this.#buffer = ensureRoom(this.#buffer, neededBytes, this.#bufferedBytes);
  }

  #writeFinishedParts(): void {
    this.file.write(this.#buffer, 0, this.#partStart, this.#writtenBytes);
    this.#buffer.copyWithin(0, this.#partStart, this.#bufferedBytes);
    this.#writtenBytes += this.#partStart;
    this.#bufferedBytes -= this.#partStart;
    this.#partStart = 0;
  }

  #growHashes(): void {
    const larger = new Int32Array(2 * this.#hashes.length);
    larger.set(this.#hashes);
    this.#hashes = larger;
  }
}
