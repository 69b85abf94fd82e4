// The consumers of a server. Each has a connection of its own and always waits in a poll, so the server,
// and not the harness, decides when it gets what. Whatever comes is held against the workload by its offset.
//
// A server may deliver a record twice or out of order, which is counted. Wrong bytes are a wrong answer,
// and so is an acknowledged record that never comes.

import type {
  Fetched,
  ServerConsumer,
  ServerEngine,
} from "../../engines/adapters/servers/server-engine.ts";
import { countText, plural } from "../../workloads/quantity-text.ts";
import type { Phase } from "../../workloads/workload.ts";
import { checkEveryByte, checkRecords, checkTimeLookup, WrongAnswer } from "./answers.ts";
import type { Call, Client, LoadContext } from "./client.ts";
import { checkFetched } from "./fetched-answers.ts";
import { type Consumer, Groups, type Subscription } from "./groups.ts";
import { Receipts } from "./receipts.ts";
import { OPERATION_CODES } from "./recorder.ts";
import type { TrackedLog } from "./tracked-log.ts";

/** A group that is owed records, and polls for this long without getting any, has lost them. */
const LOSS_MS = 10_000;

const CHECKING_GROUP = { name: "check", groups: 1, consumers: 1, fetchBytes: 2 ** 20 };

/** One group's place in one partition, with what the server has delivered there. */
interface Feed {
  readonly place: Subscription;
  receipts: Receipts;
  /** On a queue: the records below this were acknowledged before the group asked for them. */
  readonly excusedBefore: number;
  /** Since when polls have brought nothing new of what is owed here. */
  quietSince: number;
}

/** The records that a poll gave of one partition, once they have been checked. */
interface Arrival {
  length: number;
  bytes: number;
  offsetAt: (index: number) => number;
}

/** One consumer of a group. */
class Member {
  connection: ServerConsumer | null = null;
  /** Whether its connection stands at the wrong offsets, after a seek. */
  mustReconnect = false;
  /** Whether to ask a queue if anything is left, before the next poll. */
  mustAsk: boolean;
  /** What its last poll gave. */
  unacknowledgedRecords = 0;
  /** By topic and partition. Competitors share their feeds. */
  readonly feeds: ReadonlyMap<string, Feed>;
  readonly lastOffsets = new Map<Feed, number>();

  constructor(feeds: readonly Feed[]) {
    this.feeds = new Map(feeds.map((feed) => [nameOf(feed.place.partition), feed]));
    this.mustAsk = feeds.some(({ receipts, excusedBefore }) => receipts.next < excusedBefore);
  }
}

export class ServerConsumers extends Groups implements Client {
  /** All are summed over the groups. A record that comes again counts only as repeated. */
  deliveredRecords = 0;
  /** Any ends the trial, with this count in the reason. */
  lostRecords = 0;
  repeatedRecords = 0;
  reorderedRecords = 0;
  readonly #server: ServerEngine;
  readonly #feeds: Feed[] = [];
  readonly #members: Member[] = [];
  /** Those with no call in flight. */
  #idle: Member[];
  #turn: Member[] = [];
  /** Those to whom nothing can come until their group rewinds, which a waiting poll would hold up. */
  readonly #parked: Member[] = [];
  /** Once the phase is over: for each feed, the offset up to which delivery must still be seen. */
  #goals: Map<Feed, number> | null = null;

  constructor(context: LoadContext, server: ServerEngine) {
    super(context);
    this.#server = server;
    const byConsumer = new Map<Consumer, Feed[]>();
    for (const place of this.places) {
      const feed = this.#feedOf(place);
      this.#feeds.push(feed);
      if (!byConsumer.has(place.consumer)) byConsumer.set(place.consumer, []);
      byConsumer.get(place.consumer)!.push(feed);
      const { group, position, partition } = place;
      if (group.rewindsLeft === 0 && position < partition.endOffset) this.wake(place);
    }
    for (const feeds of byConsumer.values()) {
      const competitors = server.isQueue ? (feeds[0]!.place.group.settings.competitors ?? 1) : 1;
      for (let count = 0; count < competitors; count++) this.#members.push(new Member(feeds));
    }
    this.#idle = [...this.#members];
  }

  /** Whether a poll waits for the server, and not for the producers. */
  get isOwed(): boolean {
    if (this.#goals === null) return !this.isCaughtUp;
    return [...this.#goals].some(([{ receipts }, goal]) => receipts.next < goal);
  }

  /** For consumers that follow a producer, and so are there before it. Others connect on the clock. */
  async connect(): Promise<void> {
    await Promise.all(this.#members.map((member) => this.#connect(member)));
  }

  beginTurn(now: number): void {
    if (this.#goals === null) {
      const lag = this.rewindGroups();
      if (!this.isCaughtUp) this.noteLag(lag, now);
    }
    this.#turn = this.#idle.reverse();
    this.#idle = [];
  }

  prepare(): Call | null {
    for (let member; (member = this.#turn.pop()); ) {
      if (this.#mayGetRecords(member)) return this.#callOf(member);
      this.#parked.push(member);
    }
    return null;
  }

  override nextDueAt(): number {
    return this.#idle.length > 0 || this.isRewindDue ? 0 : Infinity;
  }

  /**
   * Ends the measuring. A group that is behind must still get its next record, and all that it has
   * passed over, or a loss could pass for slowness.
   */
  stopMeasuring(): void {
    this.#idle.push(...this.#turn.splice(0), ...this.#parked.splice(0));
    this.#goals = new Map(
      this.#feeds.map((feed) => {
        const { place, receipts } = feed;
        const next = Math.min(receipts.next + 1, place.partition.endOffset);
        return [feed, place.seekTimestamp === null ? Math.max(next, receipts.end) : 0];
      }),
    );
  }

  /** Acknowledges what the last polls gave, and ends those that wait. */
  async close(): Promise<void> {
    await Promise.all(this.#members.map((member) => this.#disconnect(member)));
  }

  /** Call it after `close`, when every poll has been finished. */
  conclude(): void {
    const { log } = this.context;
    for (const { place, receipts } of this.#feeds) {
      if (!this.#server.isQueue) continue;
      if (place.position < receipts.next) place.moveTo(receipts.next);
      log.receiptsOf(place.group.key)[place.partition.number] = receipts;
    }
  }

  protected onWake(): void {
    if (this.#parked.length > 0) this.#idle.push(...this.#parked.splice(0));
  }

  #feedOf(place: Subscription): Feed {
    const { log } = this.context;
    const { group, partition, position } = place;
    const feed = {
      place,
      receipts: new Receipts(position),
      excusedBefore: 0,
      quietSince: Infinity,
    };
    if (!this.#server.isQueue) return feed;
    const known = log.receiptsOf(group.key)[partition.number];
    // A queue goes on where the group stopped, wherever the workload would have it begin.
    if (known !== undefined && group.settings.from !== "start") {
      if (position < known.next) place.moveTo(known.next);
      return { ...feed, receipts: known };
    }
    // Any other new group has had a queue of its own from the first record on.
    const isLate = known !== undefined || log.workload.delivery?.kind === "queue";
    const groups = isLate ? [...log.receipts.values()] : [];
    const ends = groups.map((each) => each[partition.number]?.end ?? 0);
    const receipts = group.settings.from === "end" ? new Receipts(0) : feed.receipts;
    return { ...feed, receipts, excusedBefore: Math.max(position, ...ends) };
  }

  #mayGetRecords({ feeds }: Member): boolean {
    if (this.context.phase.produce !== null || this.#goals !== null) return true;
    return [...feeds.values()].some(({ place }) => place.isReady);
  }

  #callOf(member: Member): Call {
    const step = this.#nextStep(member);
    return {
      ...step,
      finish: (answer, startedAt, endedAt) => {
        this.#idle.push(member);
        step.finish(answer, startedAt, endedAt);
      },
    };
  }

  #nextStep(member: Member): Call {
    const feeds = [...member.feeds.values()];
    const seeking = feeds.find(({ place }) => place.seekTimestamp !== null);
    if (seeking !== undefined && this.#goals === null) return this.#seek(member, seeking);
    const { connection } = member;
    if (connection === null || member.mustReconnect) {
      return { isPoll: true, start: () => this.#connect(member), finish: this.context.heartbeat };
    }
    if (member.mustAsk && connection.isDrained !== undefined) {
      const finish = (isDrained: unknown, _startedAt: number, endedAt: number) => {
        member.mustAsk = false;
        if (isDrained) for (const feed of feeds) this.#excuse(feed, endedAt);
      };
      return { isPoll: true, start: () => connection.isDrained!(), finish };
    }
    this.#noteAcknowledged(member);
    return {
      isPoll: true,
      start: () => connection.poll(),
      finish: (answer, startedAt, endedAt) =>
        this.#finishPoll(member, answer as readonly Fetched[], startedAt, endedAt),
    };
  }

  #seek(member: Member, feed: Feed): Call {
    const { log, recorder } = this.context;
    const { place } = feed;
    const { partition } = place;
    const timestamp = place.seekTimestamp!;
    const { deletedBefore, endOffset } = partition;
    return {
      start: () => partition.handle.offsetForTime(timestamp),
      finish: (answer, startedAt, endedAt) => {
        checkTimeLookup(log.source, partition, timestamp, answer, deletedBefore, endOffset);
        if (this.#goals !== null) return;
        recorder.add(OPERATION_CODES["time-lookup"], Number.NaN, startedAt, endedAt, 1);
        place.seekTimestamp = null;
        place.moveTo((answer as number | null) ?? endOffset);
        feed.receipts = new Receipts(place.position);
        member.mustReconnect = true;
        this.#follow(feed, endedAt);
      },
    };
  }

  async #connect(member: Member): Promise<void> {
    await this.#disconnect(member);
    const feeds = [...member.feeds.values()];
    const { key, settings } = feeds[0]!.place.group;
    const { log } = this.context;
    const { delivery } = log.workload;
    member.mustReconnect = false;
    member.lastOffsets.clear();
    member.connection = await this.#server.subscribe({
      group: key,
      partitions: feeds.map(({ place: { partition }, receipts }) => ({
        topic: partition.topic,
        index: partition.index,
        offset: Math.max(receipts.next, partition.startOffset),
      })),
      fetchBytes: settings.fetchBytes,
      ...(log.usesBatches(feeds[0]!.place.partition) && { encoded: true }),
      ...(delivery && { acknowledgeEvery: delivery.acknowledgeEvery }),
    });
  }

  async #disconnect(member: Member): Promise<void> {
    const { connection } = member;
    member.connection = null;
    this.#noteAcknowledged(member);
    await connection?.close();
  }

  /** An acknowledgement goes with the next call and gets no answer, so it has a rate but no latency. */
  #noteAcknowledged(member: Member): void {
    const { log, recorder } = this.context;
    const records = member.unacknowledgedRecords;
    member.unacknowledgedRecords = 0;
    if (records > 0 && log.workload.delivery) recorder.addUntimed("acknowledge", records);
  }

  #finishPoll(member: Member, fetches: readonly Fetched[], startedAt: number, endedAt: number) {
    const repeatedBefore = this.repeatedRecords;
    let count = 0;
    let came = 0;
    for (const fetched of fetches) {
      const feed = member.feeds.get(nameOf(fetched));
      if (feed === undefined) throw new WrongAnswer(fetched, "it came to the wrong consumer");
      const arrival = this.#check(feed, fetched);
      count += this.#receive(member, feed, arrival);
      came += arrival.length;
    }
    const hasNews = came > this.repeatedRecords - repeatedBefore;
    if (hasNews) this.context.heartbeat();
    if (count > 0 && this.#goals === null) {
      this.context.recorder.add(OPERATION_CODES.scan, Number.NaN, startedAt, endedAt, count);
      this.deliveredRecords += count;
      member.unacknowledgedRecords = count;
    }
    for (const feed of member.feeds.values()) {
      const mayGetNothing = feed.receipts.next < feed.excusedBefore;
      if (mayGetNothing && member.connection?.isDrained !== undefined) member.mustAsk = true;
      else if (mayGetNothing && came === 0) this.#excuse(feed, endedAt);
      this.#follow(feed, endedAt);
      // A server may serve a consumer's partitions one after another.
      if (hasNews) feed.quietSince = Infinity;
      else this.#checkForLoss(feed, endedAt);
    }
  }

  #check({ place: { partition, group } }: Feed, { records, encoded }: Fetched): Arrival {
    const { source } = this.context.log;
    if (encoded === undefined) {
      const bytes = checkRecords(source, partition, records);
      if (this.#server.isQueue) checkEveryByte(source, partition, records);
      return { length: records.length, bytes, offsetAt: (index) => records[index]!.offset };
    }
    const { offset, batches } = encoded;
    const limit = { maxRecords: Infinity, maxBytes: group.settings.fetchBytes };
    const end = checkFetched(source, partition, offset, limit, batches);
    const bytes = source.bytesBetween(partition.number, offset, end);
    return { length: end - offset, bytes, offsetAt: (index) => offset + index };
  }

  /** Returns how many of the records are new to the group. */
  #receive(member: Member, feed: Feed, { length, bytes, offsetAt }: Arrival): number {
    const { place, receipts } = feed;
    if (this.#goals === null) this.context.log.readBytes += bytes;
    let lastOffset = member.lastOffsets.get(feed) ?? -1;
    let count = 0;
    for (let index = 0; index < length; index++) {
      const offset = offsetAt(index);
      if (offset > receipts.next) {
        receipts.skipTo(
          Math.min(offset, Math.max(feed.excusedBefore, place.partition.startOffset)),
        );
      }
      if (!receipts.add(offset)) {
        if (offset >= place.partition.startOffset) this.repeatedRecords++;
        continue;
      }
      // Competitors overtake one another, so order is judged for each consumer alone.
      if (offset < lastOffset) this.reorderedRecords++;
      else lastOffset = offset;
      // A queue first gives what an earlier phase left behind.
      if (offset >= place.position) count++;
    }
    member.lastOffsets.set(feed, lastOffset);
    return count;
  }

  #excuse(feed: Feed, now: number): void {
    feed.receipts.skipTo(feed.excusedBefore);
    this.#follow(feed, now);
  }

  /** Moves the group's position up to the first record that it still lacks. */
  #follow({ place, receipts }: Feed, now: number): void {
    const { startOffset, endOffset } = place.partition;
    const deleted = receipts.missingBefore(startOffset);
    receipts.skipTo(startOffset);
    if (this.#goals !== null) return;
    if (deleted > 0) this.skipDeleted(place, now, deleted);
    if (receipts.next > place.position) this.noteRead(place, receipts.next, now);
    if (place.isReady && place.seekTimestamp === null && place.position >= endOffset) {
      this.rest(place);
    }
  }

  #checkForLoss(feed: Feed, now: number): void {
    const { place, receipts } = feed;
    const { partition, group } = place;
    if (receipts.next >= partition.endOffset || place.seekTimestamp !== null) {
      feed.quietSince = Infinity;
      return;
    }
    feed.quietSince = Math.min(feed.quietSince, now);
    // The supervisor must not take the wait for a hang.
    const patienceMs = Math.min(LOSS_MS, this.context.timeoutMs / 2);
    if (now - feed.quietSince < patienceMs) return;
    this.lostRecords = this.#feeds
      .filter((each) => each.place.group === group && each.quietSince < Infinity)
      .reduce((sum, each) => sum + each.receipts.missingBefore(each.place.partition.endOffset), 0);
    throw new WrongAnswer(
      partition,
      `${group.key} lost ${plural(this.lostRecords, "acknowledged record")}: offset ${receipts.next} had not come ` +
        `after ${patienceMs / 1000} s with nothing new (${countText(this.repeatedRecords)} repeated, ` +
        `${countText(this.reorderedRecords)} reordered)`,
    );
  }
}

/**
 * A queue cannot be read, so it is checked at the end by a phase that takes all that is left: for the last
 * groups that ran, from what they really had, or else for a group of its own.
 */
export function drainingPhase({ workload, receipts, positions }: TrackedLog): Phase {
  for (const [group, had] of receipts) positions.get(group)!.set(had.map(({ next }) => next));
  const hasRun = ({ consume }: Phase) =>
    consume.length > 0 && consume.every(({ name }) => receipts.has(`${name}/0`));
  const groups = workload.phases.findLast(hasRun)?.consume ?? [CHECKING_GROUP];
  return {
    name: "drain",
    measured: false,
    cache: "as-is",
    durationMs: null,
    untilDrained: null,
    produce: null,
    sync: { kind: "never" },
    consume: groups.map((group) => ({ ...group, from: "position", rewind: null })),
    lookups: [],
    retention: null,
  };
}

function nameOf({ topic, index }: { topic: string; index: number }): string {
  return `${topic}/${index}`;
}
