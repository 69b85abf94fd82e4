// `loglab.synced` says how far the last sync reached, so that recovery can tell damage from a torn
// write. It is a row of slots, each overwritten in place:
//
//   CRC-32C of the slot's label and numbers (4 bytes) | the numbers (7 bytes each)
//
// A slot is written after the sync that it describes, and is not synced itself. So it is exact after
// a kill. A power cut can leave it older, torn or missing, and then it promises less, but never more.

import { crc32c } from "../records/crc32c.ts";
import { readUint56, UINT56_BYTES, writeUint56 } from "../records/integers.ts";
import type { Folder } from "./folder.ts";
import type { StoreFile } from "./store-file.ts";

export const POINTS_FILE = "loglab.synced";

const CHECKSUM_BYTES = 4;

export class DurablePoints<Field extends string> {
  readonly #folder: Folder;
  readonly #fields: readonly Field[];
  readonly #found: Buffer | null;
  readonly #slot: Buffer;
  #file: StoreFile | null;

  constructor(folder: Folder, fields: readonly Field[]) {
    this.#folder = folder;
    this.#fields = fields;
    this.#found = folder.readAll(POINTS_FILE);
    this.#file = this.#found && folder.file(POINTS_FILE, "write");
    this.#slot = Buffer.alloc(CHECKSUM_BYTES + fields.length * UINT56_BYTES);
  }

  get exists(): boolean {
    return this.#file !== null;
  }

  /** What the slot held on opening. Null if it was never written, or is torn. */
  read(slotNumber: number, label: string): Record<Field, number> | null {
    const { length } = this.#slot;
    const slot = this.#found?.subarray(slotNumber * length, (slotNumber + 1) * length);
    if (slot?.length !== length || slot.readUInt32BE() !== checksumOf(slot, label)) return null;
    const numberAt = (index: number) => readUint56(slot, CHECKSUM_BYTES + index * UINT56_BYTES);
    const entries = this.#fields.map((field, index) => [field, numberAt(index)]);
    return Object.fromEntries(entries) as Record<Field, number>;
  }

  write(slotNumber: number, label: string, point: Record<Field, number>): void {
    const slot = this.#slot;
    for (const [index, field] of this.#fields.entries()) {
      writeUint56(slot, CHECKSUM_BYTES + index * UINT56_BYTES, point[field]);
    }
    slot.writeUInt32BE(checksumOf(slot, label));
    this.#file ??= this.#folder.file(POINTS_FILE, "create");
    this.#file.write(slot, 0, slot.length, slotNumber * slot.length);
  }

  sync(): void {
    this.#file?.sync();
  }

  remove(): void {
    if (this.#file === null) return;
    this.#file.close();
    this.#folder.remove(POINTS_FILE);
    this.#file = null;
  }
}

function checksumOf(slot: Buffer, label: string): number {
  const seed = crc32c(Buffer.from(label), 0, label.length);
  return crc32c(slot, CHECKSUM_BYTES, slot.length, seed);
}
