// A Bloom filter says that a table surely lacks a key, or that it may have it. Each key sets a few
// bits, chosen by its hash. Ten bits a key let about 1 absent key in 120 through.
//
//   bits set by each key (1 byte) | the bits

const MIN_BYTES = 8;

export function buildFilter(hashes: Int32Array, bitsPerKey: number): Uint8Array {
  const filter = new Uint8Array(
    1 + Math.max(MIN_BYTES, Math.ceil((hashes.length * bitsPerKey) / 8)),
  );
  // This many probes leave half of the bits set, which gives the fewest false positives.
  const probes = Math.max(1, Math.round(bitsPerKey * Math.LN2));
  filter[0] = probes;
  const bitCount = 8 * (filter.length - 1);
  for (let index = 0; index < hashes.length; index++) {
    let hash = hashes[index]!;
    const stride = scramble(hash);
    for (let probe = 0; probe < probes; probe++, hash = (hash + stride) | 0) {
      const bit = (hash >>> 1) % bitCount;
      filter[1 + (bit >>> 3)]! |= 1 << (bit & 7);
    }
  }
  return filter;
}

export function filterAdmits(filter: Uint8Array, keyHash: number): boolean {
  const bitCount = 8 * (filter.length - 1);
  const stride = scramble(keyHash);
  for (let probe = 0, hash = keyHash; probe < filter[0]!; probe++, hash = (hash + stride) | 0) {
    const bit = (hash >>> 1) % bitCount;
    if ((filter[1 + (bit >>> 3)]! & (1 << (bit & 7))) === 0) return false;
  }
  return true;
}

// Filters on disk depend on the two functions below, so they are part of the format.

/** FNV-1a, then scrambled, because a log's keys differ only in their last bits. */
export function hashKey(bytes: Uint8Array, start: number, length: number): number {
  let hash = 0x811c9dc5 | 0;
  for (let at = start; at < start + length; at++) hash = Math.imul(hash ^ bytes[at]!, 0x01000193);
  return scramble(hash);
}

/** MurmurHash3's last step: every bit of the result depends on every bit of the number. */
export function scramble(number: number): number {
  let hash = Math.imul(number ^ (number >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return hash ^ (hash >>> 16);
}
