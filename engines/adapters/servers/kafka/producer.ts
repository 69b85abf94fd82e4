// A producer that sends as Kafka's own does with `linger.ms=0`.
//
//   append → waits for its partition's turn → a batch → a request, with one batch of each partition
//
// Five requests to a broker may be in flight. Appends that come meanwhile share a batch, up to
// `batchBytes`. With `acks=all` it is idempotent: a batch carries a sequence number, by which the
// broker drops a repeat and refuses a gap. So a retry neither repeats nor reorders records. Batches
// that come encoded are sent as they are, and so have no sequence number.

import {
  type Broker,
  compressionsAlgorithms,
  createAPI,
  initProducerIdV3,
  ProtocolError,
  type Reader,
  Writer,
} from "@platformatic/kafka";
import type { NewRecord, PartitionName } from "../../../contract.ts";
import { crc32c } from "../../../shared/records/crc32c.ts";
import {
  ATTRIBUTES_AT,
  BATCH_HEADER_BYTES,
  CHECKSUM_AT,
  LEADER_EPOCH_AT,
  LENGTH_AT,
  PRODUCER_AT,
} from "../../../shared/records/kafka-batch.ts";
import { BatchWriter } from "../../../shared/records/kafka-records.ts";
import { IncomingBatches } from "../../../shared/records/stored-batches.ts";
import { checkBatch, FRAMING_BYTES, nameText } from "../../../shared/store/arguments.ts";
import {
  addressOf,
  byTopic,
  type Cluster,
  Connections,
  failure,
  mayPass,
  refusalOf,
} from "./cluster.ts";

export interface ProducerSettings {
  acks: "all" | "1";
  compression: keyof typeof compressionsAlgorithms;
  /** Kafka's `batch.size`. An append that is larger is still one batch. */
  batchBytes: number;
}

/** The broker remembers this many of a producer's batches, so idempotence allows no more. */
export const REQUESTS_IN_FLIGHT = 5;
/** Kafka's `max.request.size`. */
const REQUEST_BYTES = 2 ** 20;
/** About what a record takes in a batch, beside its key, value and headers. */
const RECORD_OVERHEAD_BYTES = 9;
const SEQUENCE_RANGE = 2 ** 31;
const BROKEN_SEQUENCE = ["OUT_OF_ORDER_SEQUENCE_NUMBER", "UNKNOWN_PRODUCER_ID"];

/** An append that fails may be in the log all the same. */
export interface Appender {
  records: (records: readonly NewRecord[]) => Promise<number>;
  batches: (bytes: Uint8Array) => Promise<{ offset: number; recordCount: number }>;
}

interface Append {
  /** Empty if it came as one encoded batch. */
  records: readonly NewRecord[];
  encoded?: Buffer;
  boundBytes: number;
  startedAt: number;
  resolve: (offset: number) => void;
  reject: (error: unknown) => void;
}

interface Batch extends PartitionName {
  queue: PartitionQueue;
  appends: Append[];
  /** Those that take a sequence number. */
  recordCount: number;
  bytes: Buffer;
  /** The producer's epoch that `bytes` carries. A retry under a later one needs new sequence numbers. */
  epoch: number;
}

/** What one partition has not had acknowledged, oldest first: `failed`, `sent`, `retries`, `waiting`. */
class PartitionQueue {
  readonly name: PartitionName;
  readonly sent: Batch[] = [];
  readonly failed: Batch[] = [];
  readonly retries: Batch[] = [];
  readonly waiting: Append[] = [];
  /** Why a batch failed. Nothing is sent until all in flight have an answer and we have backed off. */
  error: unknown = null;
  /**
   * The leader that acknowledged the last batch. Any other gets one batch at a time, since a leader
   * that does not know us yet takes any sequence number, even after it has refused the one before.
   */
  provenLeader: string | null = null;
  epoch: number;
  nextSequence = 0;

  constructor(name: PartitionName, epoch: number) {
    this.name = name;
    this.epoch = epoch;
  }

  get hasUnsent(): boolean {
    return this.retries.length + this.waiting.length > 0;
  }
}

export class Producer {
  readonly #cluster: Cluster;
  readonly #settings: ProducerSettings;
  readonly #identity: initProducerIdV3.InitProducerIdResponse | null;
  readonly #connections: Connections;
  readonly #writer = new BatchWriter(-1);
  readonly #incoming = new IncomingBatches();
  readonly #queues = new Map<string, PartitionQueue>();
  /** The queues with something to send, those that have waited longest first. */
  readonly #due = new Set<PartitionQueue>();
  /** By the broker's address. */
  readonly #requestsInFlight = new Map<string, number>();
  #isSendScheduled = false;

  private constructor(
    cluster: Cluster,
    settings: ProducerSettings,
    identity: initProducerIdV3.InitProducerIdResponse | null,
  ) {
    this.#cluster = cluster;
    this.#settings = settings;
    this.#identity = identity;
    this.#connections = new Connections(cluster.access);
  }

  static async start(cluster: Cluster, settings: ProducerSettings): Promise<Producer> {
    if (settings.acks === "1") return new Producer(cluster, settings, null);
    const identity = await cluster.retrying("get a producer id", async () =>
      initProducerIdV3.api.async(await cluster.toController(), null, 2 ** 31 - 1, -1n, -1),
    );
    return new Producer(cluster, settings, identity);
  }

  appenderFor(name: PartitionName): Appender {
    const queue =
      this.#queues.get(nameText(name)) ??
      new PartitionQueue(name, this.#identity?.producerEpoch ?? 0);
    this.#queues.set(nameText(name), queue);
    return {
      records: (records) => this.#enqueue(queue, records, checkBatch(records)),
      batches: (bytes) => this.#enqueueBatches(queue, bytes),
    };
  }

  /** A request holds one batch of a partition, so only a check here can refuse all for the sake of one. */
  async #enqueueBatches(queue: PartitionQueue, given: Uint8Array) {
    const batches = this.#incoming.accept(given, 0);
    const recordCount = batches.at(-1)!.endOffset;
    // The broker insists on a base offset of 0.
    const answers = batches.map(({ bytes }) =>
      this.#enqueue(queue, [], bytes.length, Buffer.from(bytes).fill(0, 0, LENGTH_AT)),
    );
    return { offset: (await Promise.all(answers))[0]!, recordCount };
  }

  #enqueue(
    queue: PartitionQueue,
    records: readonly NewRecord[],
    boundBytes: number,
    encoded?: Buffer,
  ): Promise<number> {
    return new Promise((resolve, reject) => {
      const startedAt = performance.now();
      queue.waiting.push({
        records,
        boundBytes,
        startedAt,
        resolve,
        reject,
        ...(encoded && { encoded }),
      });
      this.#due.add(queue);
      this.#scheduleSend();
    });
  }

  /** Appends that are not acknowledged fail. */
  close(): void {
    this.#connections.close();
  }

  /** Once the caller has issued all that it has, so that its appends share requests. */
  #scheduleSend(): void {
    if (this.#isSendScheduled) return;
    this.#isSendScheduled = true;
    process.nextTick(() => {
      this.#isSendScheduled = false;
      while (this.#sendOneRequestToEachBroker());
    });
  }

  /** Returns whether it sent any. */
  #sendOneRequestToEachBroker(): boolean {
    const requests = new Map<Broker, { batches: Batch[]; sizeBytes: number }>();
    const served: PartitionQueue[] = [];
    for (const queue of this.#due) {
      if (queue.error !== null) continue;
      const leader = this.#cluster.leaderOf(queue.name);
      if (leader === undefined) {
        queue.error = new ProtocolError("LEADER_NOT_AVAILABLE");
        if (queue.sent.length === 0) void this.#recover(queue);
        continue;
      }
      const address = addressOf(leader);
      if (this.#requestsInFlight.get(address) === REQUESTS_IN_FLIGHT) continue;
      if (queue.sent.length > 0 && queue.provenLeader !== address) continue;
      const request = requests.get(leader) ?? { batches: [], sizeBytes: 0 };
      if (request.sizeBytes >= REQUEST_BYTES) continue;
      const batch = this.#takeBatch(queue);
      request.batches.push(batch);
      request.sizeBytes += batch.bytes.length;
      requests.set(leader, request);
      served.push(queue);
    }
    for (const queue of served) {
      this.#due.delete(queue);
      if (queue.hasUnsent) this.#due.add(queue);
    }
    for (const [leader, { batches }] of requests) void this.#send(leader, batches);
    return served.length > 0;
  }

  #takeBatch(queue: PartitionQueue): Batch {
    const batch = queue.retries.shift() ?? this.#encode(queue);
    const hasSequence = this.#identity !== null && batch.appends[0]!.encoded === undefined;
    if (hasSequence && batch.epoch !== queue.epoch) {
      this.#writeSequence(batch.bytes, queue, batch.recordCount);
      writeChecksum(batch.bytes);
      batch.epoch = queue.epoch;
    }
    queue.sent.push(batch);
    return batch;
  }

  /** Gives the batch with this header the partition's next sequence numbers. */
  #writeSequence(header: Buffer, queue: PartitionQueue, recordCount: number): void {
    if (this.#identity === null) return;
    header.writeBigInt64BE(this.#identity.producerId, PRODUCER_AT);
    header.writeInt16BE(queue.epoch, PRODUCER_AT + 8);
    header.writeInt32BE(queue.nextSequence, PRODUCER_AT + 10);
    queue.nextSequence = (queue.nextSequence + recordCount) % SEQUENCE_RANGE;
  }

  /** Makes a batch of the oldest appends that wait. */
  #encode(queue: PartitionQueue): Batch {
    const { encoded: given } = queue.waiting[0]!;
    if (given !== undefined) {
      const appends = queue.waiting.splice(0, 1);
      return { ...queue.name, queue, appends, recordCount: 0, bytes: given, epoch: queue.epoch };
    }
    let count = 0;
    let boundBytes = 0;
    let sizeBytes = BATCH_HEADER_BYTES;
    for (const append of queue.waiting) {
      sizeBytes +=
        append.boundBytes - append.records.length * (FRAMING_BYTES - RECORD_OVERHEAD_BYTES);
      if (append.encoded || (count > 0 && sizeBytes > this.#settings.batchBytes)) break;
      boundBytes += append.boundBytes;
      count++;
    }
    const appends = queue.waiting.splice(0, count);
    const records = count === 1 ? appends[0]!.records : recordsOf(appends);
    this.#writeSequence(this.#writer.bytes, queue, records.length);
    this.#writer.encode(records, 0, boundBytes);
    const encoded = this.#writer.bytes.subarray(0, this.#writer.sizeBytes);
    const bytes = compress(encoded, this.#settings.compression);
    const { topic, index } = queue.name;
    return { topic, index, queue, appends, recordCount: records.length, bytes, epoch: queue.epoch };
  }

  async #send(leader: Broker, batches: Batch[]): Promise<void> {
    const address = addressOf(leader);
    const count = (change: number) =>
      this.#requestsInFlight.set(address, (this.#requestsInFlight.get(address) ?? 0) + change);
    const acks = this.#settings.acks === "all" ? -1 : 1;
    count(1);
    try {
      const connection = await this.#connections.to(leader);
      // Requests that are sent together share a system call.
      connection.socket.cork();
      process.nextTick(() => connection.socket.uncork());
      const answers = await produce.async(
        connection,
        acks,
        this.#cluster.access.timeoutMs,
        batches,
      );
      for (const batch of batches) {
        const answer = answers.get(nameText(batch)) ?? new ProtocolError("UNKNOWN_SERVER_ERROR");
        if (typeof answer === "number") this.#acknowledge(batch, answer, address);
        else this.#noteFailure(batch, answer);
      }
    } catch (error) {
      for (const batch of batches) this.#noteFailure(batch, error);
    }
    count(-1);
    this.#scheduleSend();
  }

  #acknowledge(batch: Batch, baseOffset: number, leader: string): void {
    let offset = baseOffset;
    for (const { records, resolve } of batch.appends) {
      resolve(offset);
      offset += records.length;
    }
    batch.queue.provenLeader = leader;
    this.#settle(batch);
  }

  #noteFailure(batch: Batch, error: unknown): void {
    batch.queue.error ??= error;
    batch.queue.failed.push(batch);
    this.#settle(batch);
  }

  #settle(batch: Batch): void {
    const { queue } = batch;
    queue.sent.splice(queue.sent.indexOf(batch), 1);
    if (queue.error !== null && queue.sent.length === 0) void this.#recover(queue);
  }

  /** Looks for the partition's leader again, and fails the appends that are beyond hope. */
  async #recover(queue: PartitionQueue): Promise<void> {
    queue.retries.unshift(...queue.failed.splice(0));
    queue.provenLeader = null;
    const isSequenceBroken = BROKEN_SEQUENCE.includes(refusalOf(queue.error) ?? "");
    const isFinal = !isSequenceBroken && !mayPass(queue.error);
    if (!isFinal) await this.#cluster.backOff();

    const isLost = (append?: Append) =>
      append !== undefined && (isFinal || this.#cluster.isOverdue(append.startedAt));
    const lost: Append[] = [];
    while (isLost(queue.retries[0]?.appends[0])) lost.push(...queue.retries.shift()!.appends);
    // A new epoch starts the sequence again, without the batches that will never fill their place.
    if (isSequenceBroken || lost.length > 0) {
      queue.epoch++;
      queue.nextSequence = 0;
    }
    while (isLost(queue.waiting[0])) lost.push(queue.waiting.shift()!);
    const error = failure(`append to ${nameText(queue.name)}`, queue.error);
    for (const { reject } of lost) reject(error);

    queue.error = null;
    if (queue.hasUnsent) this.#due.add(queue);
    else this.#due.delete(queue);
    this.#scheduleSend();
  }
}

function recordsOf(appends: readonly Append[]): NewRecord[] {
  const records: NewRecord[] = [];
  for (const append of appends) for (const record of append.records) records.push(record);
  return records;
}

/** A copy of the batch with its records compressed. */
function compress(batch: Buffer, codec: ProducerSettings["compression"]): Buffer {
  if (codec === "none") return Buffer.concat([batch]);
  const algorithm = compressionsAlgorithms[codec];
  const records = algorithm.compressSync(batch.subarray(BATCH_HEADER_BYTES));
  const compressed = Buffer.concat([batch.subarray(0, BATCH_HEADER_BYTES), records]);
  compressed.writeInt32BE(compressed.length - LEADER_EPOCH_AT, LENGTH_AT);
  compressed.writeInt16BE(algorithm.bitmask, ATTRIBUTES_AT);
  writeChecksum(compressed);
  return compressed;
}

function writeChecksum(batch: Buffer): void {
  batch.writeUInt32BE(crc32c(batch, ATTRIBUTES_AT, batch.length), CHECKSUM_AT);
}

// Produce, version 7, which has no tagged fields: the library cannot step over those. The
// library's own version encodes the records itself, with an object for each field.

const produce = createAPI(0, 7, produceRequest, produceAnswers, false, false);

function produceRequest(acks: number, timeoutMs: number, batches: Batch[]): Writer {
  const noTransaction = null;
  const topics = byTopic(batches);
  const request = Writer.create().appendString(noTransaction, false).appendInt16(acks);
  request.appendInt32(timeoutMs).appendInt32(topics.length);
  for (const [topic, partitions] of topics) {
    request.appendString(topic, false).appendInt32(partitions.length);
    for (const { index, bytes } of partitions) request.appendInt32(index).appendBytes(bytes, false);
  }
  return request;
}

/** By each partition's name, the offset that its batch got, or the refusal. */
function produceAnswers(_id: number, _key: number, _version: number, response: Reader) {
  const answers = new Map<string, number | ProtocolError>();
  for (let topics = response.readInt32(); topics > 0; topics--) {
    const topic = response.readString(false);
    for (let partitions = response.readInt32(); partitions > 0; partitions--) {
      const name = nameText({ topic, index: response.readInt32() });
      const errorCode = response.readInt16();
      const baseOffset = Number(response.readInt64());
      // The time of the append, and the log's start offset.
      response.skip(8 + 8);
      answers.set(name, errorCode === 0 ? baseOffset : new ProtocolError(errorCode));
    }
  }
  return answers;
}
