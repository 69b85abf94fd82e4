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
import { NO_HEADERS } from "../../engines/shared/records/row.ts";
import { DEFAULT_READ_BYTES } from "../../engines/shared/store/arguments.ts";
import { Store } from "../../engines/shared/store/store.ts";
import type { StoreFile } from "../../engines/shared/store/store-file.ts";
import type { RecordSource } from "../../workloads/operations/record-source.ts";
import { recordBytes } from "../../workloads/operations/template.ts";
import { Random } from "../../workloads/random.ts";

export interface BaselineContext {
  dir: string;
  disk: Disk;
  onEvent: (event: EngineEvent) => void;
  /** For the null engine, which answers from the workload itself. */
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

function openRawFile({ disk, dir, onEvent }: BaselineContext): Engine {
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
      partitions.push(new RawPartition(store.folder.file(`${partitions.length}`, "create"), noise));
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
  #sizeBytes = 0;
  #syncedBytes = 0;

  constructor(file: StoreFile, noise: Uint8Array) {
    this.#file = file;
    this.#noise = noise;
  }

  append(records: readonly NewRecord[]): number {
    let bytes = 0;
    for (let index = 0; index < records.length; index++) bytes += recordBytes(records[index]!);
    while (bytes > 0) {
      const length = Math.min(bytes, this.#noise.length);
      this.#file.write(this.#noise, 0, length, this.#sizeBytes);
      this.#sizeBytes += length;
      bytes -= length;
    }
    this.endOffset += records.length;
    return this.endOffset - records.length;
  }

  sync(): void {
    if (this.#syncedBytes < this.#sizeBytes) this.#file.sync();
    this.#syncedBytes = this.#sizeBytes;
  }

  read = onlyAppends;
  offsetForTime = onlyAppends;
  deleteBefore = onlyAppends;
}

function onlyAppends(): never {
  throw new Error("raw-file only appends");
}

function openNull({ source }: BaselineContext): Engine {
  // The harness opens each partition once, in the order of their numbers.
  let count = 0;
  return { partition: () => new NullPartition(source, count++), sync() {}, close() {} };
}

class NullPartition implements Partition {
  startOffset = 0;
  endOffset = 0;
  readonly #source: RecordSource;
  readonly #number: number;

  constructor(source: RecordSource, number: number) {
    this.#source = source;
    this.#number = number;
  }

  append(records: readonly NewRecord[]): number {
    this.endOffset += records.length;
    return this.endOffset - records.length;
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
