import {
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, it } from "vitest";
import { writeExport } from "./folder.ts";

let folder;
beforeEach(() => void (folder = mkdtempSync(join(tmpdir(), "loglab-export-"))));
afterEach(() => rmSync(folder, { recursive: true }));

const write = (contents, source = "a run") =>
  writeExport(
    folder,
    Object.entries(contents).map(([path, content]) => ({ path, content })),
    source,
  );
const visible = () =>
  Object.fromEntries(
    readdirSync(folder)
      .filter((name) => name !== ".loglab-export.json")
      .map((name) => [name, readFileSync(join(folder, name), "utf8")]),
  );

it("replaces an earlier export of the run, and keeps its other formats", () => {
  write({ "a.svg": "old", "a.png": "old" });
  write({ "a.svg": "new" });
  expect(visible()).toEqual({ "a.svg": "new", "a.png": "old" });
  write({ "a.png": "new" });
  expect(visible()).toEqual({ "a.svg": "new", "a.png": "new" });
});

it("removes another run's export, but nothing that was edited or added", () => {
  write({ "a.svg": "old", "b.svg": "old" });
  for (const name of ["b.svg", "c.svg"]) writeFileSync(join(folder, name), "mine");
  write({ "d.svg": "new" }, "another run");
  expect(visible()).toEqual({ "b.svg": "mine", "c.svg": "mine", "d.svg": "new" });
});

it("writes nothing if a foreign file, an edited one or a link is in the way", () => {
  write({ "a.svg": "old", "edited.md": "old" });
  for (const name of ["edited.md", "foreign.md"]) writeFileSync(join(folder, name), "mine");
  symlinkSync("a.svg", join(folder, "link.md"));
  const before = visible();
  for (const name of ["edited.md", "foreign.md", "link.md"]) {
    expect(() => write({ "a.svg": "new", [name]: "new" })).toThrow(`changed since: ${name}.`);
  }
  expect(visible()).toEqual(before);
});

it("finishes an export that was interrupted", () => {
  writeFileSync(join(folder, "a.svg"), "new");
  write({ "a.svg": "new", "b.svg": "new" });
  expect(visible()).toEqual({ "a.svg": "new", "b.svg": "new" });
});

it("refuses a file where a folder belongs, and a ledger that points outside", () => {
  writeFileSync(join(folder, "figures"), "mine");
  expect(() => write({ "figures/a.svg": "new" })).toThrow("is not a folder");
  const ledger = { formatVersion: 1, source: "", checksums: { "../a.svg": "" } };
  writeFileSync(join(folder, ".loglab-export.json"), JSON.stringify(ledger));
  expect(() => write({ "a.svg": "new" })).toThrow("is damaged");
});
