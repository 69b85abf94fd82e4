import { mutate } from "../fuzz.fixture.ts";
import { describeForgeries, mutateAt, pick } from "../shared/ordered/forgery.fixture.ts";
import { DIR, rewrite } from "../shared/ordered/sample-store.fixture.ts";
import { crc32c } from "../shared/records/crc32c.ts";
import { Folder } from "../shared/store/folder.ts";
import { CHECKSUM_BYTES } from "./block.ts";
import { lsmEngine } from "./definition.ts";
import { MANIFEST_FILE, readManifest, writeManifest } from "./manifest.ts";
import { partChecksum, tableFileName } from "./table-file.ts";

function forgeAnyPart(wanted) {
  return (disk, { items }, random) => {
    let table;
    const parts = items.flatMap(({ kind, facts }) => {
      if (kind === "table") table = facts.number;
      return kind === wanted ? [{ ...facts, table }] : [];
    });
    const part = pick(parts, random);
    const { position } = part;
    const end = position + part.sizeBytes - CHECKSUM_BYTES;
    rewrite(disk, tableFileName(part.table), (file) => {
      mutateAt(file, position, end - position, random);
      file.writeUint32BE(partChecksum(file, position, end, part.table + position), end);
    });
  };
}

describeForgeries(lsmEngine, 25, {
  blocks: forgeAnyPart("block"),
  indexes: forgeAnyPart("index"),
  filters: forgeAnyPart("filter"),

  manifests(disk, _, random) {
    rewrite(disk, MANIFEST_FILE, (sound) => {
      const fields = mutate(sound.subarray(0, -CHECKSUM_BYTES), random);
      const bytes = Buffer.concat([fields, Buffer.alloc(CHECKSUM_BYTES)]);
      bytes.writeUint32BE(crc32c(fields, 0, fields.length), fields.length);
      return bytes;
    });
  },

  "manifests that parse, and misdescribe a run or a table"(disk, _, random) {
    const folder = new Folder(disk, DIR);
    const manifest = readManifest(folder);
    const run = pick(manifest.runs, random);
    const table = pick(run.tables, random);
    const { info } = table;
    const anyCount = () => pick([0, 1, 2, 255, 2 ** 32 - 1], random);
    const shiftedBytes = random.below(info.indexBytes + 1);
    const lies = [
      () => (run.level = anyCount()),
      () => (run.tables = []),
      () => run.tables.push(pick(pick(manifest.runs, random).tables, random)),
      () => (table.hiddenBytes = anyCount()),
      () => (info.entryCount = info.deletedCount = anyCount()),
      () => mutateAt(Buffer.from(pick([info.smallest, info.largest], random).buffer), 4, 8, random),
      () =>
        Object.assign(info, {
          indexBytes: info.indexBytes - shiftedBytes,
          dataBytes: info.dataBytes + shiftedBytes,
        }),
      () =>
        table.tombstones.ranges.push({
          from: mutate(info.smallest, random, true),
          to: info.largest,
        }),
    ];
    pick(lies, random)();
    writeManifest(folder, manifest);
  },
});
