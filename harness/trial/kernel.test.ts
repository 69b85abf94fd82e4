import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../tests/scratch.fixture.ts";
import { TouchedMemory } from "./kernel.ts";

test("touching memory reads as much as was asked, and even a kill would leave no file", () => {
  const folder = scratchFolder();
  const seen = [];
  new TouchedMemory(join(folder, "hole"), 3 * 2 ** 20, () =>
    seen.push(readdirSync(folder)),
  ).close();
  expect(seen).toEqual([[], [], []]);
});
