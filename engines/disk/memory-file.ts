import type { Chance } from "./chance.ts";
import { FileBytes } from "./file-bytes.ts";

const SECTOR_BYTES = 512;

/** A write, or a truncation if `bytes` is null. */
interface Change {
  position: number;
  bytes: Uint8Array | null;
  sizeAfter: number;
}

/** One file of a `MemoryDisk`: what reads see, what the platter holds, and the changes between. */
export class MemoryFile {
  readonly cached: FileBytes;
  readonly #durable: FileBytes;
  #unsynced: Change[] = [];

  constructor(durable = new FileBytes(), cached = durable.copy()) {
    this.#durable = durable;
    this.cached = cached;
  }

  write(source: Uint8Array, position: number): void {
    if (source.length === 0) return;
    this.cached.write(source, position);
    this.#unsynced.push({ position, bytes: copyOf(source), sizeAfter: this.cached.size });
  }

  truncate(sizeBytes: number): void {
    this.cached.resize(sizeBytes);
    this.#unsynced.push({ position: sizeBytes, bytes: null, sizeAfter: sizeBytes });
  }

  sync(): void {
    applyChanges(this.#unsynced, this.#durable);
    this.#unsynced = [];
  }

  /** Some sectors arrive and all count as clean, so no later sync writes the rest. */
  failSync(chance: Chance): void {
    for (const { position, bytes } of this.#unsynced) {
      if (bytes === null) this.#durable.resize(position);
      else writeTorn(this.#durable, bytes, position, chance);
    }
    // The length is not in a page, so it stays due.
    const size = this.cached.size;
    this.#unsynced = [{ position: size, bytes: null, sizeAfter: size }];
  }

  flipBit(position: number, bit: number): void {
    for (const bytes of [this.cached, this.#durable]) {
      const byte = bytes.view(position, 1)[0];
      if (byte !== undefined) bytes.write(Uint8Array.of(byte ^ (1 << bit)), position);
    }
  }

  copy(): MemoryFile {
    const copy = new MemoryFile(this.#durable.copy(), this.cached.copy());
    copy.#unsynced = this.#unsynced.slice();
    return copy;
  }

  afterPowerCut(outcome: "lose-all" | "keep-all" | Chance): MemoryFile {
    if (this.#unsynced.length === 0) return new MemoryFile(this.#durable.copy());
    const left = this.#durable.copy();
    if (outcome === "keep-all") applyChanges(this.#unsynced, left);
    else if (outcome !== "lose-all") this.#applySome(left, outcome);
    return new MemoryFile(left);
  }

  #applySome(left: FileBytes, chance: Chance): void {
    const size = this.#someLength(chance);
    if (size > left.size && chance.below(4) === 0) {
      left.write(chance.garbage(size - left.size), left.size);
    }
    for (const { position, bytes } of this.#unsynced) {
      if (bytes !== null) writeTorn(left, bytes, position, chance);
      else if (chance.survives()) left.resize(position);
    }
    left.resize(size);
  }

  /** A length that the file has had since its last sync, or one that a write was growing through. */
  #someLength(chance: Chance): number {
    if (chance.survives()) return this.cached.size;
    const index = chance.below(this.#unsynced.length);
    const before = this.#unsynced[index - 1]?.sizeAfter ?? this.#durable.size;
    const growth = this.#unsynced[index]!.sizeAfter - before;
    return growth > 0 && chance.below(2) === 0 ? before + chance.below(growth) : before;
  }
}

/** From Node's pool of small buffers, which is several times quicker than memory of its own. */
function copyOf(source: Uint8Array): Uint8Array {
  return Buffer.from(source);
}

function applyChanges(changes: readonly Change[], target: FileBytes): void {
  for (const { position, bytes } of changes) {
    if (bytes === null) target.resize(position);
    else target.write(bytes, position);
  }
}

/** Each sector's part of a write is kept, lost, cut short or garbled. Other bytes are safe. */
function writeTorn(target: FileBytes, bytes: Uint8Array, position: number, chance: Chance): void {
  for (let done = 0; done < bytes.length; ) {
    const at = position + done;
    const part = bytes.subarray(done, done + SECTOR_BYTES - (at % SECTOR_BYTES));
    done += part.length;
    const fate = chance.survives()
      ? "kept"
      : (["lost", "cut", "garbled"] as const)[chance.below(3)];
    if (fate === "kept") target.write(part, at);
    if (fate === "cut") target.write(part.subarray(0, chance.below(part.length)), at);
    if (fate === "garbled") target.write(chance.garbage(part.length), at);
  }
}
