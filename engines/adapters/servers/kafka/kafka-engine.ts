// A Kafka cluster behind the contract. Our topics and groups are Kafka's, with a prefix to their names.

import type {
  NewRecord,
  Partition,
  PartitionName,
  ReadLimit,
  StoredRecord,
} from "../../../contract.ts";
import { invalid } from "../../../errors.ts";
import {
  checkLimit,
  checkOffset,
  checkWholeNumber,
  nameText,
  readLimitOf,
  startOffsetOf,
} from "../../../shared/store/arguments.ts";
import type { ConsumerRequest, ServerConsumer, ServerEngine } from "../server-engine.ts";
import {
  deleteRecords,
  EARLIEST,
  ensureTopic,
  GroupOffsets,
  LATEST,
  offsetAt,
  type TopicSettings,
} from "./admin.ts";
import { Cluster, type ClusterAccess } from "./cluster.ts";
import { Consumer, fetchOnce, readOnce } from "./consumer.ts";
import { type Appender, Producer, type ProducerSettings } from "./producer.ts";

export interface KafkaSettings extends ProducerSettings, TopicSettings {
  prefix: string;
  topics: readonly string[];
  /** For each topic. */
  partitions: number;
}

export class KafkaEngine implements ServerEngine {
  /** Enough small appends to fill the batches of every request in flight. */
  readonly maxInFlight = 256;
  readonly cluster: Cluster;
  readonly #producer: Producer;
  readonly #settings: KafkaSettings;
  readonly #partitions = new Map<string, Promise<Partition>>();
  readonly #consumers = new Set<Consumer>();

  private constructor(cluster: Cluster, producer: Producer, settings: KafkaSettings) {
    this.cluster = cluster;
    this.#producer = producer;
    this.#settings = settings;
  }

  /** Creates the topics that are not there yet. */
  static async connect(access: ClusterAccess, settings: KafkaSettings): Promise<KafkaEngine> {
    const cluster = await Cluster.connect(access);
    try {
      for (const topic of settings.topics) {
        await ensureTopic(cluster, settings.prefix + topic, settings.partitions, settings);
      }
      return new KafkaEngine(cluster, await Producer.start(cluster, settings), settings);
    } catch (error) {
      cluster.close();
      throw error;
    }
  }

  async partition(topic: string, index: number, options?: { startOffset?: number }) {
    const { prefix, topics, partitions } = this.#settings;
    if (startOffsetOf(options) !== 0) throw invalid("a Kafka partition starts at offset 0");
    if (!topics.includes(topic) || !(index >= 0 && index < partitions)) {
      throw invalid(`kafka was not connected with the partition ${nameText({ topic, index })}`);
    }
    const name = { topic: prefix + topic, index };
    const opened =
      this.#partitions.get(nameText(name)) ??
      KafkaPartition.open(this.cluster, this.#producer, name);
    this.#partitions.set(nameText(name), opened);
    return opened;
  }

  async subscribe(request: ConsumerRequest): Promise<ServerConsumer> {
    const { prefix } = this.#settings;
    const commits = request.acknowledgeEvery !== undefined;
    const offsets = commits ? new GroupOffsets(this.cluster, prefix + request.group) : null;
    await offsets?.commit([]);
    const partitions = request.partitions.map((each) => ({ ...each, topic: prefix + each.topic }));
    const consumer = new Consumer(this.cluster, { ...request, partitions }, offsets);
    this.#consumers.add(consumer);
    return {
      poll: async () =>
        (await consumer.poll()).map((each) => ({
          ...each,
          topic: each.topic.slice(prefix.length),
        })),
      close: () => {
        this.#consumers.delete(consumer);
        return consumer.close();
      },
    };
  }

  /** Kafka has no request for this. With `flush.messages=1`, all that it has acknowledged is synced. */
  sync(): void {}

  async close(): Promise<void> {
    this.#producer.close();
    this.cluster.close();
    await Promise.allSettled([...this.#consumers].map((consumer) => consumer.close()));
  }
}

class KafkaPartition implements Partition {
  startOffset = 0;
  /** As far as appends have been acknowledged. */
  endOffset = 0;
  readonly #cluster: Cluster;
  readonly #name: PartitionName;
  readonly #appender: Appender;

  private constructor(cluster: Cluster, producer: Producer, name: PartitionName) {
    this.#cluster = cluster;
    this.#name = name;
    this.#appender = producer.appenderFor(name);
  }

  static async open(cluster: Cluster, producer: Producer, name: PartitionName): Promise<Partition> {
    const partition = new KafkaPartition(cluster, producer, name);
    [partition.startOffset, partition.endOffset] = await Promise.all([
      offsetAt(cluster, name, EARLIEST),
      offsetAt(cluster, name, LATEST),
    ]);
    return partition;
  }

  async append(records: readonly NewRecord[]): Promise<number> {
    const offset = await this.#appender.records(records);
    this.endOffset = offset + records.length;
    return offset;
  }

  async appendEncoded(bytes: Uint8Array): Promise<number> {
    const { offset, recordCount } = await this.#appender.batches(bytes);
    this.endOffset = Math.max(this.endOffset, offset + recordCount);
    return offset;
  }

  async fetch(offset: number, maxBytes: number): Promise<Uint8Array> {
    checkLimit("maxBytes", maxBytes, 0);
    checkOffset(offset, this.startOffset, this);
    if (offset === this.endOffset) return new Uint8Array(0);
    return fetchOnce(this.#cluster, { ...this.#name, offset }, maxBytes);
  }

  async read(offset: number, limit?: ReadLimit): Promise<readonly StoredRecord[]> {
    const { maxRecords, maxBytes } = readLimitOf(limit);
    checkOffset(offset, this.startOffset, this);
    if (offset === this.endOffset) return [];
    // The broker may already hold records whose acknowledgement is on its way.
    const most = Math.min(maxRecords, this.endOffset - offset);
    return readOnce(this.#cluster, { ...this.#name, offset }, most, maxBytes);
  }

  async offsetForTime(timestamp: number): Promise<number | null> {
    checkWholeNumber("a timestamp", timestamp);
    const offset = await offsetAt(this.#cluster, this.#name, timestamp);
    return offset < 0 ? null : offset;
  }

  async deleteBefore(offset: number): Promise<void> {
    checkOffset(offset, 0, this);
    if (offset <= this.startOffset) return;
    await deleteRecords(this.#cluster, { ...this.#name, offset });
    this.startOffset = Math.max(this.startOffset, offset);
  }
}
