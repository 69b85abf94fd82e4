// What can be done to one file of a store.

import type { MemoryDisk } from "../../../engines/disk/memory-disk.ts";
import type { Random } from "../../../workloads/random.ts";
import type { StoredFile } from "../site.ts";

/** Headers and footers are dense with fields, so each of these bytes at either end gets a flip. */
const EDGE_BYTES = 24;
const BYTES_PER_INNER_FLIP = 32;

export interface Damage {
  path: string;
  label: string;
  isFlip: boolean;
  apply(disk: MemoryDisk): void;
}

export function damagesTo(
  { path, sizeBytes }: StoredFile,
  isRemovable: boolean,
  random: Random,
): Damage[] {
  const damages: Damage[] = [];
  for (let position = 0; position < sizeBytes; position++) {
    const isAtEdge = position < EDGE_BYTES || position >= sizeBytes - EDGE_BYTES;
    if (!isAtEdge && random.below(BYTES_PER_INNER_FLIP) !== 0) continue;
    const bit = random.below(8);
    const label = `has bit ${bit} of byte ${position} flipped`;
    damages.push({ path, label, isFlip: true, apply: (disk) => disk.flipBit(path, position, bit) });
  }
  if (isRemovable) {
    damages.push({ path, label: "is removed", isFlip: false, apply: (disk) => disk.remove(path) });
  }
  if (sizeBytes === 0) return damages;
  const garbage = new Uint8Array(sizeBytes);
  random.fill(garbage);
  damages.push(rewrite("is garbled", path, sizeBytes, garbage));
  for (const keptBytes of [...(isRemovable ? [0] : []), 1 + random.below(sizeBytes - 1)]) {
    damages.push(rewrite(`is cut to ${keptBytes} bytes`, path, keptBytes, new Uint8Array(0)));
  }
  return damages;
}

function rewrite(label: string, path: string, sizeBytes: number, front: Uint8Array): Damage {
  const apply = (disk: MemoryDisk) => {
    const file = disk.open(path, "write");
    file.write(front, 0, front.length, 0);
    file.truncate(sizeBytes);
    file.close();
  };
  return { path, label, isFlip: false, apply };
}
