import { expect, test } from "vitest";
import { assertHolds, series } from "../../../harness/verify/records.ts";
import { FaultyDisk } from "../../disk/faulty-disk.ts";
import { codeOf, seededDisk } from "../../disk/memory-disk.fixture.ts";
import { openDefinition } from "../../open-definition.ts";
import { arrayEngine } from "../array-store.fixture.ts";

test("a deletion that fails half-way leaves no deleted offset open to reads", async () => {
  let isFailing = false;
  const disk = new FaultyDisk(seededDisk(), ({ kind }) =>
    isFailing && kind === "rename" ? { code: "EIO" } : undefined,
  );
  const engine = openDefinition(arrayEngine, { dir: "/store", disk, logBytes: 1 });
  const partition = engine.partition("events", 0);
  partition.append(series(0, 4, 1));
  isFailing = true;
  // The array store applies a deletion, and only then fails to write its snapshot.
  let offset = 0;
  while (codeOf(() => partition.deleteBefore(++offset)) === "none");
  expect(codeOf(() => partition.append(series(4, 1)))).toBe("IO");
  await assertHolds(partition, offset, series(0, 4, 1).slice(offset));
});

test("no batch takes the end offset past 2^53 - 1", () => {
  const engine = openDefinition(arrayEngine, { dir: "/store", disk: seededDisk() });
  const partition = engine.partition("events", 0, { startOffset: Number.MAX_SAFE_INTEGER - 2 });
  expect(codeOf(() => partition.append(series(0, 3)))).toBe("TOO_LARGE");
  expect(codeOf(() => partition.append(series(0, 2)))).toBe("none");
});
