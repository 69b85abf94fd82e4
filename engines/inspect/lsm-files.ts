// What `loglab inspect` shows of an LSM tree: its manifest, and every table that this names.

import { attempt, isDamage } from "../errors.ts";
import { type Block, BlockReader, CHECKSUM_BYTES } from "../lsm/block.ts";
import { checkedParts, type SoundBlock } from "../lsm/invariants.ts";
import { type Manifest, MANIFEST_FILE, readManifest } from "../lsm/manifest.ts";
import { DELETED } from "../lsm/source.ts";
import { fileBytesOf, isTableFileName, tableFileName } from "../lsm/table-file.ts";
import type { TableState } from "../lsm/table.ts";
import { type Change, DELETE, PUT } from "../shared/ordered/ordered-store.ts";
import type { Folder } from "../shared/store/folder.ts";
import { type Inspector, type Item, item, note } from "./inspection.ts";
import { watchLsm } from "./lsm-steps.ts";
import {
  type Finding,
  granularityOf,
  inspectLog,
  type Listing,
  LogFiles,
  lostPart,
  type StorePart,
} from "./ordered-files.ts";

const LOG_KIND = "write-ahead-log";

export const lsmInspector: Inspector = {
  inspect: (folder, scope) => inspectLog(partsOf(folder), scope),
  // Tables describe themselves, so a store opens with any sizes and either kind of compaction.
  storedOptions: (folder) => granularityOf(partsOf(folder)),
  watch: watchLsm,
};

function partsOf(folder: Folder): StorePart[] {
  const manifest = attempt(() => readManifest(folder));
  if (manifest === null) return [];
  if (isDamage(manifest)) {
    return [lostPart(manifest, "tables"), new LogFiles(folder, LOG_KIND, null)];
  }
  return [new TableFiles(folder, manifest), new LogFiles(folder, LOG_KIND, manifest.logPoint)];
}

/** The manifest, and the tables that it names. */
class TableFiles implements StorePart {
  readonly #folder: Folder;
  readonly #manifest: Manifest;
  readonly #blockCounts = new Map<TableState, number>();

  constructor(folder: Folder, manifest: Manifest) {
    this.#folder = folder;
    this.#manifest = manifest;
  }

  *check(): Generator<Finding> {
    const strays = new Set(this.#folder.list().filter(isTableFileName));
    for (const table of this.#manifest.runs.flatMap((run) => run.tables)) {
      strays.delete(tableFileName(table.info.number));
      for (const part of checkedParts(this.#folder, table.info)) {
        if (isDamage(part)) {
          yield part;
        } else if (part.type === "block") {
          const { path, position } = part.block;
          yield { type: "unit", file: path, position, changes: changesOf(part.block) };
        } else if (part.type === "index") {
          this.#blockCounts.set(table, part.blockCount);
        }
      }
    }
    for (const name of strays) {
      const text = `${this.#folder.pathOf(name)} is not in the manifest; opening the store removes it`;
      yield note(text);
    }
  }

  *list(listing: Listing): Generator<Item> {
    const { logPoint, nextTableNumber, runs } = this.#manifest;
    yield item("manifest", 0, {
      file: this.#folder.pathOf(MANIFEST_FILE),
      nextTable: nextTableNumber,
      logFile: logPoint.fileNumber,
      logSequence: logPoint.sequence,
    });
    for (const level of new Set(runs.map((run) => run.level))) {
      const ownRuns = runs.filter((run) => run.level === level);
      const infos = ownRuns.flatMap((run) => run.tables.map(({ info }) => info));
      yield item("level", 0, {
        level,
        runCount: ownRuns.length,
        tableCount: infos.length,
        sizeBytes: infos.reduce((total, info) => total + fileBytesOf(info), 0),
        entryCount: infos.reduce((total, info) => total + info.entryCount, 0),
      });
      for (const [run, { tables }] of ownRuns.entries()) {
        for (const table of tables) yield* this.#tableItems(table, run, listing);
      }
    }
  }

  *#tableItems(table: TableState, run: number, listing: Listing): Generator<Item> {
    const { info, tombstones } = table;
    if (!listing.showsRange(info.smallest, info.largest)) return;
    yield item("table", 1, {
      number: info.number,
      run,
      sizeBytes: fileBytesOf(info),
      blockCount: this.#blockCounts.get(table) ?? null,
      entryCount: info.entryCount,
      tombstoneCount: info.deletedCount + tombstones.ranges.length,
      filterBytes: info.filterBytes,
      first: listing.keyText(info.smallest),
      last: listing.keyText(info.largest),
    });
    if (!listing.shows("units")) return;
    for (const { from, to } of tombstones.ranges) {
      if (!listing.showsRange(from, to)) continue;
      yield item("range-tombstone", 2, {
        from: listing.keyText(from),
        before: listing.keyText(to),
      });
    }
    const { dataBytes, indexBytes, filterBytes } = info;
    for (const part of checkedParts(this.#folder, info)) {
      if (isDamage(part)) continue;
      if (part.type === "block") {
        yield* blockItems(part, listing);
      } else if (part.type === "index") {
        yield item("index", 2, {
          position: dataBytes,
          sizeBytes: indexBytes,
          blockCount: part.blockCount,
        });
      } else {
        const position = dataBytes + indexBytes;
        yield item("filter", 2, {
          position,
          sizeBytes: filterBytes,
          ...describeFilter(part.filter),
        });
      }
    }
  }
}

function* blockItems(sound: SoundBlock, listing: Listing): Generator<Item> {
  const { number, block, firstKey, lastKey, entryCount } = sound;
  if (!listing.showsRange(firstKey, lastKey)) return;
  yield item("block", 2, {
    number,
    position: block.position,
    sizeBytes: block.end + CHECKSUM_BYTES,
    entryCount,
    first: listing.keyText(firstKey),
    last: listing.keyText(lastKey),
  });
  yield* listing.contents(() => changesOf(block), 3);
}

function* changesOf(block: Block): Generator<Change> {
  const reader = new BlockReader();
  reader.open(block);
  for (let entry = reader.next(); entry !== null; entry = reader.next()) {
    const { key, keyStart, keyLength, value, valueStart, valueLength } = entry;
    const kind = valueLength === DELETED ? DELETE : PUT;
    yield {
      kind,
      key,
      keyStart,
      keyLength,
      value,
      valueStart,
      valueLength: Math.max(0, valueLength),
    };
  }
}

/** An absent key gets through if every one of its probes meets a bit that is set. */
function describeFilter(filter: Uint8Array): Record<string, number> {
  let setBits = 0;
  for (const byte of filter.subarray(1)) {
    for (let rest = byte; rest !== 0; rest &= rest - 1) setBits++;
  }
  const probeCount = filter[0]!;
  const setShare = setBits / Math.max(1, 8 * (filter.length - 1));
  return { probeCount, setShare, falsePositiveShare: setShare ** probeCount };
}
