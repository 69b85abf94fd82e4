// A first log engine. Each change goes to the end of one file, which opening replays. STEPs 1 to 4
// make it durable, and 5 to 7 make it fast and small: see docs/learn/assignment.md.

import { deserialize, serialize } from "node:v8";
import { EngineError } from "loglab";
import type { Engine, EngineOptions, NewRecord, Partition, StoredRecord } from "loglab";

/** Where a partition now starts, and the records that it gains. */
type Change = { name: string; start: number; batch: readonly NewRecord[] };
type Log = Partition & { startOffset: number; endOffset: number; records: StoredRecord[] };

const HEAD_BYTES = 4; // An entry of the file is its length, and then one change.
const outOfRange = () => new EngineError("OFFSET_OUT_OF_RANGE", "there is no such offset");

export default function open({ dir, disk }: Required<EngineOptions>): Engine {
  const path = `${dir}/journal`;
  if (disk.stat(dir) === null) disk.makeDirectory(dir);
  const file = disk.open(path, disk.stat(path) === null ? "create" : "write");
  // STEP 2: A power cut can lose the name of a new file or folder. Sync the folder that holds each.
  const logs = new Map<string, Log>();
  let fileBytes = 0;

  function save(change: Change): void {
    // STEP 6: `serialize` can store any object, and is slow. Design a format for records.
    const entry = Buffer.concat([Buffer.alloc(HEAD_BYTES), serialize(change)]);
    entry.writeUInt32LE(entry.length, 0);
    for (let done = 0; done < entry.length; ) {
      done += file.write(entry, done, entry.length - done, fileBytes + done);
    }
    apply(entry);
  }

  function apply(entry: Buffer): void {
    const { name, start, batch } = deserialize(entry.subarray(HEAD_BYTES)) as Change;
    const log = logs.get(name) ?? newLog(name, start);
    log.records.splice(0, start - log.startOffset);
    log.startOffset = start;
    // STEP 7: Every record stays in memory. Keep only where its batch lies in the file.
    for (const { timestamp, key = null, value, headers = [] } of batch) {
      log.records.push({ offset: log.endOffset++, timestamp, key, value, headers });
    }
    logs.set(name, log);
    fileBytes += entry.length;
  }

  const newLog = (name: string, start: number): Log => ({
    startOffset: start,
    endOffset: start,
    records: [],
    append(batch) {
      save({ name, start: this.startOffset, batch });
      return this.endOffset - batch.length;
    },
    read(offset, { maxRecords = Infinity, maxBytes = 2 ** 20 } = {}) {
      if (offset < this.startOffset || offset > this.endOffset) throw outOfRange();
      const run: StoredRecord[] = [];
      for (let next = offset; next < this.endOffset && run.length < maxRecords; next++) {
        const record = this.records[next - this.startOffset]!;
        maxBytes -= sizeOf(record);
        if (maxBytes < 0 && run.length > 0) break;
        run.push(record);
      }
      return run;
    },
    offsetForTime(time) {
      // STEP 5: This looks at every record. Search by halves, although times may go backwards.
      return this.records.find(({ timestamp }) => timestamp >= time)?.offset ?? null;
    },
    deleteBefore(offset) {
      if (offset > this.endOffset) throw outOfRange();
      if (offset > this.startOffset) save({ name, start: offset, batch: [] });
    },
  });

  const stored = Buffer.alloc(file.size());
  file.read(stored, 0, stored.length, 0);
  while (fileBytes < stored.length) {
    // STEP 3: A crash can tear an entry. Give each a checksum, and stop at the first bad one.
    apply(stored.subarray(fileBytes, fileBytes + stored.readUInt32LE(fileBytes)));
  }
  // STEP 4: Whole entries may lie behind a torn one. Cut them off, so that they never come back.

  return {
    partition(topic, index, { startOffset = 0 } = {}) {
      const name = `${topic}/${index}`;
      if (!logs.has(name)) save({ name, start: startOffset, batch: [] });
      return logs.get(name)!;
    },
    // STEP 1: A write reaches only the page cache. Sync the file in both of these.
    sync() {},
    close: () => file.close(),
  };
}

function sizeOf({ key, value, headers }: StoredRecord): number {
  let bytes = (key?.length ?? 0) + (value?.length ?? 0);
  for (const { key, value } of headers) bytes += Buffer.byteLength(key) + (value?.length ?? 0);
  return bytes;
}
