// The requests that move no records: for topics, offsets and groups.

import {
  type Broker,
  ConfigResourceTypes,
  createTopicsV7,
  deleteGroupsV2,
  deleteRecordsV2,
  deleteTopicsV6,
  describeConfigsV4,
  findCoordinatorV4,
  listGroupsV4,
  listOffsetsV6,
  metadataV9,
  offsetCommitV8,
  ProtocolError,
} from "@platformatic/kafka";
import type { PartitionName } from "../../../contract.ts";
import { nameText } from "../../../shared/store/arguments.ts";
import { byTopic, type Cluster, refusalOf, responseOf } from "./cluster.ts";

export interface Position extends PartitionName {
  offset: number;
}

export interface TopicSettings {
  /** -1 for the cluster's default. */
  replicas: number;
  /** By Kafka's own names, such as `segment.bytes`. */
  configs: Readonly<Record<string, string>>;
}

/** In place of a timestamp, these ask for a partition's start and end. */
export const EARLIEST = -2;
export const LATEST = -1;

/** Creates the topic unless it is there, and waits until its partitions are known. */
export async function ensureTopic(
  cluster: Cluster,
  name: string,
  count: number,
  { replicas, configs }: TopicSettings,
): Promise<void> {
  const { timeoutMs } = cluster.access;
  const topic = {
    name,
    numPartitions: count,
    replicationFactor: replicas,
    assignments: [],
    configs: Object.entries(configs).map(([key, value]) => ({ name: key, value })),
  };
  cluster.track(name);
  await cluster.retrying(`create the topic ${name}`, async () => {
    await cluster.refresh();
    if (cluster.partitionCount(name) >= count) return;
    const controller = await cluster.toController();
    // An earlier attempt may have done it, which the broker that we asked had not yet heard.
    await createTopicsV7.api
      .async(controller, [topic], timeoutMs, false)
      .catch(allowing("TOPIC_ALREADY_EXISTS"));
    await cluster.refresh();
    if (cluster.partitionCount(name) < count) throw new ProtocolError("UNKNOWN_TOPIC_OR_PARTITION");
  });
}

/** These settings of one broker, by name. */
export async function brokerSettings(
  cluster: Cluster,
  configurationKeys: string[],
): Promise<Map<string, string | null | undefined>> {
  const resourceName = String(cluster.controllerId);
  const resource = { resourceType: ConfigResourceTypes.BROKER, resourceName, configurationKeys };
  const broker = await cluster.toController();
  const { results } = await describeConfigsV4.api.async(broker, [resource], false, false);
  return new Map(results[0]!.configs.map(({ name, value }) => [name, value]));
}

/** The lowest offset whose timestamp is at or after this one, or -1. */
export function offsetAt(
  cluster: Cluster,
  partition: PartitionName,
  timestamp: number,
): Promise<number> {
  const { topic: name, index: partitionIndex } = partition;
  const partitions = [{ partitionIndex, currentLeaderEpoch: -1, timestamp: BigInt(timestamp) }];
  return cluster.retrying(`look up an offset of ${nameText(partition)}`, async () => {
    const leader = await cluster.toLeader(partition);
    const { topics } = await listOffsetsV6.api.async(leader, -1, 0, [{ name, partitions }]);
    return Number(topics[0]!.partitions[0]!.offset);
  });
}

export async function deleteRecords(cluster: Cluster, before: Position): Promise<void> {
  const partitions = [{ partitionIndex: before.index, offset: BigInt(before.offset) }];
  const topics = [{ name: before.topic, partitions }];
  await cluster.retrying(`delete records of ${nameText(before)}`, async () =>
    deleteRecordsV2.api.async(await cluster.toLeader(before), topics, cluster.access.timeoutMs),
  );
}

/** Where a group has got to, as the broker stores it in its topic of offsets. */
export class GroupOffsets {
  readonly #cluster: Cluster;
  readonly #group: string;
  #coordinator: Broker | null = null;

  constructor(cluster: Cluster, group: string) {
    this.#cluster = cluster;
    this.#group = group;
  }

  /** With no positions it only finds the coordinator, which the first time creates that topic. */
  async commit(positions: readonly Position[]): Promise<void> {
    const topics = byTopic(positions).map(([name, partitions]) => ({
      name,
      partitions: partitions.map(({ index, offset }) => ({
        partitionIndex: index,
        committedOffset: BigInt(offset),
        committedLeaderEpoch: -1,
      })),
    }));
    await this.#cluster.retrying(`commit the offsets of ${this.#group}`, async () => {
      const coordinator = this.#coordinator ?? (await this.#findCoordinator());
      this.#coordinator = null;
      if (topics.length > 0) {
        const connection = await this.#cluster.to(coordinator);
        await offsetCommitV8.api.async(connection, this.#group, -1, "", null, topics);
      }
      this.#coordinator = coordinator;
    });
  }

  async #findCoordinator(): Promise<Broker> {
    const broker = await this.#cluster.toController();
    return (await findCoordinatorV4.api.async(broker, 0, [this.#group])).coordinators[0]!;
  }
}

/** Deletes the groups and topics whose names begin with the prefix. */
export async function removeAll(cluster: Cluster, prefix: string): Promise<void> {
  await cluster.retrying(`remove the topics ${prefix}*`, async () => {
    const controller = await cluster.toController();
    const { topics } = await metadataV9.api
      .async(controller, null, false, false)
      .catch(responseOf<metadataV9.MetadataResponse>);
    const ours = topics.flatMap(({ name }) => (name?.startsWith(prefix) ? [{ name }] : []));
    if (ours.length > 0) await deleteTopicsV6.api.async(controller, ours, cluster.access.timeoutMs);
  });
  await cluster.retrying(`remove the groups ${prefix}*`, async () => {
    // Each broker lists the groups that it coordinates.
    for (const broker of cluster.brokers) {
      const connection = await cluster.to(broker);
      const { groups } = await listGroupsV4.api.async(connection, [], []);
      const ours = groups.map(({ groupId }) => groupId).filter((id) => id.startsWith(prefix));
      if (ours.length === 0) continue;
      await deleteGroupsV2.api.async(connection, ours).catch(allowing("GROUP_ID_NOT_FOUND"));
    }
  });
}

function allowing(...refusals: string[]): (error: unknown) => void {
  return (error) => {
    if (!refusals.includes(refusalOf(error) ?? "")) throw error;
  };
}
