import { expect, test } from "vitest";
import { seededDisk } from "../../disk/memory-disk.fixture.ts";
import { Store } from "../store/store.ts";
import { FIRST_LOG_POINT, WriteAheadLog } from "./write-ahead-log.ts";
import { BATCH_START, ChangeReader, WriteBatch } from "./ordered-store.ts";

/** The header, then a put of a one-byte key and no value. */
const FRAME_BYTES = BATCH_START + 4;

/** Takes no lock, so that a test can open the log again. */
function storeOn(disk) {
  disk.lock = () => ({ release() {} });
  return new Store(disk, "/", { name: "log", formatVersion: 1 }, () => {});
}

const logFilesOn = (disk) => disk.list("/").filter((name) => name.endsWith(".wal"));

function batchOf(key) {
  const batch = new WriteBatch();
  batch.put(Buffer.from(key), new Uint8Array(0));
  return batch;
}

/** Each letter is a frame, and each "|" a rotation. */
function logOf(script) {
  const disk = seededDisk();
  const log = new WriteAheadLog(storeOn(disk), FIRST_LOG_POINT);
  const points = [];
  for (const letter of script) {
    if (letter === "|") points.push(log.rotate());
    else log.append(batchOf(letter));
  }
  return { disk, log, points };
}

function replay(disk, from = FIRST_LOG_POINT) {
  const log = new WriteAheadLog(storeOn(disk), from);
  let keys = "";
  const needsRewrite = log.replay((batch) => {
    for (const change = new ChangeReader(batch); change.next(); ) {
      keys += String.fromCharCode(change.bytes[change.keyStart]);
    }
  });
  return { log, keys, needsRewrite };
}

test("replays in order across files, and makes none while idle", () => {
  const { disk, log } = logOf("|ab||c|");
  expect(logFilesOn(disk)).toEqual(["00000001.wal", "00000002.wal"]);
  expect(log.sizeBytes).toBe(3 * FRAME_BYTES);
  expect(replay(disk)).toMatchObject({ keys: "abc", needsRewrite: true });
  expect(replay(seededDisk())).toMatchObject({ keys: "", needsRewrite: false });
});

test("a sync covers the bytes and names of all files", () => {
  const { disk, log } = logOf("a|b|c");
  log.sync();
  log.append(batchOf("d"));
  expect(replay(disk.afterPowerCut("lose-all")).keys).toBe("abc");
});

test("a flip anywhere in a frame ends the replay there, though good frames follow", () => {
  for (let position = FRAME_BYTES; position < 2 * FRAME_BYTES; position++) {
    const { disk } = logOf("abc|d");
    disk.flipBit("/00000001.wal", position, position % 8);
    expect(replay(disk).keys).toBe("a");
  }
});

test("a file that is cut short or missing hides all later ones", () => {
  for (let sizeBytes = 0; sizeBytes < 2 * FRAME_BYTES; sizeBytes++) {
    const { disk } = logOf("a|bc|d");
    disk.open("/00000002.wal", "write").truncate(sizeBytes);
    expect(replay(disk).keys).toBe(sizeBytes < FRAME_BYTES ? "a" : "ab");
  }
  const { disk } = logOf("a|bc|d");
  disk.remove("/00000002.wal");
  expect(replay(disk).keys).toBe("a");
});

test("files before the stored point are removed unread", () => {
  const { disk, points } = logOf("a|b|c");
  expect(replay(disk, points[1]).keys).toBe("c");
  expect(logFilesOn(disk)).toEqual(["00000003.wal"]);
});

test("stale frames behind a torn one never return", () => {
  const { disk } = logOf("ab|c");
  disk.flipBit("/00000001.wal", FRAME_BYTES, 0);
  const { log } = replay(disk);
  const point = log.rotate();
  log.append(batchOf("x"));
  expect(replay(disk, point).keys).toBe("x");
});

test("a frame with a good checksum and no valid changes is CORRUPT", () => {
  const { disk, log } = logOf("a");
  const batch = batchOf("b");
  batch.bytes[BATCH_START] = 9;
  log.append(batch);
  expect(() => replay(disk)).toThrow(
    expect.objectContaining({ code: "CORRUPT", file: "/00000001.wal", position: FRAME_BYTES }),
  );
});

test("a replay leaves out what a later frame deletes, but not what is put again", () => {
  const { disk, log } = logOf("abc");
  const deletion = new WriteBatch();
  deletion.deleteRange(Buffer.from("a"), Buffer.from("c"));
  log.append(deletion);
  log.append(batchOf("b"));
  // The "a" is where the deleted range begins.
  expect(replay(disk).keys).toBe("bcab");
});
