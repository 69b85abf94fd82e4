import { expect, test } from "vitest";
import { PAGES, readPage } from "../../tests/manual/pages.fixture.ts";
import { withTables } from "./tables.ts";

test.each(PAGES)("%s has the tables that npm run manual would write", (page) => {
  expect(readPage(page)).toBe(withTables(readPage(page)));
});

test.each([
  ["commands", "| `--fail-over` |"],
  ["commands", "## `loglab history add <run>`"],
  ["options btree", "| `splits=adaptive\\|even` |"],
  ["keys phase", "| `consume.rewind.times` |"],
  ["keys phase", "Values: `uniform`, `zipf`, `recent` |"],
  ["options lsm", "(the default follows cacheBytes) |"],
  ["metrics", "| `write_amplification` |"],
])("the table of %s replaces what was there, and has %s", (name, row) => {
  const page = withTables(`<!-- table: ${name} -->\nstale\n<!-- end -->`);
  expect(page).toContain(row);
  expect(page).not.toContain("stale");
});
