import { createRequire } from "node:module";
import { hasHardwareCrc, softwareCrc32c } from "../../../../engines/shared/records/crc32c.ts";
import { formatBytes } from "../../../../results/format.ts";
import type { Random } from "../../../../workloads/random.ts";
import { type Benchmark, type Calls, drawInputs, INPUT_COUNT } from "../benchmark.ts";

type Checksum = (bytes: Uint8Array, start: number, end: number) => number;

/** The inputs overlap within this, so that they are in the processor's cache, as bytes just written are. */
const POOL_BYTES = 128 * 1024;
const ROUND_BYTES = 2 ** 20;
const REVERSED_POLYNOMIAL = 0x82f63b78;

export const checksum: Benchmark = {
  name: "checksum",
  description: "CRC-32C of random bytes. The engines choose between these two by size.",
  summary: [
    "javascript: table lookups, eight bytes a turn",
    "native: a view of the bytes, handed to @node-rs/crc32",
  ],
  sizeName: "bytes",
  sizes: [16, 64, 256, 4096, 65_536],
  labelOf: formatBytes,
  areRivals: true,
  implementations: [
    {
      id: "javascript",
      design: "javascript",
      prepare: (size, random) => callsOf(softwareCrc32c, size, random),
    },
    {
      id: "native",
      design: "native",
      whyMissing: hasHardwareCrc ? undefined : "the optional package @node-rs/crc32 is missing",
      prepare: (size, random) => callsOf(nativeChecksum(), size, random),
    },
  ],
};

function callsOf(sum: Checksum, size: number, random: Random): Calls {
  const pool = new Uint8Array(POOL_BYTES);
  random.fill(pool);
  const count = Math.min(INPUT_COUNT, Math.ceil(ROUND_BYTES / size));
  const starts = drawInputs(random, POOL_BYTES - size, count);
  return {
    call: (input) => sum(pool, starts[input]!, starts[input]! + size),
    answers: starts.map((start) => bitByBit(pool, start, start + size)),
  };
}

/** As `crc32c` calls it. That function itself would turn to JavaScript for the small sizes. */
function nativeChecksum(): Checksum {
  const { crc32c } = createRequire(import.meta.url)("@node-rs/crc32") as {
    crc32c: (bytes: Uint8Array, seed: number) => number;
  };
  return (bytes, start, end) =>
    crc32c(new Uint8Array(bytes.buffer, bytes.byteOffset + start, end - start), 0);
}

/** The definition, which shares no table with what it checks. */
function bitByBit(bytes: Uint8Array, start: number, end: number): number {
  let crc = -1;
  for (let at = start; at < end; at++) {
    crc ^= bytes[at]!;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (REVERSED_POLYNOMIAL & -(crc & 1));
  }
  return ~crc >>> 0;
}
