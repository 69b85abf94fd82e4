import { expect, test } from "vitest";
import { Random } from "../../workloads/random.ts";
import { Extents, FreeSpace, JOURNAL_PAGES } from "./inode.ts";

test("files never share a page, and all their space comes back", () => {
  const random = new Random(1);
  const space = new FreeSpace();
  const files = Array.from({ length: 12 }, () => ({ extents: new Extents(space), pages: 0 }));
  for (let step = 0; step < 500; step++) {
    const file = files[random.below(files.length)];
    const pages = random.below(100);
    if (pages > file.pages) file.extents.growTo(pages);
    else file.extents.shrinkTo(pages);
    file.pages = pages;
    const used = files.flatMap(({ extents, pages }) =>
      Array.from({ length: pages }, (_, page) => extents.diskPageOf(page)),
    );
    expect(new Set(used).size).toBe(used.length);
  }
  // Twelve files of at most 128 pages, with room for the holes between them.
  expect(space.spanPages).toBeLessThan(2 * 12 * 128);
  for (const { extents } of files) extents.shrinkTo(0);
  expect(space.take(1e6, null)).toEqual({ diskPage: JOURNAL_PAGES, pages: 1e6 });
});
