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
