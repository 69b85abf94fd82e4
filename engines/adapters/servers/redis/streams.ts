// A log in Redis. Each partition is a stream and a sorted set:
//
//   PREFIXtopic:3         entry OFFSET-1 → t TIMESTAMP [k KEY] [v VALUE] [hNAME VALUE | nNAME ""]…
//   PREFIXtopic:3:times   every 64th offset, scored by the highest timestamp before it
//
// A stream's own ids could stand for time only if timestamps never went back, so they hold the offset.
// The sorted set is Kafka's time index: it says where a search may begin, in any order of timestamps.

import type { Redis } from "ioredis";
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
import { openConnection, rethrow } from "./connection.ts";

const INDEX_INTERVAL_RECORDS = 64;
const MAX_IN_FLIGHT = 256;
const [TIMESTAMP, KEY, VALUE, HEADER] = Buffer.from("tkvh");

type Entry = [id: Buffer, fields: Buffer[]];

export function streamKey(prefix: string, { topic, index }: PartitionName): string {
  return `${prefix}${topic}:${index}`;
}

export function timeIndexKey(stream: string): string {
  return `${stream}:times`;
}

export async function connectStreams(
  address: ServerAddress,
  request: ConnectRequest,
): Promise<ServerEngine> {
  // One connection keeps the appends in order, and Redis runs commands on one thread anyway.
  const redis = await openConnection(address, request.timeoutMs);
  const size = new RecordSize(request);
  const partitions = new Map<string, Promise<NumberedPartition>>();
  return {
    maxInFlight: MAX_IN_FLIGHT,
    partition(topic, index) {
      const key = streamKey(request.prefix, { topic, index });
      if (!partitions.has(key))
        partitions.set(key, new Stream(redis, key).open(size).catch(rethrow));
      return partitions.get(key)!;
    },
    async subscribe(wanted) {
      const own = await openConnection(address, request.timeoutMs);
      return new StreamConsumer(own, redis, request, wanted).join().catch(rethrow);
    },
    // It is asked only of a server whose acknowledgements follow its syncs.
    sync: () => redis.ping().then(() => {}, rethrow),
    close: () => redis.disconnect(),
  };
}

class Stream implements RecordTable {
  readonly #redis: Redis;
  readonly #key: string;
  #highestTimestamp = -1;

  constructor(redis: Redis, key: string) {
    this.#redis = redis;
    this.#key = key;
  }

  async open(size: RecordSize): Promise<NumberedPartition> {
    if ((await this.#redis.exists(this.#key)) === 0) return new NumberedPartition(this, size, 0, 0);
    const info = (await this.#redis.xinfo("STREAM", this.#key)) as unknown[];
    const field = (name: string) => String(info[info.indexOf(name) + 1]);
    const lastId = field("last-generated-id");
    const endOffset = lastId === "0-0" ? 0 : parseInt(lastId) + 1;
    const [indexed = 0, score = -1] = await this.#redis.zrevrange(
      timeIndexKey(this.#key),
      0,
      0,
      "WITHSCORES",
    );
    const rest = await this.range(Number(indexed), INDEX_INTERVAL_RECORDS);
    this.#highestTimestamp = Math.max(Number(score), ...rest.map(({ timestamp }) => timestamp));
    return new NumberedPartition(this, size, endOffset - Number(field("length")), endOffset);
  }

  async insert(firstOffset: number, records: readonly NewRecord[]): Promise<void> {
    const commands: Command[] = [];
    for (const [at, record] of records.entries()) {
      const offset = firstOffset + at;
      if (offset % INDEX_INTERVAL_RECORDS === 0) {
        // Equal scores are sorted as text.
        const member = String(offset).padStart(16, "0");
        commands.push(["zadd", timeIndexKey(this.#key), this.#highestTimestamp, member]);
      }
      this.#highestTimestamp = Math.max(this.#highestTimestamp, record.timestamp);
      commands.push(["xadd", this.#key, idOf(offset), ...fieldsOf(record)]);
    }
    await atomically(this.#redis, commands);
  }

  async range(offset: number, count: number): Promise<StoredRecord[]> {
    const entries = this.#redis.xrangeBuffer(this.#key, idOf(offset), "+", "COUNT", count);
    return (await entries.catch(rethrow)).map(recordOf);
  }

  async offsetForTime(timestamp: number, startOffset: number): Promise<number | null> {
    const [indexed = 0] = await this.#redis
      .zrevrangebyscore(timeIndexKey(this.#key), `(${timestamp}`, "-inf", "LIMIT", 0, 1)
      .catch(rethrow);
    for (let offset = Math.max(startOffset, Number(indexed)); ; ) {
      const records = await this.range(offset, INDEX_INTERVAL_RECORDS);
      const found = records.find((record) => record.timestamp >= timestamp);
      if (found !== undefined || records.length === 0) return found?.offset ?? null;
      offset = records.at(-1)!.offset + 1;
    }
  }

  deleteBefore(offset: number, startOffset: number): Promise<void> {
    const interval = (of: number) => Math.floor(of / INDEX_INTERVAL_RECORDS);
    const passedEntries = interval(offset) - interval(startOffset);
    const commands: Command[] = [["xtrim", this.#key, "MINID", idOf(offset)]];
    if (passedEntries > 0)
      commands.push(["zremrangebyrank", timeIndexKey(this.#key), 0, passedEntries - 1]);
    return atomically(this.#redis, commands);
  }
}

type Command = [name: string, ...values: (string | number | Buffer)[]];

async function atomically(redis: Redis, commands: Command[]): Promise<void> {
  const [name, ...values] = commands[0]!;
  if (commands.length === 1) {
    await redis.call(name, values).catch(rethrow);
    return;
  }
  const replies = await redis.multi(commands).exec().catch(rethrow);
  for (const [error] of replies!) if (error !== null) rethrow(error);
}

/** Blocks in XREAD. Under durable delivery it is in one of Redis's own groups, and sends XACK. */
class StreamConsumer implements ServerConsumer {
  readonly #redis: Redis;
  /** Its own connection may be blocked. */
  readonly #acknowledger: Redis;
  readonly #wanted: ConsumerRequest;
  readonly #size: RecordSize;
  /** By key. */
  readonly #positions: Map<string, PartitionName & { offset: number }>;
  #unacknowledged: [key: string, ids: Buffer[]][] = [];
  #isClosed = false;

  constructor(redis: Redis, acknowledger: Redis, request: ConnectRequest, wanted: ConsumerRequest) {
    this.#redis = redis;
    this.#acknowledger = acknowledger;
    this.#wanted = wanted;
    this.#size = new RecordSize(request);
    this.#positions = new Map(
      wanted.partitions.map((each) => [streamKey(request.prefix, each), { ...each }]),
    );
  }

  async join(): Promise<this> {
    const { group, acknowledgeEvery } = this.#wanted;
    if (acknowledgeEvery === undefined) return this;
    for (const [key, { offset }] of this.#positions) {
      await this.#redis
        .xgroup("CREATE", key, group, idBefore(offset), "MKSTREAM")
        .catch((error: Error) => {
          if (!error.message.startsWith("BUSYGROUP")) throw error;
          return this.#redis.xgroup("SETID", key, group, idBefore(offset));
        });
    }
    return this;
  }

  async poll(): Promise<Fetched[]> {
    await this.#acknowledge();
    const streams = await this.#read().catch((error) => (this.#isClosed ? null : rethrow(error)));
    return (streams ?? []).map(([name, entries]) => {
      const key = name.toString();
      const position = this.#positions.get(key)!;
      const records = entries.map(recordOf);
      position.offset = records.at(-1)!.offset + 1;
      this.#size.learnFrom(records);
      if (this.#wanted.acknowledgeEvery !== undefined)
        this.#unacknowledged.push([key, entries.map(([id]) => id)]);
      return { topic: position.topic, index: position.index, records };
    });
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    // Closing its end makes Redis drop a read that waits.
    this.#redis.disconnect();
    await this.#acknowledge();
  }

  #read(): Promise<[key: Buffer, entries: Entry[]][] | null> {
    const { group, acknowledgeEvery, fetchBytes } = this.#wanted;
    const isInGroup = acknowledgeEvery !== undefined;
    const ids = Array.from(this.#positions.values(), ({ offset }) =>
      isInGroup ? ">" : idBefore(offset),
    );
    // The count is for each stream.
    const count = this.#size.countIn(fetchBytes / ids.length);
    const rest = [
      "COUNT",
      count,
      "BLOCK",
      LONGEST_POLL_MS,
      "STREAMS",
      ...this.#positions.keys(),
      ...ids,
    ];
    const reply = isInGroup
      ? this.#redis.callBuffer("xreadgroup", ["GROUP", group, "loglab", ...rest])
      : this.#redis.callBuffer("xread", rest);
    return reply as Promise<[Buffer, Entry[]][] | null>;
  }

  async #acknowledge(): Promise<void> {
    const { group, acknowledgeEvery = Infinity } = this.#wanted;
    const replies: Promise<unknown>[] = [];
    for (const [key, ids] of this.#unacknowledged.splice(0)) {
      for (let at = 0; at < ids.length; at += acknowledgeEvery) {
        replies.push(
          this.#acknowledger.call("xack", [key, group, ...ids.slice(at, at + acknowledgeEvery)]),
        );
      }
    }
    await Promise.all(replies).catch(rethrow);
  }
}

/** No entry may have the id 0-0. */
function idOf(offset: number): string {
  return `${offset}-1`;
}

function idBefore(offset: number): string {
  return `${offset}-0`;
}

function fieldsOf({
  timestamp,
  key,
  value,
  headers = [],
}: NewRecord): (string | number | Buffer)[] {
  const fields: (string | number | Buffer)[] = ["t", timestamp];
  if (key) fields.push("k", asBuffer(key));
  if (value) fields.push("v", asBuffer(value));
  for (const header of headers) {
    if (header.value === null) fields.push(`n${header.key}`, "");
    else fields.push(`h${header.key}`, asBuffer(header.value));
  }
  return fields;
}

function recordOf([id, fields]: Entry): StoredRecord {
  const headers: Header[] = [];
  const offset = parseInt(id.toString("latin1"));
  const record: StoredRecord = { offset, timestamp: 0, key: null, value: null, headers };
  for (let at = 0; at < fields.length; at += 2) {
    const name = fields[at]!;
    const content = fields[at + 1]!;
    if (name[0] === TIMESTAMP) record.timestamp = Number(content.toString("latin1"));
    else if (name[0] === KEY) record.key = content;
    else if (name[0] === VALUE) record.value = content;
    else
      headers.push({ key: name.toString("utf8", 1), value: name[0] === HEADER ? content : null });
  }
  return record;
}
