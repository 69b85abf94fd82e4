import { describe, expect, it } from "vitest";
import { AWKWARD } from "../../report/run.fixture.ts";
import { entryAt, entryFor, hour, runAt } from "./history.fixture.ts";
import { lineOf, parseHistory } from "./entry.ts";

const entries = [1, 2, 3].map((number) => entryAt(number));
const [first, second, third] = entries.map(lineOf);
const kinds = (text) => parseHistory(text).problems.map(({ line, kind }) => [line, kind]);

describe("a history's lines", () => {
  it("keep any name, in ASCII", () => {
    const entry = entryFor(runAt(1), { name: `${AWKWARD} é\u00a0😀 {"format":"loglab-history"` });
    expect(lineOf(entry)).toMatch(/^[ -~]+\n$/);
    expect(parseHistory(lineOf(entry))).toEqual({ entries: [entry], problems: [] });
  });

  it("lose only the entry that is torn, wherever the tear is", () => {
    for (let length = 1; length < second.length - 1; length += length < 30 ? 1 : 9) {
      const text = first + second.slice(0, length) + third;
      const { entries: read, problems } = parseHistory(text);
      expect(read.map(({ id }) => id)).toEqual([entries[0].id, entries[2].id]);
      expect(problems).toMatchObject([{ line: 2, kind: "torn" }]);
    }
  });

  it("count a repeated line once, and pass over blank lines and carriage returns", () => {
    const text = `${first}\n${second}${first}`.replaceAll("\n", "\r\n");
    expect(parseHistory(text)).toEqual({ entries: entries.slice(0, 2), problems: [] });
  });

  it("take a time in another zone for the same instant", () => {
    const text = first.replace(hour(1), "2030-01-01T06:30:00+05:30");
    expect(text).not.toBe(first);
    expect(parseHistory(text)).toEqual({ entries: [entries[0]], problems: [] });
  });

  it("read both sides of a conflict", () => {
    const text = `<<<<<<< HEAD\n${first}||||||| base\n=======\n${second}>>>>>>> topic\n${third}`;
    expect(parseHistory(text).entries).toEqual(entries);
    expect(kinds(text)).toEqual([1, 3, 4, 6].map((line) => [line, "conflict"]));
  });

  it("name what is foreign, damaged or newer, and go on", () => {
    const damaged = first.replace('"machine":0', '"machine":1');
    const newer = first.replace('"formatVersion":1', '"formatVersion":2');
    const text = `hello\n{"formatVersion":7}\n${damaged}${newer}${second}`;
    expect(parseHistory(text).entries).toEqual([entries[1]]);
    expect(kinds(text)).toEqual([
      [1, "foreign"],
      [2, "foreign"],
      [3, "damaged"],
      [4, "newer"],
    ]);
  });

  it("take a run's later entry, in either order", () => {
    const corrected = { ...entryFor(runAt(1), { name: "a" }), addedAt: hour(9001) };
    for (const text of [first + lineOf(corrected), lineOf(corrected) + first])
      expect(parseHistory(text).entries).toEqual([corrected]);
  });
});
