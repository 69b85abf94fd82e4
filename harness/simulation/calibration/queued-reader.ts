// One of several threads that read a cold file at once, so that the device has a queue.

import { closeSync, openSync, readSync } from "node:fs";
import { parentPort, workerData } from "node:worker_threads";
import { PAGE_BYTES } from "../profile.ts";
import { scatteredPages, scatteredPosition } from "./scatter.ts";

export interface ReaderTask {
  path: string;
  sizeBytes: number;
  /** Two cells: the number of pages taken so far, and 1 while the threads are to read. */
  shared: Int32Array;
}

const { path, sizeBytes, shared } = workerData as ReaderTask;
const descriptor = openSync(path, "r");
const buffer = new Uint8Array(PAGE_BYTES);
parentPort!.postMessage("ready");
Atomics.wait(shared, 1, 0);
while (Atomics.load(shared, 1) === 1 && Atomics.load(shared, 0) < scatteredPages(sizeBytes)) {
  const position = scatteredPosition(Atomics.add(shared, 0, 1), sizeBytes);
  readSync(descriptor, buffer, 0, PAGE_BYTES, position);
}
closeSync(descriptor);
