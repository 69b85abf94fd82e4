import { closeSync, fdatasyncSync, openSync, writeSync } from "node:fs";
import { Random } from "../../../../workloads/random.ts";

export const CHUNK_BYTES = 2 ** 20;
const WEB_ASSEMBLY_PAGE_BYTES = 2 ** 16;

/** Random, since some devices compress or skip zeros. WebAssembly's memory is aligned as direct I/O needs. */
export function randomChunk(seed: number): Uint8Array<ArrayBuffer> {
  const { buffer } = new WebAssembly.Memory({ initial: CHUNK_BYTES / WEB_ASSEMBLY_PAGE_BYTES });
  const chunk = new Uint8Array(buffer);
  new Random(seed).fill(chunk);
  return chunk;
}

/** Every block is written, so that no later write pays for allocating it and no read finds a hole. */
export function writeFilledFile(path: string, sizeBytes: number, chunk: Uint8Array): void {
  const descriptor = openSync(path, "w");
  try {
    for (let done = 0; done < sizeBytes; ) done += writeSync(descriptor, chunk);
    fdatasyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
