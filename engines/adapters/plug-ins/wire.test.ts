import { expect, test } from "vitest";
import { FrameCollector } from "./wire.ts";

const FRAME = Buffer.of(0xfe, 3, 0, 0, 0, 7, 0xfe, 9);

test("a frame may be split at any byte", () => {
  const collector = new FrameCollector();
  for (let cut = 1; cut < FRAME.length; cut++) {
    expect(collector.add(FRAME.subarray(0, cut), 3)).toBeNull();
    expect(collector.add(FRAME.subarray(cut), 3)).toEqual(FRAME);
  }
});

test("text is quoted whether it comes before a frame or after it", () => {
  const line = Buffer.from("\u001b[32mready\u001b[0m\n");
  for (const parts of [
    [line, FRAME],
    [FRAME, line],
  ]) {
    expect(() => new FrameCollector().add(Buffer.concat(parts), 3)).toThrow('printed "ready\\n"');
  }
});

test("a second frame and a length over the limit are refused", () => {
  expect(() => new FrameCollector().add(Buffer.concat([FRAME, FRAME]), 3)).toThrow("fe 03 00");
  expect(() => new FrameCollector().add(FRAME, 2)).toThrow("3 bytes where at most 2");
});
