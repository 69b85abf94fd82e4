import { expect, test } from "vitest";
import { BlockMemory } from "./block-memory.ts";

test("an evicted block's memory is used again, but not during the read that evicted it", () => {
  const memory = new BlockMemory(8192);
  const { buffer } = memory.take(4100);
  memory.giveBack(buffer);
  expect(memory.take(4100).buffer).not.toBe(buffer);
  memory.beginRead();
  expect(memory.take(4120).buffer).toBe(buffer);
  expect(memory.heldBytes).toBe(0);
});

test.for([100, 5000])("a block of %i bytes gets no buffer of 4,096", (length) => {
  const memory = new BlockMemory(8192);
  memory.giveBack(new ArrayBuffer(4096));
  memory.beginRead();
  const bytes = memory.take(length);
  expect(bytes.length).toBeGreaterThanOrEqual(length);
  expect(bytes.length).toBeLessThan(length + 64);
});

test("no more than the limit waits", () => {
  const memory = new BlockMemory(8192);
  for (let count = 0; count < 5; count++) memory.giveBack(new ArrayBuffer(4096));
  expect(memory.heldBytes).toBe(8192);
});
