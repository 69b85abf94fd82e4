// Seeded mutations for the decoders. LOGLAB_SOAK=N multiplies the rounds by N.

import { Random } from "../workloads/random.ts";
import { EngineError } from "./errors.ts";

const SOAK = Number(process.env.LOGLAB_SOAK ?? 1);
const EDGE_BYTES = [0x00, 0x01, 0x7f, 0x80, 0xfe, 0xff];
/** Far above what any sample needs, and far below what a trusted length field would ask for. */
const MOST_NEW_BYTES = 128 * 2 ** 20;

type Mutation = (bytes: Buffer, at: number, random: Random) => Buffer;

const runEnd = (bytes: Buffer, at: number, random: Random) =>
  Math.min(bytes.length, at + 1 + random.below(8));

const IN_PLACE: Mutation[] = [
  (bytes, at, random) => bytes.fill(bytes[at] ^ (1 << random.below(8)), at, at + 1),
  (bytes, at, random) => bytes.fill((bytes[at] + random.below(5) - 2) & 0xff, at, at + 1),
  (bytes, at, random) => bytes.fill(random.below(256), at, at + 1),
  (bytes, at, random) =>
    bytes.fill(EDGE_BYTES[random.below(EDGE_BYTES.length)], at, runEnd(bytes, at, random)),
  (bytes, at, random) => {
    bytes.copy(bytes, random.below(bytes.length), at, runEnd(bytes, at, random));
    return bytes;
  },
];

const RESIZING: Mutation[] = [
  (bytes, at) => bytes.subarray(0, at),
  (bytes, at, random) =>
    Buffer.concat([bytes.subarray(0, at), bytes.subarray(runEnd(bytes, at, random))]),
  (bytes, at, random) =>
    Buffer.concat([bytes.subarray(0, runEnd(bytes, at, random)), bytes.subarray(at)]),
];

/** A copy with one to three changes. A third of them hit the first bytes, where headers are. */
export function mutate(sample: Uint8Array, random: Random, keepsLength = false): Buffer {
  const mutations = keepsLength ? IN_PLACE : [...IN_PLACE, ...IN_PLACE, ...RESIZING];
  let bytes: Buffer = Buffer.from(sample);
  for (let left = 1 + random.below(3); left > 0 && bytes.length > 0; left--) {
    const reach = random.next() < 1 / 3 ? Math.min(64, bytes.length) : bytes.length;
    bytes = mutations[random.below(mutations.length)](bytes, random.below(reach), random);
  }
  return bytes;
}

/**
 * Each round mutates, decodes, and asserts that its result is valid. A typed error is as good; any
 * other error, or a leap in memory, fails with the seed. Returns how many rounds ended each way.
 */
export async function fuzz(rounds: number, round: (random: Random) => unknown) {
  const tally = { valid: 0, refused: 0 };
  for (let seed = 1; seed <= rounds * SOAK; seed++) {
    const before = process.memoryUsage().arrayBuffers;
    try {
      await round(new Random(seed));
      tally.valid++;
    } catch (error) {
      if (!(error instanceof EngineError)) throw new Error(`seed ${seed}`, { cause: error });
      tally.refused++;
    }
    const newBytes = process.memoryUsage().arrayBuffers - before;
    if (newBytes > MOST_NEW_BYTES) throw new Error(`seed ${seed} took ${newBytes} bytes`);
  }
  return tally;
}
