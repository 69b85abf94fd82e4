import { Writable } from "node:stream";
import { expect, test } from "vitest";
import { quoteBytes } from "../../../report/stores/explanation.ts";
import { listingLines } from "../../../report/writers/listing.ts";
import { escapeText } from "../../../results/format.ts";
import { parseInstant } from "../../cli/commands/explain.ts";
import { toJson, writeLines } from "../../cli/streaming.ts";
import { inspectionListing } from "./article.ts";
import { Trace } from "../../../engines/inspect/trace.ts";

test.for([
  [
    Buffer.from("é😀\n\x1b\x7f\u0085\u202e\u2028"),
    String.raw`"é😀\n\x1b\x7f\u{85}\u{202e}\u{2028}"`,
  ],
  // A stray continuation, an overlong slash, a surrogate, and a character that is cut short.
  [Buffer.from("80c0afeda080e282", "hex"), String.raw`"\x80\xc0\xaf\xed\xa0\x80\xe2\x82"`],
  [Buffer.from(String.raw`\x1b "it's"`), String.raw`'\\x1b "it\'s"'`],
  [Buffer.from(`${"a".repeat(19)}é${"b".repeat(2000)}`), `"${"a".repeat(19)}é"… (2,021 bytes)`],
])("bytes are quoted safely: %#", ([bytes, text]) => {
  expect(escapeText(quoteBytes(bytes, 20))).toBe(text);
});

test("JSON is safe to print, and loses nothing", () => {
  const text = "\u009b\u202e\u{e0041}";
  const json = toJson({ text, utf8: Buffer.from(text), binary: new Uint8Array([255]) });
  expect(json).toMatch(/^[ -~]+$/);
  expect(JSON.parse(json)).toEqual({ text, utf8: { utf8: text }, binary: { base64: "/w==" } });
});

test.for([
  ["1700000000000", 1_700_000_000_000, false],
  ["2024-02-29", Date.UTC(2024, 1, 29), true],
  ["2024-02-29 12:30", Date.UTC(2024, 1, 29, 12, 30), true],
  ["2024-02-29T12:30:05.5Z", Date.UTC(2024, 1, 29, 12, 30, 5, 500), false],
  ["2024-02-29T12:30:05.0001+05:30", Date.UTC(2024, 1, 29, 7, 0, 5, 1), false],
  ["1969-12-31T23:00-01", 0, false],
])("%s is a time", ([text, timestamp, assumesUtc]) => {
  expect(parseInstant(text)).toEqual({ timestamp, assumesUtc });
});

test.for([
  ["2025-02-29", /no such date/],
  ["2025-13-01", /no such date/],
  ["2025-01-01T24:00", /no such date/],
  ["2025-01-01T12:00+25:00", /no zone/],
  ["1969-12-31", /before 1970/],
  ["9007199254740992", /above/],
  ["1.5", /ISO 8601/],
  ["March 1", /ISO 8601/],
])("%s is no time", ([text, reason]) => {
  expect(() => parseInstant(text)).toThrow(reason);
});

test("neighbours share a table, and an item with parts gets a line", () => {
  const item = (kind, depth, facts) => ({ type: "item", kind, depth, facts });
  const observations = [
    item("file", 0, { batchCount: 2, fillShare: 0.5 }),
    item("batch", 1, { offset: 5, sizeBytes: 1500, key: null }),
    item("batch", 1, { offset: 12345, sizeBytes: 9, key: null }),
    { type: "damage", file: "a\nb", position: 7, problem: "it is torn" },
  ];
  const findings = () => ({ damageCount: 1, firstDamage: observations[3], uncheckedCount: 0 });
  const inspection = { engine: "lsm", dir: "store", observations, findings };
  expect([...listingLines(inspectionListing(inspection, 32))]).toEqual([
    "store (lsm)",
    "",
    "file  batches: 2  fill: 50.0%",
    "         offset     size",
    "  batch       5  1,500 B",
    "  batch   12345      9 B",
    String.raw`DAMAGE: a\nb at byte 7: it is torn`,
    "",
    String.raw`Damage in 1 place, first in a\nb at byte 7: it is torn`,
  ]);
});

test("lines are made only as the reader takes them, and not once it has left", async () => {
  let madeCount = 0;
  function* endless() {
    for (;;) yield String(madeCount++).padEnd(1023);
  }
  const madeAtWrites = [];
  const failingWith = (code) =>
    new Writable({
      write(_chunk, _encoding, done) {
        const isLast = madeAtWrites.push(madeCount) >= 3;
        setImmediate(() => done(isLast ? Object.assign(new Error(code), { code }) : null));
      },
    }).on("error", () => {});
  await writeLines(endless(), failingWith("EPIPE"));
  expect([...madeAtWrites, madeCount]).toEqual([64, 128, 192, 192]);
  await expect(writeLines(endless(), failingWith("ENOSPC"))).rejects.toThrow("ENOSPC");
});

test("reads go to the steps that they were for, even if those are reported together", () => {
  const trace = new Trace();
  const read = (file, position) => trace.addRead({ file, position, sizeBytes: 1 });
  const report = (...files) => files.forEach((file) => trace.addStep({ file }));
  for (const position of [1, 2, 3]) read("table", position);
  report(null, "table", "table");
  read("pages", 4);
  read("other", 5);
  report("pages", "pages", null, "pages");
  const positions = trace.steps.map(({ reads }) => reads.map(({ position }) => position));
  expect(positions).toEqual([[], [1, 2], [3], [5], [4], [], []]);
});
