// The files and directories of a `MemoryDisk`. Each keeps what reads see apart from what is durable,
// so it can say what a power cut would leave of it.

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

  get syncedBytes(): number {
    return this.#durable.size;
  }

  write(source: Uint8Array, position: number): void {
    if (source.length === 0) return;
    this.cached.write(source, position);
    // A copy from Node's pool of small buffers is several times quicker than memory of its own.
    this.#unsynced.push({ position, bytes: Buffer.from(source), sizeAfter: this.cached.size });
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

  afterPowerCut(outcome: Exclude<CutOutcome, "mixture"> | Chance): MemoryFile {
    if (this.#unsynced.length === 0) return new MemoryFile(this.#durable.copy());
    const left = this.#durable.copy();
    if (outcome === "keep-all") applyChanges(this.#unsynced, left);
    else if (outcome instanceof Chance) this.#applySome(left, outcome);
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

/** What becomes of everything that is not synced when the power goes. `keep-names` loses all data. */
export type CutOutcome = "lose-all" | "keep-all" | "keep-names" | "mixture";

export type MemoryNode = MemoryFile | MemoryDirectory;

/** A creation has no `from`, a removal no `to`, and a rename both. */
interface NameChange {
  node: MemoryNode;
  from: string | null;
  to: string | null;
}

/** One directory of a `MemoryDisk`: the names now, the durable names, and the changes between. */
export class MemoryDirectory {
  readonly entries = new Map<string, MemoryNode>();
  readonly #durable = new Map<string, MemoryNode>();
  #unsynced: NameChange[] = [];

  change(change: NameChange): void {
    applyChange(change, this.entries);
    this.#unsynced.push(change);
  }

  sync(): void {
    for (const change of this.#unsynced) applyChange(change, this.#durable);
    this.#unsynced = [];
  }

  copy(): MemoryDirectory {
    // A file may stand under one name now and under another on the platter.
    const copies = new Map<MemoryNode, MemoryNode>();
    const copyOf = (node: MemoryNode): MemoryNode => {
      if (!copies.has(node)) copies.set(node, node.copy());
      return copies.get(node)!;
    };
    const copy = new MemoryDirectory();
    for (const [name, node] of this.#durable) copy.#durable.set(name, copyOf(node));
    for (const [name, node] of this.entries) copy.entries.set(name, copyOf(node));
    copy.#unsynced = this.#unsynced.map((change) => ({ ...change, node: copyOf(change.node) }));
    return copy;
  }

  afterPowerCut(outcome: CutOutcome, random: () => number): MemoryDirectory {
    const names = new Map(outcome.startsWith("keep") ? this.entries : this.#durable);
    if (outcome === "mixture") {
      const chance = new Chance(random);
      // Undoing one change alone is the surest way to break an order that was never enforced.
      const onlyLost = chance.below(2) === 0 ? chance.below(this.#unsynced.length) : null;
      for (const [index, change] of this.#unsynced.entries()) {
        if (onlyLost === null ? chance.survives() : index !== onlyLost) applyChange(change, names);
      }
    }
    const left = new MemoryDirectory();
    for (const [name, node] of names) {
      const survivor =
        node instanceof MemoryDirectory
          ? node.afterPowerCut(outcome, random)
          : node.afterPowerCut(outcome === "mixture" ? new Chance(random) : outcome);
      left.entries.set(name, survivor);
      left.#durable.set(name, survivor);
    }
    return left;
  }
}

function applyChange({ node, from, to }: NameChange, names: Map<string, MemoryNode>): void {
  if (from !== null && names.get(from) === node) names.delete(from);
  if (to !== null) names.set(to, node);
}

/** An even toss almost never leaves a long run whole, so some mixtures lose little and some much. */
const SURVIVING_SHARES = [0.2, 0.5, 0.8, 0.95];

/** The seeded choices that decide what one file or directory keeps of its unsynced changes. */
export class Chance {
  readonly #random: () => number;
  readonly #survivingShare: number;

  constructor(random: () => number) {
    this.#random = random;
    this.#survivingShare = SURVIVING_SHARES[this.below(SURVIVING_SHARES.length)]!;
  }

  survives(): boolean {
    return this.#random() < this.#survivingShare;
  }

  below(count: number): number {
    return Math.floor(this.#random() * count);
  }

  garbage(length: number): Uint8Array {
    const bytes = new Uint8Array(length);
    for (let index = 0; index < length; index++) bytes[index] = this.below(256);
    return bytes;
  }
}

const NO_BYTES = new Uint8Array(0);

/** The bytes of a file in memory. Copies share them until one changes, so copying a disk is cheap. */
class FileBytes {
  size = 0;
  /** Zero from `size` on, so that a file grows into zeros. */
  #bytes: Uint8Array = NO_BYTES;
  #isShared = false;

  copy(): FileBytes {
    const copy = new FileBytes();
    copy.size = this.size;
    copy.#bytes = this.#bytes;
    copy.#isShared = true;
    this.#isShared = true;
    return copy;
  }

  /** Valid until the next change, and shorter than asked for at the end of the file. */
  view(position: number, length: number): Uint8Array {
    return this.#bytes.subarray(position, Math.min(this.size, position + length));
  }

  write(source: Uint8Array, position: number): void {
    this.resize(Math.max(this.size, position + source.length));
    this.#bytes.set(source, position);
  }

  resize(size: number): void {
    if (this.#isShared || size > this.#bytes.length) {
      const own = new Uint8Array(size > this.size ? Math.max(size, 2 * this.size) : size);
      own.set(this.view(0, size));
      this.#bytes = own;
      this.#isShared = false;
    } else if (size < this.size) {
      this.#bytes.fill(0, size, this.size);
    }
    this.size = size;
  }
}
