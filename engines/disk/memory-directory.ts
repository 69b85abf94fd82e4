import { Chance } from "./chance.ts";
import type { MemoryFile } from "./memory-file.ts";

/** What becomes of everything that is not synced when the power goes. */
export type CutOutcome = "lose-all" | "keep-all" | "mixture";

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
    const names = new Map(outcome === "keep-all" ? this.entries : this.#durable);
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
