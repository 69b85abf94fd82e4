// Two limits to hold the engines against. Neither is a design, and neither can win.

import type {
  Engine,
  EngineEvent,
  NewRecord,
  Partition,
  ReadLimit,
  StoredRecord,
} from "../../engines/contract.ts";
import type { Disk } from "../../engines/disk/disk.ts";
import { readUint32 } from "../../engines/shared/records/integers.ts";
import { RECORD_COUNT_AT, writeInt64 } from "../../engines/shared/records/kafka-batch.ts";
import { NO_HEADERS } from "../../engines/shared/records/row.ts";
import { DEFAULT_READ_BYTES } from "../../engines/shared/store/arguments.ts";
import { Store } from "../../engines/shared/store/store.ts";
import type { StoreFile } from "../../engines/shared/store/store-file.ts";
import type { RecordSource } from "../../workloads/operations/record-source.ts";
import { recordBytes } from "../../workloads/operations/template.ts";
import { Random } from "../../workloads/random.ts";
import { EncodedBatches } from "../load/encoded-batches.ts";

export interface BaselineContext {
  dir: string;
  disk: Disk;
  onEvent: (event: EngineEvent) => void;
  /** Baselines know the workload, so that they need not look into a batch or keep one. */
  source: RecordSource;
}

export interface Baseline {
  name: string;
  summary: string;
  /** Whether it supports anything but appends. */
  canRead: boolean;
  open(context: BaselineContext): Engine;
}

export const BASELINES: readonly Baseline[] = [
  {
    name: "raw-file",
    summary: "Only writes as many bytes as the keys and values have: the limit of the file system",
    canRead: false,
    open: openRawFile,
  },
  {
    name: "null",
    summary: "Stores nothing, and answers from the workload itself: the limit of the harness",
    canRead: true,
    open: openNull,
  },
];

function openRawFile({ disk, dir, onEvent, source }: BaselineContext): Engine {
  const store = new Store(disk, dir, { name: "raw-file", formatVersion: 1 }, onEvent);
  const partitions: RawPartition[] = [];
  // Random, in case the device compresses.
  const noise = new Uint8Array(2 ** 20);
  new Random(1).fill(noise);
  const sync = () => {
    for (const partition of partitions) partition.sync();
  };
  return {
    partition() {
      const number = partitions.length;
      const bytesBetween = (from: number, to: number) => source.bytesBetween(number, from, to);
      partitions.push(
        new RawPartition(store.folder.file(`${number}`, "create"), noise, bytesBetween),
      );
      return partitions.at(-1)!;
    },
    sync,
    close: () => store.close(sync),
  };
}

class RawPartition implements Partition {
  readonly startOffset = 0;
  endOffset = 0;
  readonly #file: StoreFile;
  readonly #noise: Uint8Array;
  readonly #bytesBetween: (from: number, to: number) => number;
  #sizeBytes = 0;
  #syncedBytes = 0;

  constructor(
    file: StoreFile,
    noise: Uint8Array,
    bytesBetween: (from: number, to: number) => number,
  ) {
    this.#bytesBetween = bytesBetween;
    this.#file = file;
    this.#noise = noise;
  }

  append(records: readonly NewRecord[]): number {
    let bytes = 0;
    for (let index = 0; index < records.length; index++) bytes += recordBytes(records[index]!);
    return this.#write(records.length, bytes);
  }

  /** It writes what it would for the same records, without their framing, so the limit is the same. */
  appendEncoded(batch: Uint8Array): number {
    const count = readUint32(batch, RECORD_COUNT_AT);
    return this.#write(count, this.#bytesBetween(this.endOffset, this.endOffset + count));
  }

  #write(count: number, payloadBytes: number): number {
    for (let bytes = payloadBytes; bytes > 0; ) {
      const length = Math.min(bytes, this.#noise.length);
      this.#file.write(this.#noise, 0, length, this.#sizeBytes);
      this.#sizeBytes += length;
      bytes -= length;
    }
    this.endOffset += count;
    return this.endOffset - count;
  }

  sync(): void {
    if (this.#syncedBytes < this.#sizeBytes) this.#file.sync();
    this.#syncedBytes = this.#sizeBytes;
  }

  read = onlyAppends;
  fetch = onlyAppends;
  offsetForTime = onlyAppends;
  deleteBefore = onlyAppends;
}

function onlyAppends(): never {
  throw new Error("raw-file only appends");
}

function openNull({ source }: BaselineContext): Engine {
  // The harness opens each partition once, in the order of their numbers.
  let count = 0;
  const batches = new EncodedBatches(source);
  return { partition: () => new NullPartition(source, batches, count++), sync() {}, close() {} };
}

class NullPartition implements Partition {
  startOffset = 0;
  endOffset = 0;
  readonly #source: RecordSource;
  readonly #batches: EncodedBatches;
  readonly #number: number;
  #largestBatch = 1;

  constructor(source: RecordSource, batches: EncodedBatches, number: number) {
    this.#batches = batches;
    this.#source = source;
    this.#number = number;
  }

  append(records: readonly NewRecord[]): number {
    this.endOffset += records.length;
    return this.endOffset - records.length;
  }

  appendEncoded(batch: Uint8Array): number {
    const count = readUint32(batch, RECORD_COUNT_AT);
    this.#largestBatch = Math.max(this.#largestBatch, count);
    this.endOffset += count;
    return this.endOffset - count;
  }

  /** One batch, as if all had been of one size. The harness is done with it before the next call. */
  fetch(offset: number): Uint8Array {
    const first = offset - (offset % this.#largestBatch);
    const count = Math.min(this.#largestBatch, this.endOffset - first);
    const batch =
      this.#batches.reuse(this.#number, first, count) ??
      this.#batches.encode(this.#number, first, count);
    writeInt64(batch, 0, first);
    return batch;
  }

  read(from: number, limit?: ReadLimit): StoredRecord[] {
    const source = this.#source;
    const end = Math.min(this.endOffset, from + (limit?.maxRecords ?? Infinity));
    const records: StoredRecord[] = [];
    let bytesLeft = limit?.maxBytes ?? DEFAULT_READ_BYTES;
    for (let offset = from; offset < end; offset++) {
      const template = source.templateAt(this.#number, offset);
      bytesLeft -= recordBytes(template);
      if (bytesLeft < 0 && offset > from) break;
      const timestamp = source.clockAt(this.#number, offset) - template.delayMs;
      const { key, value, headers = NO_HEADERS } = template;
      records.push({ offset, timestamp, key, value, headers });
    }
    return records;
  }

  offsetForTime(timestamp: number): number | null {
    return this.#source.offsetForTime(this.#number, timestamp, this.startOffset, this.endOffset);
  }

  deleteBefore(offset: number): void {
    this.startOffset = offset;
  }
}
