import { expect, test } from "vitest";
import { renderBlocks } from "./terminal.ts";

test("only the tabs between fields are printed as they are", () => {
  const lines = [["", "a\tb", "\x1b[2J\u202e"], ["👩‍🔬"]];
  expect(renderBlocks([{ kind: "tabbed", lines }])).toBe("\ta\\tb\t\\x1b[2J\\u{202e}\n👩‍🔬");
});

test("one empty line stands between a table's groups", () => {
  const group = (head) => ({
    heading: { head, cells: [] },
    rows: [{ head: "row", cells: [{ text: "1" }] }],
  });
  const groups = [group("a"), group("b")];
  const text = renderBlocks([{ kind: "table", corner: "", columns: ["n"], groups }]);
  expect(text).toMatch(/1\n\n +b\n/);
});

const SENTENCE = "A batch is indexed once more than this much has been appended";
const tableOf = (style, text) => ({
  kind: "table",
  style,
  corner: "",
  columns: [""],
  groups: [{ rows: [{ head: "index", cells: [{ text }] }] }],
});

test("prose wraps under its bullet in a terminal, and stays on one line in a pipe", () => {
  const list = [{ kind: "list", style: "key", items: [SENTENCE] }];
  expect(renderBlocks(list, 40)).toBe(
    "  - A batch is indexed once more than\n    this much has been appended",
  );
  expect(renderBlocks(list, 0)).toBe(`  - ${SENTENCE}`);
});

test("a table wraps its widest column, and cuts no word", () => {
  expect(renderBlocks([tableOf("scoreboard", SENTENCE)], 44)).toBe(
    "  index  A batch is indexed once more than\n         this much has been appended",
  );
  const path = "/long".repeat(20);
  expect(renderBlocks([tableOf("scoreboard", path)], 40)).toContain(path);
});

test("in a pipe, words wrap at 100 columns and a row of numbers stays whole", () => {
  const text = "12 ms ".repeat(30).trim();
  expect(renderBlocks([tableOf("scoreboard", text)], 0).split("\n")).toHaveLength(2);
  expect(renderBlocks([tableOf(undefined, text)], 0).split("\n")).toHaveLength(1);
});

test("a row's name wraps with an indent, and the table still fits", () => {
  const cells = [{ text: "4.37 KiB" }, { text: "counted; reopen simulated" }];
  const rows = [{ head: "append: bytes_written", cells }];
  const groups = [{ heading: { head: "costs", cells: [{ text: "" }, { text: "" }] }, rows }];
  const table = { kind: "table", corner: "", columns: ["size of index", "source"], groups };
  const lines = renderBlocks([table], 42).split("\n");
  expect(Math.max(...lines.map(({ length }) => length))).toBeLessThanOrEqual(42);
  expect(lines).toContainEqual(expect.stringMatching(/^ {4}append: +4\.37 KiB/));
  expect(lines).toContainEqual(expect.stringMatching(/^ {6}bytes_written/));
});

test("a group's heading wraps before its numbers overrun the width", () => {
  const heading = { head: "costs", cells: [{ text: "write amp." }, { text: "space amp." }] };
  const rows = [{ head: "btree", cells: [{ text: "1.2×" }, { text: "4 KiB" }] }];
  const table = { kind: "table", corner: "", columns: ["", ""], groups: [{ heading, rows }] };
  expect(renderBlocks([table], 23).split("\n").at(-1)).toBe("    btree   1.2×  4 KiB");
});
