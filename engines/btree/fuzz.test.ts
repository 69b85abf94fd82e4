import { mutate } from "../fuzz.fixture.ts";
import { describeForgeries, mutateAt, pick } from "../shared/ordered/forgery.fixture.ts";
import { DIR, rewrite } from "../shared/ordered/sample-store.fixture.ts";
import { crc32c } from "../shared/records/crc32c.ts";
import { Folder } from "../shared/store/folder.ts";
import { CHECKPOINT_FILE, PAGES_FILE, readCheckpoint, writeCheckpoint } from "./checkpoint.ts";
import { btreeEngine } from "./definition.ts";
import { CHILD_BYTES, Page, REFERENCE_BYTES } from "./page.ts";

const PAGE_BYTES = 256;

/** Lets `change` edit a page's bytes, and the file around it. */
function forgePage(disk, { number, position }, change) {
  rewrite(disk, PAGES_FILE, (file) => {
    const page = new Page(PAGE_BYTES);
    const bytes = Buffer.from(page.bytes.buffer);
    file.copy(bytes, 0, position);
    page.unseal(0);
    change(bytes, page, file);
    bytes.writeUint32BE(crc32c(bytes, 4, PAGE_BYTES, number));
    bytes.copy(file, position);
  });
}

function forgeAnyPage(type) {
  return (disk, { factsOf }, random) => {
    const pages = factsOf("page").filter((page) => page.type === type);
    forgePage(disk, pick(pages, random), (bytes, page) => {
      // Left to chance, most changes would hit values and the zeros between cells and slots.
      const cell = page.keyStart(random.below(page.count)) - 1;
      const [position, length] = pick(
        [
          [4, 252],
          [cell, 22],
          [PAGE_BYTES - 12, 12],
        ],
        random,
      );
      mutateAt(bytes, position, length, random);
    });
  };
}

function anyPageNumber({ factsOf }, random) {
  return random.below(factsOf("page-file")[0].sizeBytes / PAGE_BYTES + 2);
}

describeForgeries(btreeEngine, 40, {
  leaves: forgeAnyPage("leaf"),
  branches: forgeAnyPage("branch"),

  "links, which make cycles and shared pages"(disk, sound, random) {
    const pages = sound.factsOf("page");
    const branches = pages.filter(({ type }) => type === "branch");
    forgePage(disk, pick(branches, random), (bytes, page) => {
      const anyLink = () => page.valueEnd(random.below(page.count)) - CHILD_BYTES;
      const [from, to] = [anyLink(), anyLink()];
      if (random.below(2) === 0) bytes.copy(bytes, to, from, from + CHILD_BYTES);
      else bytes.writeUint32BE(anyPageNumber(sound, random), to);
    });
  },

  "overflow values and their references"(disk, sound, random) {
    const owners = sound.items.filter((_, index) => sound.items[index + 1]?.kind === "overflow");
    const owner = pick(
      owners.filter(({ kind }) => kind === "page"),
      random,
    );
    forgePage(disk, owner.facts, (bytes, page, file) => {
      const cells = Array.from({ length: page.count }, (_, index) => index);
      const at =
        page.valueEnd(
          pick(
            cells.filter((index) => page.hasOverflow(index)),
            random,
          ),
        ) - REFERENCE_BYTES;
      const choice = random.below(3);
      if (choice === 0) bytes.writeUint32BE(anyPageNumber(sound, random), at);
      if (choice === 1) mutateAt(bytes, at, 8, random);
      const [start, length] = [bytes.readUint32BE(at) * PAGE_BYTES, bytes.readUint32BE(at + 4)];
      if (choice === 2) mutateAt(file, start, length, random);
      const value = file.subarray(start, start + length);
      bytes.writeUint32BE(crc32c(value, 0, value.length), at + 8);
    });
  },

  checkpoints(disk, _, random) {
    rewrite(disk, CHECKPOINT_FILE, (sound) => {
      const bytes = Buffer.concat([Buffer.alloc(4), mutate(sound.subarray(4), random)]);
      bytes.writeUint32BE(crc32c(bytes, 4, bytes.length));
      return bytes;
    });
  },

  "free lists, which leak pages or free those in use"(disk, sound, random) {
    const folder = new Folder(disk, DIR);
    const checkpoint = readCheckpoint(folder);
    const { pageCount } = checkpoint;
    const addedPages = random.below(200);
    rewrite(disk, PAGES_FILE, (file) =>
      Buffer.concat([file, Buffer.alloc((addedPages + 1) * PAGE_BYTES)]),
    );
    const freeExtents = pick(
      [
        [{ first: anyPageNumber(sound, random), count: 1 + random.below(3) }],
        [...checkpoint.freeExtents, { first: pageCount, count: addedPages }],
      ],
      random,
    );
    writeCheckpoint(folder, { ...checkpoint, pageCount: pageCount + addedPages + 1, freeExtents });
  },
});
