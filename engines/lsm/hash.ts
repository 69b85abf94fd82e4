// Filters on disk depend on these functions, so they are part of the format.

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
