import { expect, test } from "vitest";
import { BlockMemory, Slot } from "./block-cache.ts";

test("an evicted block's memory is used again at once", () => {
  const memory = new BlockMemory(8192);
  const slot = memory.take(4100);
  memory.pin(slot);
  memory.beginRead();
  memory.giveBack(slot);
  expect(memory.take(4120)).toBe(slot);
  expect(memory.heldBytes).toBe(0);
});

test("a block that this read has used waits for the next", () => {
  const memory = new BlockMemory(8192);
  const slot = memory.take(4100);
  memory.pin(slot);
  memory.giveBack(slot);
  expect(memory.take(4100)).not.toBe(slot);
  memory.beginRead();
  expect(memory.take(4100)).toBe(slot);
});

test.for([100, 5000])("a block of %i bytes gets no buffer of 4,096", (length) => {
  const memory = new BlockMemory(8192);
  memory.giveBack(new Slot(new Uint8Array(4096)));
  const { bytes } = memory.take(length);
  expect(bytes.length).toBeGreaterThanOrEqual(length);
  expect(bytes.length).toBeLessThan(length + 64);
});

test("no more than the limit waits", () => {
  const memory = new BlockMemory(8192);
  for (let count = 0; count < 5; count++) memory.giveBack(new Slot(new Uint8Array(4096)));
  expect(memory.heldBytes).toBe(8192);
});
