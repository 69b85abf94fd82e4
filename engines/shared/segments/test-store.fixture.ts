import { expect } from "vitest";
import { CountingDisk } from "../../disk/counting-disk.ts";
import { seededDisk } from "../../disk/memory-disk.fixture.ts";
import { openDefinition } from "../../open-definition.ts";
import type { BaseEngine, BasePartition } from "../store/base-engine.ts";

export const DIR = "/store";

/** An open store with one partition. `cost` gives the disk's counts for one piece of work. */
export function openStore(definition, options = {}, disk = seededDisk()) {
  const counting = new CountingDisk(disk);
  const engine = openDefinition(definition, {
    ...options,
    dir: DIR,
    disk: counting,
  }) as BaseEngine<BasePartition>;
  const partition = engine.partition("events", 0);
  const cost = (work) => {
    const before = { ...counting.counts };
    work();
    const names = Object.keys(before);
    return Object.fromEntries(names.map((name) => [name, counting.counts[name] - before[name]]));
  };
  return { engine, partition, disk, cost, counts: counting.counts };
}

/** Record n has the timestamp n, and a value of 100 bytes that each hold n modulo 256. */
export function fill(partition, batchCount, batchSize = 1) {
  for (let batch = 0; batch < batchCount; batch++) {
    const records = Array.from({ length: batchSize }, (_, index) => {
      const timestamp = partition.endOffset + index;
      return { timestamp, value: new Uint8Array(100).fill(timestamp) };
    });
    partition.append(records);
  }
}

export function overwrite(disk, path, bytes) {
  const file = disk.open(path, "create");
  file.write(bytes, 0, bytes.length, 0);
  file.close();
}

/** For `toThrow`. */
export function withCode(code, message = /./) {
  return expect.objectContaining({ code, message: expect.stringMatching(message) });
}
