// A scenario on real Kafka brokers, with the model's placement, batches and times.
//
//   start → warm up → create the topics → produce, kill and restart → bring all back → read every record

import { setTimeout as sleep } from "node:timers/promises";
import { createTopicsV7 } from "@platformatic/kafka";
import { LATEST, offsetAt } from "../../../../engines/adapters/servers/kafka/admin.ts";
import { Brokers } from "../../../../engines/adapters/servers/kafka/brokers.ts";
import { Cluster } from "../../../../engines/adapters/servers/kafka/cluster.ts";
import { readOnce } from "../../../../engines/adapters/servers/kafka/consumer.ts";
import { Producer } from "../../../../engines/adapters/servers/kafka/producer.ts";
import type { PartitionName } from "../../../../engines/contract.ts";
import { Random } from "../../../../workloads/random.ts";
import type { Loss } from "../model/audit.ts";
import { deadlineOf } from "../model/producers.ts";
import { type Outcome, placeTopics, STREAMS } from "../model/simulate.ts";
import { nameOf, Records, stampOf, type Scenario } from "../model/world.ts";
import { FIRST_ID, isInSync, Observer, type View, viewOf } from "./observer.ts";
import { healthOf, outagesOf } from "./outages.ts";
import { startRelay } from "./relay.ts";
import { brokerSettings, longestSilenceMs, topicSettings } from "./settings.ts";

const WARM_UP_MS = 5000;
/** A follower that asks before its leader is ready waits a second, and then for a fetch in progress. */
const SETTLE_MS = 1500;
const PATIENCE_MS = 120_000;
const READ_BYTES = 2 ** 20;
/** In the keys of records that are no part of the scenario, whose own have 0 there. */
const PRIMER_EPOCH = 1;

export interface RealTask {
  scenario: Scenario;
  seed: number;
  /** An empty folder. */
  dir: string;
}

/** Says what is about to be done, or with no argument that it goes on. */
type Report = (activity?: string) => void;

interface SentBatch {
  /** Numbered through all topics. */
  partition: number;
  sequence: number;
  dueMs: number;
  sentAtMs: number;
  /** Infinity until then. */
  acknowledgedAtMs: number;
}

export async function enact(task: RealTask, report: Report): Promise<Outcome<Loss>> {
  const { scenario, dir } = task;
  report("starting the brokers");
  const brokers = await Brokers.start({
    dir,
    count: scenario.brokers,
    isControllerApart: true,
    settings: brokerSettings(scenario),
    advertise: (port) => startRelay(port, scenario.delayMs),
    heartbeat: report,
  });
  try {
    // As in the model, a producer never gives a batch up.
    const timeoutMs = deadlineOf(scenario) + PATIENCE_MS;
    const connect = () => Cluster.connect({ bootstrap: brokers.brokers, timeoutMs });
    return await new RealRun(task, brokers, await connect(), await connect(), report).run();
  } finally {
    await brokers.stop();
  }
}

class RealRun {
  readonly #scenario: Scenario;
  readonly #seed: number;
  readonly #brokers: Brokers;
  readonly #client: Cluster;
  /** Has connections of its own, so that watching holds up no producer. */
  readonly #onlooker: Cluster;
  readonly #report: Report;
  readonly #records: Records;
  readonly #placement: number[][];

  constructor(
    task: RealTask,
    brokers: Brokers,
    client: Cluster,
    onlooker: Cluster,
    report: Report,
  ) {
    this.#scenario = task.scenario;
    this.#seed = task.seed;
    this.#brokers = brokers;
    this.#client = client;
    this.#onlooker = onlooker;
    this.#report = report;
    this.#records = new Records(task.scenario, new Random(task.seed, STREAMS.records));
    this.#placement = placeTopics(task.scenario, task.seed);
  }

  async run(): Promise<Outcome<Loss>> {
    const scenario = this.#scenario;
    this.#report("warming the brokers up");
    const spare = await this.#createTopics("warm-up-");
    const warmUp = { ...scenario, durationMs: WARM_UP_MS };
    await this.#produce(await this.#startProducer(), spare, warmUp, stopwatch());

    this.#report("creating the topics");
    const names = await this.#createTopics("");
    const producer = await this.#startProducer();
    await this.#prime(producer, names);
    const before = await this.#untilAllInSync(names);

    this.#report("the scenario");
    const now = stopwatch();
    const observer = new Observer(before, now);
    const ended = new AbortController();
    const watching = observer.watch(() => this.#look(names), ended.signal);
    const [batches, restarts] = await Promise.all([
      this.#produce(producer, names, scenario, now),
      this.#applyEvents(observer, now),
    ]);

    // A JVM takes seconds to start, so a restart may end after the producers have.
    this.#report("waiting for the brokers that restart");
    for (const failure of await Promise.all(restarts)) if (failure !== null) throw failure;
    const running = before.members.filter((id) => observer.isRunning(id));
    if (running.length === scenario.brokers) await this.#untilAllInSync(names);
    ended.abort();
    await watching;

    // A consumer sees only what enough replicas have, so the dead must return before the count.
    this.#report("reading every record");
    const dead = before.members.filter((id) => !running.includes(id));
    await Promise.all(dead.map((id) => this.#brokers.restart(id + FIRST_ID)));
    if (dead.length > 0) await this.#untilAllInSync(names);
    const audits: Loss[] = [];
    for (const [number, name] of names.entries())
      audits.push(await this.#audit(name, number, batches));
    return outcomeOf(scenario, before, observer, batches, audits);
  }

  async #createTopics(prefix: string): Promise<PartitionName[]> {
    const names = this.#placement.map((_, number) => {
      const { topic, partition } = nameOf(this.#scenario, number);
      return { topic: prefix + topic, index: partition };
    });
    const configs = Object.entries(topicSettings(this.#scenario)).map(([name, value]) => ({
      name,
      value,
    }));
    const topics = topicsOf(names).map((name) => {
      const assignments = names.flatMap(({ topic, index }, number) => {
        const brokerIds = this.#placement[number]!.map((id) => id + FIRST_ID);
        return topic === name ? [{ partitionIndex: index, brokerIds }] : [];
      });
      return { name, numPartitions: -1, replicationFactor: -1, assignments, configs };
    });
    await this.#client.retrying("create the topics", async () =>
      createTopicsV7.api.async(await this.#client.toController(), topics, PATIENCE_MS, false),
    );
    await this.#untilAllInSync(names);
    for (const { name } of topics) this.#client.track(name);
    await this.#client.refresh();
    return names;
  }

  #startProducer(): Promise<Producer> {
    const { acks } = this.#scenario;
    // As in the model, a request takes all the batches that wait, up to 1 MiB.
    return Producer.start(this.#client, { acks, compression: "none", batchBytes: 2 ** 20 });
  }

  /** A first append opens connections, and makes every replica sync files of its own. The model begins after that. */
  async #prime(producer: Producer, names: readonly PartitionName[]): Promise<void> {
    const first = { sequence: 0, dueMs: 0 };
    await Promise.all(
      names.map((name, partition) =>
        producer.appenderFor(name).records(this.#records.of(partition, first, PRIMER_EPOCH)),
      ),
    );
  }

  /** Sends each batch when it falls due, and waits for the answers until the model's deadline. */
  async #produce(
    producer: Producer,
    names: readonly PartitionName[],
    scenario: Scenario,
    now: () => number,
  ): Promise<SentBatch[]> {
    const { batch: size, rate, durationMs } = scenario;
    const random = new Random(this.#seed, STREAMS.partitions);
    const outboxes = names.map((name) => ({
      append: producer.appenderFor(name).records,
      sequence: 0,
    }));
    const batches: SentBatch[] = [];
    const failures: unknown[] = [];
    const deadlineMs = deadlineOf(scenario);
    let waiting = 0;
    const pulse = setInterval(this.#report, 1000);
    for (let dueMs = 0; dueMs < durationMs; dueMs = (batches.length * size * 1000) / rate) {
      while (now() < dueMs) await sleep(dueMs - now());
      const partition = random.below(names.length);
      const outbox = outboxes[partition]!;
      const { sequence } = outbox;
      const batch = { partition, sequence, dueMs, sentAtMs: now(), acknowledgedAtMs: Infinity };
      batches.push(batch);
      outbox.sequence += size;
      waiting++;
      outbox.append(this.#records.of(partition, batch, 0)).then(
        () => {
          waiting--;
          if (now() <= deadlineMs) batch.acknowledgedAtMs = now();
        },
        (error) => failures.push(error),
      );
    }
    const isOver = () => waiting === 0 || now() > deadlineMs;
    while (!isOver()) await sleep(10);
    clearInterval(pulse);
    if (failures.length > 0) throw failures[0];
    producer.close();
    return batches;
  }

  /** Returns the restarts, each of which ends with its failure or with null. */
  async #applyEvents(observer: Observer, now: () => number): Promise<Promise<Error | null>[]> {
    const restarts = new Map<number, Promise<Error | null>>();
    for (const { atMs, action, broker } of this.#scenario.events) {
      while (now() < atMs) await sleep(atMs - now());
      observer.noteProcess(broker, action === "restart");
      if (action === "restart") {
        const restart = this.#brokers.restart(broker + FIRST_ID);
        restarts.set(
          broker,
          restart.then(
            () => null,
            (error: Error) => error,
          ),
        );
      } else {
        // It may be killed again before it is up, which is no failure.
        restarts.delete(broker);
        await this.#brokers.kill(broker + FIRST_ID);
      }
    }
    return [...restarts.values()];
  }

  #look(names: readonly PartitionName[]): Promise<View | null> {
    return viewOf(this.#onlooker, topicsOf(names));
  }

  /** Waits until every partition has had all its replicas in sync for a while. */
  async #untilAllInSync(names: readonly PartitionName[]): Promise<View> {
    const now = stopwatch();
    for (let unsettledAtMs = 0; now() < PATIENCE_MS; await sleep(100)) {
      this.#report();
      const view = await this.#look(names);
      const isWhole =
        view?.placement.length === names.length &&
        this.#brokers.brokers.every((_, id) => isInSync(view, id));
      if (!isWhole) unsettledAtMs = now();
      else if (now() - unsettledAtMs > SETTLE_MS) return view;
    }
    throw new Error(
      `the brokers were not all in sync within ${PATIENCE_MS / 1000} s; on a busy machine, raise detection`,
    );
  }

  /** Reads a partition from its leader, and holds it against what the producer was told. */
  async #audit(
    name: PartitionName,
    partition: number,
    batches: readonly SentBatch[],
  ): Promise<Loss> {
    const found = new Set<number>();
    const endOffset = await offsetAt(this.#client, name, LATEST);
    for (let offset = 0; offset < endOffset; this.#report()) {
      for (const record of await readOnce(
        this.#client,
        { ...name, offset },
        Infinity,
        READ_BYTES,
      )) {
        const { sequence, epoch } = stampOf(record);
        if (Buffer.compare(record.value!, this.#records.value(partition, sequence)) !== 0) {
          throw new Error("a record came back with another value");
        }
        if (epoch !== PRIMER_EPOCH) found.add(sequence);
        offset = record.offset + 1;
      }
    }
    const acknowledged = batches
      .filter((batch) => batch.partition === partition && isAcknowledged(batch))
      .flatMap(({ sequence }) =>
        Array.from({ length: this.#scenario.batch }, (_, at) => sequence + at),
      );
    return {
      acknowledged: acknowledged.length,
      lost: acknowledged.filter((sequence) => !found.has(sequence)).length,
    };
  }
}

function outcomeOf(
  scenario: Scenario,
  before: View,
  { events, states, view }: Observer,
  batches: readonly SentBatch[],
  audits: Loss[],
): Outcome<Loss> {
  const deadlineMs = deadlineOf(scenario);
  const waits = batches.map(({ partition, sentAtMs, acknowledgedAtMs }) => ({
    partition,
    fromMs: sentAtMs,
    untilMs: acknowledgedAtMs,
  }));
  const health = healthOf(states, outagesOf(waits, longestSilenceMs(scenario), deadlineMs));
  const { minInSync } = scenario;
  return {
    history: { minInSync, before: before.placement, after: view.placement, events, health },
    audits,
    acknowledgements: batches
      .filter(isAcknowledged)
      .map(({ dueMs, acknowledgedAtMs }) => ({ dueMs, atMs: acknowledgedAtMs }))
      .sort((left, right) => left.atMs - right.atMs),
    unanswered: batches
      .filter((batch) => !isAcknowledged(batch))
      .map(({ dueMs }) => ({ dueMs, atMs: deadlineMs })),
  };
}

function isAcknowledged({ acknowledgedAtMs }: SentBatch): boolean {
  return acknowledgedAtMs < Infinity;
}

function topicsOf(names: readonly PartitionName[]): string[] {
  return [...new Set(names.map(({ topic }) => topic))];
}

/** Gives the milliseconds since it was made. */
function stopwatch(): () => number {
  const startedAt = performance.now();
  return () => performance.now() - startedAt;
}
