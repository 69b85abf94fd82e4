import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { entryAt } from "../../../results/history/history.fixture.ts";
import { lineOf, parseHistory } from "../../../results/history/entry.ts";
import { SAVED_FORMS } from "../../../results/saved-forms.fixture.ts";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { appendEntry, readHistory } from "./history-file.ts";

const [first, second] = [entryAt(1), entryAt(2)];

function fileOf(content) {
  const path = join(scratchFolder(), "history.jsonl");
  writeFileSync(path, content);
  return path;
}

describe("a history file", () => {
  it("keeps a stump, reports it, and starts the next entry on a new line", () => {
    const stump = lineOf(first).slice(0, 99);
    const path = fileOf(stump);
    appendEntry(path, second);
    expect(readFileSync(path, "utf8")).toBe(`${stump}\n${lineOf(second)}`);
    expect(readHistory(path).entries).toEqual([second]);
    expect(readHistory(path).problems).toMatchObject([
      { line: 1, message: expect.stringContaining("this entry is cut off") },
    ]);
  });

  it.each(SAVED_FORMS)("is read and added to %s", (_, saved) => {
    const path = fileOf(saved(lineOf(first)));
    expect(readHistory(path)).toEqual({ entries: [first], problems: [] });
    appendEntry(path, second);
    expect(readHistory(path)).toEqual({ entries: [first, second], problems: [] });
  });

  it("is added to after a tear in the middle of a character of UTF-16", () => {
    const path = fileOf(Buffer.from(`\ufeff${lineOf(first)}`, "utf16le").subarray(0, 101));
    appendEntry(path, second);
    expect(readHistory(path)).toMatchObject({ entries: [second], problems: [{ kind: "torn" }] });
  });

  it("is refused once 10,000 lines were unreadable", () => {
    const text = (lines) => lineOf(first) + "x\n".repeat(lines);
    expect(readHistory(fileOf(text(10_000))).entries).toEqual([first]);
    expect(() => readHistory(fileOf(text(10_001)))).toThrow(/10,000 unreadable lines. Line 2:/);
    expect(parseHistory(text(500_000)).problems).toHaveLength(10_001);
  });

  it("is refused if it is something else, or newer", () => {
    expect(() => readHistory(fileOf('{"formatVersion":1}\n'))).toThrow(/not a loglab history/);
    const newer = fileOf(lineOf(first) + lineOf({ ...second, formatVersion: 2 }));
    expect(() => readHistory(newer)).toThrow(/:2: .*history format 2.*upgrade loglab/);
  });
});
