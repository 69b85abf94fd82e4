import { expect, test } from "vitest";
import {
  readUint32,
  readUint56,
  readVarint,
  varintBytes,
  writeUint32,
  writeUint56,
  writeVarint,
} from "./integers.ts";

/** Both sides of every power of two, up to 2^bits - 1. */
function edges(bits) {
  return Array.from({ length: bits }, (_, bit) => [2 ** bit - 1, 2 ** bit])
    .flat()
    .concat(2 ** bits - 1);
}

test.for([
  { bits: 32, width: 4, write: writeUint32, read: readUint32 },
  { bits: 53, width: 7, write: writeUint56, read: readUint56 },
])("$width bytes hold $bits bits, big-endian", ({ bits, width, write, read }) => {
  for (const value of edges(bits)) {
    const bytes = Buffer.alloc(width + 2, 0xaa);
    write(bytes, 1, value);
    expect(bytes.toString("hex")).toBe(`aa${value.toString(16).padStart(2 * width, "0")}aa`);
    expect(read(bytes, 1)).toBe(value);
  }
});

test("a varint takes the bytes that varintBytes says, and reads back", () => {
  for (const value of edges(28)) {
    const bytes = Buffer.alloc(6, 0xff);
    expect(writeVarint(bytes, 1, value)).toBe(1 + varintBytes(value));
    expect(readVarint(bytes, 1)).toBe(value);
  }
});

test("a varint puts its lowest seven bits first", () => {
  const bytes = Buffer.alloc(2);
  writeVarint(bytes, 0, 300);
  expect(bytes.toString("hex")).toBe("ac02");
});

test.each(["ffffffffffff", "81", "", "8100", "80808080"])(
  "the endless, cut or padded varint %j reads as a length that nothing has",
  (hex) => {
    expect(readVarint(Buffer.from(hex, "hex"), 0)).toBe(2 ** 28 - 1);
  },
);
