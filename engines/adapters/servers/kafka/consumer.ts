// Reads from Kafka: one fetch for a lookup, and a consumer that long-polls as Kafka's own does.
//
// The consumer is assigned its partitions, as by Java's `assign`. It keeps one fetch waiting at each
// of their leaders, and sends the next before it hands over the records of the last.

import { type Broker, createAPI, ProtocolError, type Reader, Writer } from "@platformatic/kafka";
import type { PartitionName, StoredRecord } from "../../../contract.ts";
import { EngineError } from "../../../errors.ts";
import { BATCH_HEADER_BYTES, BatchHeader, CONTROL } from "../../../shared/records/kafka-batch.ts";
import { RecordCursor } from "../../../shared/records/record-cursor.ts";
import { nameText } from "../../../shared/store/arguments.ts";
import {
  type ConsumerRequest,
  type Fetched,
  LONGEST_POLL_MS,
  type ServerConsumer,
} from "../server-engine.ts";
import { EARLIEST, type GroupOffsets, offsetAt, type Position } from "./admin.ts";
import { addressOf, byTopic, type Cluster, Connections, failure, mayPass } from "./cluster.ts";

/** Kafka's `fetch.max.bytes`. */
const RESPONSE_BYTES = 50 * 2 ** 20;

/** The records from an offset on that one fetch gives, within the limits, and at least one. */
export async function readOnce(
  cluster: Cluster,
  position: Position,
  maxRecords: number,
  maxBytes: number,
): Promise<StoredRecord[]> {
  // However little is asked for, the broker sends the first batch whole.
  const batches = await ask(cluster, position, maxRecords === 1 ? 1 : maxBytes);
  return decode(batches, position, maxRecords, maxBytes);
}

export async function fetchOnce(
  cluster: Cluster,
  position: Position,
  maxBytes: number,
): Promise<Uint8Array> {
  return wholeBatches(await ask(cluster, position, maxBytes), position).batches;
}

function ask(cluster: Cluster, position: Position, maxBytes: number): Promise<Buffer> {
  const fetchBytes = Math.min(Math.max(maxBytes, 1), RESPONSE_BYTES);
  return cluster.retrying(`read ${nameText(position)}`, async () => {
    const [answer] = await fetch.async(await cluster.toLeader(position), [position], fetchBytes, 0);
    if (answer!.errorCode !== 0) throw new ProtocolError(answer!.errorCode);
    return answer!.batches;
  });
}

export class Consumer implements ServerConsumer {
  readonly #cluster: Cluster;
  readonly #connections: Connections;
  readonly #fetchBytes: number;
  /** The most that a poll gives of a partition, as Kafka's `max.poll.records`. */
  readonly #pollRecords: number;
  readonly #offsets: GroupOffsets | null;
  readonly #givesBatches: boolean;
  /** Where each partition's next fetch begins. One that gave records goes last, so none starves. */
  readonly #positions = new Map<string, Position>();
  /** The partitions that a fetch is asking for, or whose records wait in `#arrived`. */
  readonly #busy = new Set<Position>();
  /** The addresses of the brokers at which a fetch waits. */
  readonly #asked = new Set<string>();
  #arrived: Fetched[] = [];
  #given: readonly Fetched[] = [];
  #failingSince: number | null = null;
  #failure: EngineError | null = null;
  #wake = () => {};
  #isClosed = false;

  /** With `offsets`, each poll first commits what the one before gave. */
  constructor(cluster: Cluster, request: ConsumerRequest, offsets: GroupOffsets | null) {
    this.#cluster = cluster;
    this.#connections = new Connections(cluster.access);
    this.#fetchBytes = Math.min(request.fetchBytes, RESPONSE_BYTES);
    this.#pollRecords = request.acknowledgeEvery ?? Infinity;
    this.#offsets = offsets;
    this.#givesBatches = request.encoded === true;
    for (const position of request.partitions) {
      this.#positions.set(nameText(position), { ...position });
    }
  }

  async poll(): Promise<readonly Fetched[]> {
    await this.#commit();
    if (this.#arrived.length === 0 && this.#failure === null && !this.#isClosed) {
      this.#fetchMore();
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, LONGEST_POLL_MS);
        this.#wake = () => resolve(clearTimeout(timer));
      });
    }
    if (this.#isClosed) return [];
    if (this.#failure !== null) throw this.#failure;
    this.#given = this.#arrived.splice(0).map((fetched) => this.#takeStep(fetched));
    if (this.#arrived.length === 0) this.#fetchMore();
    return this.#given;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#connections.close();
    this.#wake();
    await this.#commit();
  }

  /** Gives one poll's worth, and leaves the rest for the next. */
  #takeStep(fetched: Fetched): Fetched {
    const { records } = fetched;
    if (records.length <= this.#pollRecords) {
      this.#busy.delete(this.#positionOf(fetched));
      return fetched;
    }
    this.#arrived.push({ ...fetched, records: records.slice(this.#pollRecords) });
    return { ...fetched, records: records.slice(0, this.#pollRecords) };
  }

  async #commit(): Promise<void> {
    const given = this.#given;
    this.#given = [];
    if (this.#offsets === null || given.length === 0) return;
    await this.#offsets.commit(
      given.map(({ topic, index, records }) => ({
        topic,
        index,
        offset: records.at(-1)!.offset + 1,
      })),
    );
  }

  #fetchMore(): void {
    if (this.#isClosed || this.#failure !== null) return;
    const wanted = new Map<Broker | undefined, Position[]>();
    for (const position of this.#positions.values()) {
      if (this.#busy.has(position)) continue;
      const leader = this.#cluster.leaderOf(position);
      if (wanted.has(leader)) wanted.get(leader)!.push(position);
      else wanted.set(leader, [position]);
    }
    for (const [leader, positions] of wanted) void this.#fetchFrom(leader, positions);
  }

  async #fetchFrom(leader: Broker | undefined, positions: Position[]): Promise<void> {
    const address = leader === undefined ? "" : addressOf(leader);
    if (this.#asked.has(address)) return;
    this.#asked.add(address);
    for (const position of positions) this.#busy.add(position);
    const idle = new Set(positions);
    try {
      const connection = await this.#cluster.toLeader(positions[0]!, this.#connections);
      const answers = await fetch.async(connection, positions, this.#fetchBytes, LONGEST_POLL_MS);
      for (const answer of answers)
        if (this.#receive(answer)) idle.delete(this.#positionOf(answer));
      for (const answer of answers) if (answer.errorCode !== 0) await this.#skipDeleted(answer);
      this.#failingSince = null;
    } catch (error) {
      this.#failingSince ??= performance.now();
      const isOver = this.#cluster.isOverdue(this.#failingSince);
      if (isOver || !mayPass(error)) this.#failure = failure("fetch", error);
      else if (!this.#isClosed) await this.#cluster.backOff();
    }
    this.#asked.delete(address);
    for (const position of idle) this.#busy.delete(position);
    // With records to hand over, the next fetch waits for `poll`, so that it can ask for their partitions too.
    if (this.#arrived.length > 0 || this.#failure !== null) this.#wake();
    else this.#fetchMore();
  }

  #positionOf(name: PartitionName): Position {
    return this.#positions.get(nameText(name))!;
  }

  /** Returns whether the answer held any records. */
  #receive(answer: FetchAnswer): boolean {
    if (answer.batches.length === 0) return false;
    const position = this.#positionOf(answer);
    const { topic, index, offset } = position;
    if (this.#givesBatches) {
      const { batches, endOffset } = wholeBatches(answer.batches, position);
      if (batches.length === 0) return false;
      position.offset = endOffset;
      this.#arrived.push({ topic, index, records: [], encoded: { offset, batches } });
    } else {
      const records = decode(answer.batches, position, Infinity, Infinity);
      if (records.length === 0) return false;
      position.offset = records.at(-1)!.offset + 1;
      this.#arrived.push({ topic, index, records });
    }
    this.#positions.delete(nameText(position));
    this.#positions.set(nameText(position), position);
    return true;
  }

  /** If retention has overtaken us, goes on from the start, as `auto.offset.reset=earliest`. Else throws. */
  async #skipDeleted(answer: FetchAnswer): Promise<void> {
    const refusal = new ProtocolError(answer.errorCode);
    if (refusal.apiId !== "OFFSET_OUT_OF_RANGE") throw refusal;
    const position = this.#positionOf(answer);
    const startOffset = await offsetAt(this.#cluster, position, EARLIEST);
    if (startOffset <= position.offset) throw refusal;
    position.offset = startOffset;
  }
}

/** Checks the batches, and leaves out the last if the broker has cut it short. */
function wholeBatches(sent: Buffer, from: Position): { batches: Uint8Array; endOffset: number } {
  const header = new BatchHeader();
  let endOffset = from.offset;
  let end = 0;
  for (; end + BATCH_HEADER_BYTES <= sent.length; end += header.sizeBytes) {
    header.parseExtent(sent, end);
    if (end + header.sizeBytes > sent.length) break;
    if (!header.parseChecked(sent, end)) throw damagedBatch(header, from);
    endOffset = header.lastOffset + 1;
  }
  return { batches: new Uint8Array(sent.buffer, sent.byteOffset, end), endOffset };
}

/** The records from the position on. They are views of `batches`, whose last batch may be cut short. */
function decode(
  batches: Buffer,
  from: Position,
  maxRecords: number,
  maxBytes: number,
): StoredRecord[] {
  const records: StoredRecord[] = [];
  const header = new BatchHeader();
  const cursor = new RecordCursor();
  const bytes = new Uint8Array(batches.buffer, batches.byteOffset, batches.length);
  let payloadBytes = 0;
  for (let start = 0; start + BATCH_HEADER_BYTES <= bytes.length; start += header.sizeBytes) {
    header.parseExtent(bytes, start);
    if (start + header.sizeBytes > bytes.length) break;
    if (!header.parseChecked(bytes, start)) throw damagedBatch(header, from);
    if (header.attributes & CONTROL) continue;
    try {
      for (cursor.enter({ header, bytes, start, source: null }, from.offset); cursor.next(); ) {
        payloadBytes += cursor.payloadBytes;
        if (payloadBytes > maxBytes && records.length > 0) return records;
        if (records.push(cursor.toRecord()) === maxRecords) return records;
      }
    } catch (error) {
      throw error instanceof EngineError && error.code !== "IO"
        ? damagedBatch(header, from)
        : error;
    }
  }
  return records;
}

function damagedBatch({ baseOffset }: BatchHeader, from: Position): EngineError {
  const place = `at offset ${baseOffset} of ${nameText(from)}`;
  return new EngineError("CORRUPT", `kafka sent a damaged batch ${place}`);
}

// Fetch, version 11: the last without tagged fields, which the library cannot step over. Its own
// version would also decode every record of a batch, where a lookup needs one.

interface FetchAnswer extends PartitionName {
  errorCode: number;
  batches: Buffer;
}

const fetch = createAPI(1, 11, fetchRequest, fetchAnswers, false, false);

function fetchRequest(positions: Position[], partitionBytes: number, waitMs: number): Writer {
  const [replicaId, minBytes, readUncommitted, sessionId, sessionEpoch] = [-1, 1, 0, 0, -1];
  const [leaderEpoch, followerStartOffset, forgottenTopics, rack] = [-1, -1n, 0, ""];
  const topics = byTopic(positions);
  const request = Writer.create().appendInt32(replicaId).appendInt32(waitMs);
  request.appendInt32(minBytes).appendInt32(RESPONSE_BYTES).appendInt8(readUncommitted);
  request.appendInt32(sessionId).appendInt32(sessionEpoch).appendInt32(topics.length);
  for (const [topic, partitions] of topics) {
    request.appendString(topic, false).appendInt32(partitions.length);
    for (const { index, offset } of partitions) {
      request.appendInt32(index).appendInt32(leaderEpoch).appendInt64(BigInt(offset));
      request.appendInt64(followerStartOffset).appendInt32(partitionBytes);
    }
  }
  return request.appendInt32(forgottenTopics).appendString(rack, false);
}

function fetchAnswers(_id: number, _key: number, _version: number, response: Reader) {
  const answers: FetchAnswer[] = [];
  // The throttle time comes before the error, and the session's id after it.
  const requestError = response.skip(4).readInt16();
  if (requestError !== 0) throw new ProtocolError(requestError);
  for (let topics = response.skip(4).readInt32(); topics > 0; topics--) {
    const topic = response.readString(false);
    for (let partitions = response.readInt32(); partitions > 0; partitions--) {
      const index = response.readInt32();
      const errorCode = response.readInt16();
      // The high watermark, last stable offset and start offset; then the aborted transactions, and
      // the preferred replica.
      const abortedCount = Math.max(0, response.skip(3 * 8).readInt32());
      response.skip(16 * abortedCount + 4);
      const batches = response.readNullableBytes(false) ?? Buffer.alloc(0);
      answers.push({ topic, index, errorCode, batches });
    }
  }
  return answers;
}
