import { describe, expect, test } from "vitest";
import { Random } from "../../workloads/random.ts";
import { withCode } from "../shared/segments/test-store.fixture.ts";
import { MAX_BLOCK_ROWS } from "./block.ts";
import { MapTable } from "./offset-table.ts";
import { TypedTable } from "./typed-table.ts";

const STARTS = [0, 2 ** 32 - 300, Number.MAX_SAFE_INTEGER - 2 ** 21];

describe.for([TypedTable, MapTable])("$name", (Table) => {
  test.for(STARTS)(
    "finds each entry by any of its offsets as it grows and shrinks, from %d",
    (start) => {
      const random = new Random(start % 1000);
      const table = new Table();
      let entries = [];
      let [startOffset, endOffset] = [start, start];
      for (let round = 0; round < 30; round++) {
        const maxRows = [1, 1, 5, MAX_BLOCK_ROWS][random.below(4)];
        for (let added = random.below(100); added >= 0; added--) {
          const rowCount = random.below(4) === 0 ? maxRows : 1 + random.below(maxRows);
          entries.push({ firstOffset: endOffset, rowCount, position: added, sizeBytes: round + 1 });
          table.reserve(1);
          table.insert(endOffset, rowCount, added, round + 1);
          endOffset += rowCount;
        }
        const newStart = startOffset + random.below(endOffset - startOffset + 1);
        table.dropBetween(startOffset, newStart);
        startOffset = newStart;
        entries = entries.filter((entry) => entry.firstOffset + entry.rowCount > startOffset);

        expect(table.count).toBe(entries.length);
        expect(table.find(endOffset)).toBeNull();
        for (const entry of entries) {
          for (const step of [0, random.below(entry.rowCount), entry.rowCount - 1]) {
            expect(table.find(entry.firstOffset + step)).toEqual(entry);
          }
        }
      }
    },
  );
});

test("the largest entry is found in at most 13 probes", () => {
  const table = new MapTable();
  table.insert(0, MAX_BLOCK_ROWS, 0, 20);
  const probeCounts = Array.from({ length: MAX_BLOCK_ROWS }, (_, offset) => {
    let count = 0;
    table.find(offset, { triedKey: () => count++ });
    return count;
  });
  expect(Math.max(...probeCounts)).toBe(13);
});

test("a table that cannot grow says TOO_LARGE and stays as it was", () => {
  const typed = new TypedTable();
  expect(() => typed.reserve(2 ** 29)).toThrow(withCode("TOO_LARGE", /limit is 536870912/));
  const map = new MapTable();
  map.insert(0, 1, 0, 20);
  map.reserve(2 ** 24 - 1);
  expect(() => map.reserve(2 ** 24)).toThrow(withCode("TOO_LARGE", /Map holds at most 16777216/));
  expect([typed.count, map.count]).toEqual([0, 1]);
});
