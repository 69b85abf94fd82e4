import { expect, test } from "vitest";
import { CACHE_BYTES, naiveLabels, resolveOptions } from "./options.ts";

const TABLE = {
  cacheBytes: CACHE_BYTES,
  poolBytes: { kind: "bytes", default: (cache) => cache / 3, minimum: 2000, maximum: 2 ** 24 },
  pageBytes: { kind: "bytes", default: 4096, minimum: 512, maximum: 8192, powerOfTwo: true },
  moves: { kind: "switch", default: true, naiveLabel: "no moves" },
  table: { kind: "choice", choices: ["typed", "map"], naiveLabels: { map: "JS Map" } },
};

const resolve = (given) => resolveOptions("toy", TABLE, given);

test("fills in defaults, and keeps a given false", () => {
  expect(resolve({ moves: false, pageBytes: undefined })).toEqual({
    cacheBytes: 2 ** 25,
    poolBytes: Math.floor(2 ** 25 / 3),
    pageBytes: 4096,
    moves: false,
    table: "typed",
  });
});

test("a default that scales with the cache stays within its own limits", () => {
  const pools = [4096, 30_000, 2 ** 30].map((cacheBytes) => resolve({ cacheBytes }).poolBytes);
  expect(pools).toEqual([2000, 10_000, 2 ** 24]);
});

test.for([
  [{ pagebytes: 512 }, 'toy has no option "pagebytes"; its options are: cacheBytes, poolBytes'],
  [{ constructor: 1 }, 'no option "constructor"'],
  [{ pageBytes: 1000 }, "pageBytes must be a power of two from 512 to 8192 bytes, not 1000"],
  [{ pageBytes: 256 }, "not 256"],
  [{ pageBytes: 16_384 }, "not 16384"],
  [{ poolBytes: 2000.5 }, "poolBytes must be an integer"],
  [{ cacheBytes: "1MiB" }, "not '1MiB'"],
  [{ moves: 0 }, "moves must be true or false, not 0"],
  [{ table: "tree" }, "table must be one of typed, map, not 'tree'"],
])("refuses %j", ([given, message]) => {
  expect(() => resolve(given)).toThrow(
    expect.objectContaining({ code: "INVALID", message: expect.stringContaining(message) }),
  );
});

test("only naive forms get labels", () => {
  expect(naiveLabels(TABLE, resolve({ pageBytes: 512 }))).toEqual([]);
  expect(naiveLabels(TABLE, resolve({ moves: false, table: "map" }))).toEqual([
    "no moves",
    "JS Map",
  ]);
});
