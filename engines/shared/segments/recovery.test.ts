// What recovery removes must stay removed, and what it keeps must stay kept. Each case needs a second
// crash of one exact kind, which seeded runs seldom draw, so here it is drawn many times.

import { describe, expect, test } from "vitest";
import { FaultyDisk } from "../../disk/faulty-disk.ts";
import { hashIndexEngine } from "../../hash-index/definition.ts";
import { segmentedLogEngine } from "../../segmented-log/definition.ts";
import { SIDE_FILE } from "./side-file.ts";
import { DIR, fill, openStore, overwrite } from "./test-store.fixture.ts";

const FOLDER = `${DIR}/events-0`;
const POWER_CUTS = 100;

const pathsIn = (disk, pattern) =>
  disk
    .list(FOLDER)
    .filter((name) => pattern.test(name))
    .map((name) => `${FOLDER}/${name}`);
const dataPath = (disk) => pathsIn(disk, /\.(log|data)$/)[0];
const sizeOf = (disk, path) => disk.stat(path).sizeBytes;

describe.for([segmentedLogEngine, hashIndexEngine])("$name", (definition) => {
  const open = (disk, options = {}) => openStore(definition, options, disk);

  /** A store whose durable point is at offset `count`, open again. */
  function reopenedAt(count, options = {}) {
    const first = open(undefined, options);
    fill(first.partition, count);
    first.engine.close();
    return open(first.disk, options);
  }

  function endsAfterPowerCuts(disk, count = POWER_CUTS) {
    const endAfterCut = () => open(disk.afterPowerCut("mixture")).partition.endOffset;
    return new Set(Array.from({ length: count }, endAfterCut));
  }

  test("the records of a partition that a crash undid do not return in its successor", () => {
    const first = open();
    fill(first.partition, 3);
    overwrite(first.disk, `${FOLDER}/${SIDE_FILE}`, Uint8Array.of(0));
    first.disk.syncDirectory(DIR);
    const { partition, disk } = open(first.disk.afterPowerCut("keep-all"));
    expect(partition.endOffset).toBe(0);
    expect(endsAfterPowerCuts(disk)).toEqual(new Set([0]));
  });

  test.for([0, 2])("a batch behind a torn one stays cut off, with %i adopted", (adopted) => {
    const first = reopenedAt(5);
    fill(first.partition, adopted);
    const tornAt = sizeOf(first.disk, dataPath(first.disk));
    fill(first.partition, 2);
    const torn = first.disk.afterPowerCut("keep-all");
    torn.flipBit(dataPath(torn), tornAt + 80, 0);
    const { partition, disk } = open(torn);
    // It is as long as the torn batch, so the one behind would follow on from it.
    fill(partition, 1);
    expect(endsAfterPowerCuts(disk)).toEqual(new Set([5 + adopted, 6 + adopted]));
  });

  test("a rewrite that a kill interrupted is finished safely", () => {
    const first = reopenedAt(5);
    fill(first.partition, 20);
    first.engine.sync();
    const recovering = first.disk.afterKill();
    // As after a power cut, so that synced batches lie above the durable point.
    recovering.remove(`${DIR}/loglab.synced`);
    const kills = [];
    const killWhileRedoing = ({ kind }) => {
      const isRedoing = kind === "sync" && pathsIn(recovering, /\.redo$/).length > 0;
      if (isRedoing) kills.push(recovering.afterKill());
      return undefined;
    };
    open(new FaultyDisk(recovering, killWhileRedoing));
    const [killed] = kills;
    const ends = new Set();
    const cutPower = ({ kind }) => {
      if (kind === "syncDirectory") for (const end of endsAfterPowerCuts(killed, 10)) ends.add(end);
      return undefined;
    };
    open(new FaultyDisk(killed, cutPower));
    expect(ends).toEqual(new Set([25]));
  });

  test.for([0, 1])("index entries of lost batches go, with %i adopted", (adopted) => {
    const options = definition.tinyOptions.indexIntervalBytes ? { indexIntervalBytes: 1 } : {};
    const first = reopenedAt(5, options);
    fill(first.partition, adopted);
    const survivingBytes = sizeOf(first.disk, dataPath(first.disk));
    fill(first.partition, 10);
    // The entries are written, as when the cache needs their room, and then the data is lost.
    first.partition.chain.active.seal();
    const cut = first.disk.afterPowerCut("keep-all");
    const data = cut.open(dataPath(cut), "write");
    data.truncate(survivingBytes);
    data.close();
    open(cut, options).engine.close();
    const sizes = pathsIn(cut, /index$|times$/).map((path) => sizeOf(cut, path));
    const { indexFileBytes } = open(cut, options).engine.statistics().details;
    expect(sizes.reduce((total, size) => total + size)).toBe(indexFileBytes);
  });
});
