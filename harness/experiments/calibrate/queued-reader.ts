// One of several threads that read a cold file at once, so that the device has a queue.

import { closeSync, openSync, readSync } from "node:fs";
import { parentPort, workerData } from "node:worker_threads";
import { PAGE_BYTES } from "../../devices/profile.ts";

export interface ReaderTask {
  path: string;
  positions: Float64Array;
  /** Two cells: the number of pages taken so far, and 0 to wait, 1 to read or 2 to stop. */
  shared: Int32Array;
}

const { path, positions, shared } = workerData as ReaderTask;
const descriptor = openSync(path, "r");
const buffer = new Uint8Array(PAGE_BYTES);
parentPort!.postMessage("ready");
Atomics.wait(shared, 1, 0);
while (Atomics.load(shared, 1) === 1) {
  const position = positions[Atomics.add(shared, 0, 1)];
  if (position === undefined) break;
  readSync(descriptor, buffer, 0, PAGE_BYTES, position);
}
closeSync(descriptor);
