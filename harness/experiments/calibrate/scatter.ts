import { Random } from "../../../workloads/random.ts";
import { PAGE_BYTES } from "../../devices/profile.ts";

/**
 * The positions of a file's pages, shuffled. The first and every other page are left out, since
 * reading the start of a file or two neighbours would wake read-ahead.
 */
export function scatteredPositions(sizeBytes: number): Float64Array {
  const random = new Random(1);
  const positions = new Float64Array(Math.floor(sizeBytes / PAGE_BYTES / 2) - 1);
  for (let index = 0; index < positions.length; index++) {
    const other = random.below(index + 1);
    positions[index] = positions[other]!;
    positions[other] = 2 * (index + 1) * PAGE_BYTES;
  }
  return positions;
}
