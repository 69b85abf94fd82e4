// A log in InnoDB: a row for each record, clustered by partition and offset.
//
// An index on the timestamp itself could not find the lowest offset at or after a time, if timestamps
// go back, without reading every later entry. So the index is on the highest timestamp so far.

import { setTimeout as sleep } from "node:timers/promises";
import type { Header, NewRecord, PartitionName, StoredRecord } from "../../../contract.ts";
import type { ConnectRequest, ServerAddress } from "../definition.ts";
import {
  asBuffer,
  NumberedPartition,
  RecordSize,
  type RecordTable,
} from "../numbered-partition.ts";
import {
  type ConsumerRequest,
  type Fetched,
  LONGEST_POLL_MS,
  type ServerConsumer,
  type ServerEngine,
} from "../server-engine.ts";
import { Session, type Statement } from "./session.ts";

const MAX_IN_FLIGHT = 256;
/** A statement has room for 65,535 values. */
const MOST_ROWS_PER_INSERT = 5000;
const MOST_PARTITIONS_PER_POLL = 64;
const COLUMNS = "part, pos, ts, record_key, record_value, headers";

type Row = [
  part: number,
  offset: number,
  timestamp: number,
  key: Buffer | null,
  value: Buffer | null,
  headers: string | null,
];
type Tables = ReturnType<typeof tableNames>;

export function tableNames(prefix: string) {
  return { records: `${prefix}records`, starts: `${prefix}starts`, progress: `${prefix}progress` };
}

function schemaOf({ records, starts, progress }: Tables): string[] {
  return [
    `${records} (
      part INT NOT NULL, pos BIGINT NOT NULL, ts BIGINT NOT NULL, highest_ts BIGINT NOT NULL,
      record_key LONGBLOB, record_value LONGBLOB, headers LONGTEXT CHARACTER SET utf8mb4,
      PRIMARY KEY (part, pos), INDEX by_time (part, highest_ts, pos))`,
    // A partition whose rows are all deleted still has its offsets.
    `${starts} (part INT PRIMARY KEY, pos BIGINT NOT NULL)`,
    `${progress} (name VARBINARY(1024), part INT, pos BIGINT NOT NULL, PRIMARY KEY (name, part))`,
  ].map((table) => `CREATE TABLE IF NOT EXISTS ${table} ENGINE=InnoDB`);
}

export async function connectTables(
  address: ServerAddress,
  request: ConnectRequest,
): Promise<ServerEngine> {
  const { prefix, topics, partitions, options, timeoutMs } = request;
  const tables = tableNames(prefix);
  const sessions: Session[] = [];
  const close = async () => {
    await Promise.all(sessions.splice(0).map((each) => each.close()));
  };
  // As many again read, so that no lookup waits behind a commit.
  const writers = Math.min(Number(options.connections), topics.length * partitions);
  try {
    while (sessions.length < 2 * writers) {
      sessions.push(await Session.open(address, timeoutMs));
      // Otherwise a deletion would lock the gap in which the partition before it appends.
      await sessions.at(-1)!.query("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
    }
    for (const statement of schemaOf(tables)) await sessions[0]!.query(statement);
  } catch (error) {
    await close();
    throw error;
  }

  const size = new RecordSize(request);
  const opened = new Map<number, Promise<NumberedPartition>>();
  const syncsOnRequest = request.isPrivate && request.sync !== "every-batch";
  return {
    maxInFlight: MAX_IN_FLIGHT,
    partition(topic, index) {
      const part = numberOf(request, { topic, index });
      const [writer, reader] = [sessions[part % writers]!, sessions[writers + (part % writers)]!];
      if (!opened.has(part)) opened.set(part, new Rows(writer, reader, tables, part).open(size));
      return opened.get(part)!;
    },
    subscribe: async (wanted) =>
      new Poller(await Session.open(address, timeoutMs), request, wanted),
    async sync() {
      if (syncsOnRequest) await syncRedoLog(sessions.at(-1)!, tables);
    },
    close,
  };
}

/** MariaDB's FLUSH ENGINE LOGS makes no sync. One commit that is synced takes all earlier ones with it. */
async function syncRedoLog(session: Session, { starts }: Tables): Promise<void> {
  await Promise.all([
    session.query("SET GLOBAL innodb_flush_log_at_trx_commit = 1"),
    session.query(`INSERT INTO ${starts} VALUES (-1, 0) ON DUPLICATE KEY UPDATE pos = pos + 1`),
    session.query("SET GLOBAL innodb_flush_log_at_trx_commit = 2"),
  ]);
}

function numberOf({ topics, partitions }: ConnectRequest, { topic, index }: PartitionName): number {
  return topics.indexOf(topic) * partitions + index;
}

class Rows implements RecordTable {
  readonly #writer: Session;
  readonly #reader: Session;
  readonly #tables: Tables;
  readonly #part: number;
  #highestTimestamp = 0;

  constructor(writer: Session, reader: Session, tables: Tables, part: number) {
    this.#writer = writer;
    this.#reader = reader;
    this.#tables = tables;
    this.#part = part;
  }

  async open(size: RecordSize): Promise<NumberedPartition> {
    const { records, starts } = this.#tables;
    const [start] = await this.#reader.execute<[number]>(
      `SELECT pos FROM ${starts} WHERE part = ?`,
      [this.#part],
    );
    const [last] = await this.#reader.execute<[number, number]>(
      `SELECT pos, highest_ts FROM ${records} WHERE part = ? ORDER BY pos DESC LIMIT 1`,
      [this.#part],
    );
    this.#highestTimestamp = last?.[1] ?? 0;
    const startOffset = start?.[0] ?? 0;
    return new NumberedPartition(this, size, startOffset, last ? last[0] + 1 : startOffset);
  }

  insert(firstOffset: number, records: readonly NewRecord[]): Promise<unknown> {
    const statements: Statement[] = [];
    for (let from = 0; from < records.length; from += MOST_ROWS_PER_INSERT) {
      const count = Math.min(MOST_ROWS_PER_INSERT, records.length - from);
      const values: Statement[1] = [];
      for (let at = from; at < from + count; at++) {
        const { timestamp, key, value, headers } = records[at]!;
        this.#highestTimestamp = Math.max(this.#highestTimestamp, timestamp);
        values.push(this.#part, firstOffset + at, timestamp);
        values.push(key ? asBuffer(key) : null, value && asBuffer(value), headerText(headers));
        values.push(this.#highestTimestamp);
      }
      const rows = ",(?,?,?,?,?,?,?)".repeat(count).slice(1);
      statements.push([
        `INSERT INTO ${this.#tables.records} (${COLUMNS}, highest_ts) VALUES ${rows}`,
        values,
      ]);
    }
    return this.#writer.transact(statements);
  }

  async range(offset: number, count: number): Promise<StoredRecord[]> {
    const rows = await this.#reader.execute<Row>(
      `SELECT ${COLUMNS} FROM ${this.#tables.records} FORCE INDEX (PRIMARY) WHERE part = ? AND pos BETWEEN ? AND ? ORDER BY pos`,
      [this.#part, offset, offset + count - 1],
    );
    return rows.map(recordOf);
  }

  async offsetForTime(timestamp: number): Promise<number | null> {
    const { records } = this.#tables;
    const [first] = await this.#reader.execute<[number, number]>(
      `SELECT pos, ts FROM ${records} FORCE INDEX (by_time) WHERE part = ? AND highest_ts >= ? ORDER BY highest_ts, pos LIMIT 1`,
      [this.#part, timestamp],
    );
    if (first === undefined || first[1] >= timestamp) return first?.[0] ?? null;
    // The record that set this highest timestamp has been deleted.
    const [later] = await this.#reader.execute<[number]>(
      `SELECT pos FROM ${records} FORCE INDEX (PRIMARY) WHERE part = ? AND pos > ? AND ts >= ? ORDER BY pos LIMIT 1`,
      [this.#part, first[0], timestamp],
    );
    return later?.[0] ?? null;
  }

  deleteBefore(offset: number, startOffset: number): Promise<unknown> {
    const { records, starts } = this.#tables;
    return this.#writer.transact([
      // The lower bound skips rows that are deleted but not yet purged.
      [
        `DELETE FROM ${records} WHERE part = ? AND pos >= ? AND pos < ?`,
        [this.#part, startOffset, offset],
      ],
      [`REPLACE INTO ${starts} VALUES (?, ?)`, [this.#part, offset]],
    ]);
  }
}

/** MySQL cannot tell a client of new rows, so it asks. Under durable delivery it stores its offsets. */
class Poller implements ServerConsumer {
  readonly #session: Session;
  readonly #tables: Tables;
  readonly #wanted: ConsumerRequest;
  readonly #pauseMs: number;
  readonly #size: RecordSize;
  /** In the table's order. */
  readonly #positions: (PartitionName & { part: number; offset: number; stored: number })[];
  #nextPosition = 0;
  #isClosed = false;

  constructor(session: Session, request: ConnectRequest, wanted: ConsumerRequest) {
    this.#session = session;
    this.#tables = tableNames(request.prefix);
    this.#wanted = wanted;
    this.#pauseMs = Number(request.options.pollMs);
    this.#size = new RecordSize(request);
    this.#positions = wanted.partitions
      .map((each) => ({ ...each, part: numberOf(request, each), stored: each.offset }))
      .sort((left, right) => left.part - right.part);
  }

  async poll(): Promise<Fetched[]> {
    await this.#storeProgress();
    const deadline = performance.now() + LONGEST_POLL_MS;
    for (; performance.now() < deadline && !this.#isClosed; await sleep(this.#pauseMs)) {
      // Once round, from wherever the last poll ended.
      for (let asked = 0; asked < this.#positions.length && !this.#isClosed; ) {
        const count = Math.min(
          MOST_PARTITIONS_PER_POLL,
          this.#positions.length - this.#nextPosition,
        );
        const fetched = await this.#fetch(count);
        if (fetched.length > 0) return fetched;
        asked += count;
      }
    }
    return [];
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#storeProgress().finally(() => this.#session.close());
  }

  async #fetch(partitions: number): Promise<Fetched[]> {
    const first = this.#nextPosition;
    const some = this.#positions.slice(first, first + partitions);
    const limit = this.#size.countIn(this.#wanted.fetchBytes);
    const ranges = some.map(() => "(part = ? AND pos >= ?)").join(" OR ");
    const rows = await this.#session.execute<Row>(
      `SELECT ${COLUMNS} FROM ${this.#tables.records} FORCE INDEX (PRIMARY) WHERE ${ranges} ORDER BY part, pos LIMIT ?`,
      // MySQL refuses a limit that is sent as a floating-point number.
      [...some.flatMap(({ part, offset }) => [part, offset]), String(limit)],
    );
    if (this.#isClosed) return [];
    // A full answer may have left out later partitions, so they come first next time.
    const lastPart = rows.length === limit ? rows.at(-1)![0] : some.at(-1)!.part;
    this.#nextPosition =
      (first + some.findIndex(({ part }) => part === lastPart) + 1) % this.#positions.length;

    let at = 0;
    return some.flatMap((position) => {
      const records: StoredRecord[] = [];
      while (rows[at]?.[0] === position.part) records.push(recordOf(rows[at++]!));
      if (records.length === 0) return [];
      position.offset = records.at(-1)!.offset + 1;
      this.#size.learnFrom(records);
      return { topic: position.topic, index: position.index, records };
    });
  }

  async #storeProgress(): Promise<void> {
    const { group, acknowledgeEvery } = this.#wanted;
    if (acknowledgeEvery === undefined) return;
    const sql = `REPLACE INTO ${this.#tables.progress} VALUES (?, ?, ?)`;
    const stored: Promise<unknown>[] = [];
    for (const position of this.#positions) {
      while (position.stored < position.offset) {
        position.stored = Math.min(position.offset, position.stored + acknowledgeEvery);
        stored.push(this.#session.execute(sql, [group, position.part, position.stored]));
      }
    }
    await Promise.all(stored);
  }
}

function recordOf([, offset, timestamp, key, value, headers]: Row): StoredRecord {
  return { offset, timestamp, key, value, headers: headers === null ? [] : headersOf(headers) };
}

/** As JSON: pairs of a name and a value in Base64. */
function headerText(headers: readonly Header[] | undefined): string | null {
  if (!headers?.length) return null;
  return JSON.stringify(
    headers.map(({ key, value }) => [key, value && asBuffer(value).toString("base64")]),
  );
}

function headersOf(text: string): Header[] {
  const pairs = JSON.parse(text) as [string, string | null][];
  return pairs.map(([key, value]) => ({
    key,
    value: value === null ? null : Buffer.from(value, "base64"),
  }));
}
