// One design in the lab: it takes a scene's operations a call at a time, and says what came of them.
// Appends, lookups, fetches and retention make the calls that harness/load makes.

import type { EngineEvent, Partition } from "../../engines/contract.ts";
import type { FileRead } from "../../engines/disk/overlay-disk.ts";
import { EngineError, unlessCorrupt } from "../../engines/errors.ts";
import { type Field, fieldsOf } from "../../engines/inspect/fields.ts";
import { counted, grouped } from "../../engines/inspect/inspection.ts";
import { INSPECTORS, LAYOUTS } from "../../engines/inspect/inspectors.ts";
import {
  type OpenStore,
  type Place,
  type Room,
  type Shelf,
  Surveyor,
  type Unit,
} from "../../engines/inspect/layout.ts";
import { Trace } from "../../engines/inspect/trace.ts";
import type { Explanation, Question } from "../../report/stores/explanation.ts";
import type { DiskState } from "../../report/stores/disk.ts";
import { formatBytes } from "../../results/format.ts";
import { FIRST_TIMESTAMP } from "../../workloads/operations/drawn-records.ts";
import type { RecordSource } from "../../workloads/operations/record-source.ts";
import { phaseStream, Random } from "../../workloads/random.ts";
import {
  difference,
  type MeteredEngine,
  NO_TOTALS,
  type Opened,
  TOPIC,
  type Totals,
} from "./metered-engine.ts";
import type { Design, Knobs, Operation } from "./scene.ts";

const FETCH_BYTES = 4096;
const ONE_RECORD = { maxRecords: 1 };
const MAINTENANCE_STEP_BYTES = 2 ** 20;
const CHECKED_AT_ONCE = 128;
const NOTABLE_BYTES = 16 * 1024;
const GOLDEN_SHARE = 0.618;

export interface StoreFrame {
  design: Design;
  shelves: Shelf[];
  disk: DiskState;
  totals: Totals;
  /** Of the scene's last operation alone. */
  cost: Totals;
  events: Partial<Record<EngineEvent, number>>;
  /** The events since the frame before. */
  news: EngineEvent[];
  /** Leaves out what recovery wrote. Null before the first append. */
  writeAmplification: number | null;
  liveRecords: number;
  fileBytes: number;
  /** As of the last sync that the scene asked for. */
  indexBytes: number;
  /** Of the first partition. */
  startOffset: number;
  endOffset: number;
  lookup: Explanation | null;
  outcome: { text: string; isLoss: boolean } | null;
}

export class LiveStore {
  readonly metered: MeteredEngine;
  readonly #knobs: Knobs;
  readonly #source: RecordSource;
  readonly #surveyor = new Surveyor();
  readonly #lookups: Random;
  /** The consumer's, by partition. */
  readonly #positions: number[] = [];
  readonly #damage: Place[] = [];
  #batches = 0;
  #fetches = 0;
  #appendedBytes = 0;
  #unsyncedRecords = 0;
  #syncsAtLastSync = 0;
  #recoveryBytes = 0;
  #indexBytes = 0;
  #before = NO_TOTALS;
  #shownEvents: StoreFrame["events"] = {};
  #lookup: { explanation: Explanation; trace: Trace } | null = null;
  #outcome: StoreFrame["outcome"] = null;

  constructor(metered: MeteredEngine, knobs: Knobs, source: RecordSource) {
    this.metered = metered;
    this.#knobs = knobs;
    this.#source = source;
    // Those of a workload's second phase.
    this.#lookups = new Random(Number(knobs.seed), phaseStream("offset-lookup", 1));
  }

  /** One call of an operation: a batch, a lookup or a fetch, or all of any other. */
  async call({ name, numbers: [number = 0] }: Operation, isFirst: boolean): Promise<void> {
    if (isFirst) [this.#before, this.#lookup] = [this.metered.totals, null];
    if (this.metered.opened === null) return;
    if (isFirst) this.#outcome = null;
    try {
      if (name === "append") await this.#append();
      else if (name === "lookups") await this.#lookUpAtRandom();
      else if (name === "consume") await this.#consume();
      else if (name === "offset") await this.#explain({ by: "offset", target: number });
      else if (name === "time")
        await this.#explain({ by: "time", target: FIRST_TIMESTAMP + number });
      else if (name === "expire") await this.#expire();
      else if (name === "sync") await this.#finishAndSync();
      else if (name === "cold") await this.#emptyCaches();
      else if (name === "plug") await this.#pullPlug();
      else await this.#flipBit();
    } catch (error) {
      if (!(error instanceof EngineError)) throw error;
      const reason = error.message.replace(/^\/\S*\//, "");
      if (this.metered.opened !== null) return this.#tell(`It refuses: ${reason}.`, true);
      const why =
        this.metered.design === "hash-index" ? " It checks every block as it fills its table." : "";
      this.#tell(`It refuses to open: ${reason}.${why} Undo or Reset brings it back.`, true);
    }
  }

  frame(room: Room): StoreFrame {
    const { design, openStore, totals, events, requests, device, files, opened } = this.metered;
    const names = Object.keys(events) as EngineEvent[];
    const news = names.filter((name) => events[name] !== this.#shownEvents[name]);
    this.#shownEvents = { ...events };
    const { startOffset = 0, endOffset = 0 } = opened?.partitions[0] ?? {};
    return {
      design,
      shelves: openStore === null ? [] : this.#survey(openStore, room),
      disk: { ...device.occupancy, requests: [...requests] },
      totals,
      cost: difference(totals, this.#before),
      events: { ...events },
      news,
      writeAmplification:
        this.#appendedBytes === 0
          ? null
          : (totals.bytesWritten - this.#recoveryBytes) / this.#appendedBytes,
      liveRecords: recordsIn(opened?.partitions ?? []),
      fileBytes: files.usedBytes,
      indexBytes: this.#indexBytes,
      startOffset,
      endOffset,
      lookup: this.#lookup?.explanation ?? null,
      outcome: this.#outcome,
    };
  }

  /** Null if the unit has gone. */
  fieldsOf(unit: Unit): Field[] | null {
    const { design, openStore } = this.metered;
    const bytes = openStore && LAYOUTS.get(design)!.bytesOf(unit, openStore);
    return bytes && fieldsOf(unit.kind, bytes);
  }

  #survey(store: OpenStore, room: Room): Shelf[] {
    const layout = LAYOUTS.get(this.metered.design)!;
    const steps = layout.placesOf(this.#lookup?.trace.steps ?? [], store);
    return this.#surveyor.survey(layout.shelves(store), room, { steps, damage: this.#damage });
  }

  get #opened(): Opened {
    return this.metered.opened!;
  }

  #tell(text: string, isLoss = false): void {
    this.#outcome = { text, isLoss };
  }

  async #append(): Promise<void> {
    const { partitions } = this.#opened;
    const { batch, sync } = this.#knobs;
    const number = this.#batches++ % partitions.length;
    const partition = partitions[number]!;
    const [offset, count] = [partition.endOffset, Number(batch)];
    await partition.append(this.#source.batchAt(number, offset, count));
    this.#appendedBytes += this.#source.bytesBetween(number, offset, offset + count);
    this.#unsyncedRecords += count;
    if (sync === "batch" || this.#unsyncedRecords >= Number(sync)) await this.#sync();
  }

  async #sync(): Promise<void> {
    await this.#opened.engine.sync();
    this.#noteSynced();
  }

  #noteSynced(): void {
    this.#unsyncedRecords = 0;
    this.#syncsAtLastSync = this.metered.totals.syncs;
  }

  async #lookUpAtRandom(): Promise<void> {
    const { partitions } = this.#opened;
    if (recordsIn(partitions) === 0) return this.#tell("There is no record to look up.");
    let partition: Partition;
    do partition = partitions[this.#lookups.below(partitions.length)]!;
    while (recordsIn([partition]) === 0);
    const place = this.#lookups.below(recordsIn([partition]));
    await partition.read(partition.startOffset + place, ONE_RECORD);
  }

  /** At the end of a partition, the consumer begins again. */
  async #consume(): Promise<void> {
    const { partitions } = this.#opened;
    const number = this.#fetches++ % partitions.length;
    const partition = partitions[number]!;
    const last = this.#positions[number] ?? 0;
    const offset = Math.max(partition.startOffset, last < partition.endOffset ? last : 0);
    const { length } = await partition.read(offset, { maxBytes: FETCH_BYTES });
    this.#positions[number] = offset + length;
    const offsets = `offsets ${grouped(offset)} to ${grouped(offset + length - 1)}`;
    this.#tell(length === 0 ? "There is nothing to consume." : `The consumer got ${offsets}.`);
  }

  async #explain(question: Question): Promise<void> {
    const { engine, store, partitions } = this.#opened;
    const { design } = this.metered;
    const partition = partitions[0]!;
    const { startOffset, endOffset } = partition;
    const { by, target } = question;
    if (by === "offset" && (target < startOffset || target >= endOffset)) {
      const fate = target < startOffset ? "has expired" : "lies beyond the end of the log";
      return this.#tell(`Offset ${grouped(target)} ${fate}.`);
    }
    const trace = new Trace();
    INSPECTORS.get(design)!.watch(store, engine, (step) => trace.addStep(step));
    this.metered.onRead = (read) => trace.addRead(read);
    try {
      const offset = by === "time" ? await partition.offsetForTime(target) : target;
      // A lookup by time ends at the offset, so its record is only worked out, to be shown.
      const [record] = by === "time" ? [] : await partition.read(target, ONE_RECORD);
      const { key, value } = record ?? this.#source.templateAt(0, offset ?? 0);
      const timestamp = record?.timestamp ?? this.#source.timestampAt(0, offset ?? 0);
      const explanation: Explanation = {
        engine: design,
        dir: store.folder.path,
        partition: { name: `${TOPIC}-0`, startOffset, endOffset },
        question,
        notes: [],
        opening: { readCount: 0, readBytes: 0 },
        steps: trace.steps,
        reads: trace.reads,
        offset,
        // A copy, or the whole buffer behind it would go to the page.
        answer:
          offset === null
            ? null
            : { offset, timestamp, key, value: new Uint8Array(value!), headers: [] },
        damage: null,
      };
      this.#lookup = { explanation, trace };
    } finally {
      [store.watcher, this.metered.onRead] = [null, null];
    }
  }

  async #expire(): Promise<void> {
    const { partitions } = this.#opened;
    const before = recordsIn(partitions);
    if (before === 0) return this.#tell("There is no record to expire.");
    for (const partition of partitions) {
      const goal = partition.endOffset - Math.round(recordsIn([partition]) / 2);
      if (goal > partition.startOffset) await partition.deleteBefore(goal);
    }
    await this.#finishDeferredWork();
    this.#tell(`The oldest ${counted(before - recordsIn(partitions), "record")} expired.`);
  }

  /** As a phase of a trial ends. */
  async #finishAndSync(): Promise<void> {
    await this.#finishDeferredWork();
    this.#indexBytes = await this.metered.indexBytes();
    await this.#sync();
    this.#tell("Every record so far will survive a power cut.");
  }

  async #finishDeferredWork(): Promise<void> {
    while (await this.#opened.engine.maintain!(MAINTENANCE_STEP_BYTES));
  }

  async #emptyCaches(): Promise<void> {
    await this.#opened.engine.close();
    await this.metered.open();
    this.metered.device.evict();
    this.#noteSynced();
    this.#tell("It was closed and opened, and the page cache is empty.");
  }

  async #pullPlug(): Promise<void> {
    const endsOf = () => this.#opened.partitions.reduce((sum, one) => sum + one.endOffset, 0);
    const [held, end] = [recordsIn(this.#opened.partitions), endsOf()];
    const unsynced = Math.min(held, this.#unsyncedRecords);
    const hasSyncedAlone = this.metered.totals.syncs > this.#syncsAtLastSync;
    this.metered.cutPower();
    await this.metered.open();
    const rewrittenBytes = this.metered.totals.bytesWritten - this.#before.bytesWritten;
    this.#recoveryBytes += rewrittenBytes;
    this.#noteSynced();
    if (held === 0) return this.#tell("It restarted, and had no record to lose.");
    const lost = Math.min(held, end - endsOf());
    const sentences = [
      `Recovery kept ${grouped(held - lost)} of ${counted(held, "record")}.`,
      unsynced === 0 ? "All were synced." : `No sync was asked for the last ${grouped(unsynced)}.`,
      lost < unsynced && hasSyncedAlone && "The engine had made some syncs of its own.",
      lost > 0 && "Any unsynced sector may be lost, and a log ends at its first gap.",
      rewrittenBytes > NOTABLE_BYTES &&
        `It wrote ${formatBytes(rewrittenBytes)}, since it stores again whatever it cannot prove to be on the disk.`,
      this.#damage.length > 0 && "The flipped bit is still there.",
    ];
    this.#tell(sentences.filter(Boolean).join(" "), lost > 0);
  }

  /** In the value of a record of the first partition, once that lies where it is going to stay. */
  async #flipBit(): Promise<void> {
    const { startOffset, endOffset } = this.#opened.partitions[0]!;
    if (startOffset === endOffset) return this.#tell("There is no record to damage.");
    // The middle at first, and then far from the earlier ones.
    const share = (0.5 + this.#damage.length * GOLDEN_SHARE) % 1;
    const offset = startOffset + Math.floor(share * (endOffset - startOffset));
    await this.#emptyCaches();
    const place = await this.#placeOfValue(offset);
    await this.#opened.engine.close();
    this.metered.files.flipBit(place.file, place.position, 0);
    this.#damage.push(place);
    await this.metered.open();
    const { partitions } = await this.metered.openCopy();
    const refused = partitions.reduce((sum, partition) => sum + countRefused(partition), 0);
    const served = counted(recordsIn(partitions) - refused, "record");
    this.#tell(
      `A bit of offset ${grouped(offset)} flipped. Checksums refuse ${counted(refused, "record")}, and the other ${served} can be read.`,
      true,
    );
  }

  /** Finds the record's bytes among those that a lookup reads. */
  async #placeOfValue(offset: number): Promise<Place> {
    const reads: FileRead[] = [];
    const { partitions } = await this.metered.openCopy((read) => reads.push(read));
    const [record] = await partitions[0]!.read(offset, ONE_RECORD);
    for (const { file, position, sizeBytes } of reads.reverse()) {
      const bytes = this.metered.files.peek(file).bytes.subarray(position, position + sizeBytes);
      const at = Buffer.from(bytes).indexOf(Buffer.from(record!.value!));
      if (at >= 0) return { file, position: position + at, sizeBytes: 1 };
    }
    throw new Error(`no read held the value of offset ${offset}`);
  }
}

function recordsIn(partitions: readonly Partition[]): number {
  return partitions.reduce((sum, { startOffset, endOffset }) => sum + endOffset - startOffset, 0);
}

/** The records whose read throws `CORRUPT`. */
function countRefused(partition: Partition): number {
  const { startOffset, endOffset } = partition;
  const isRefused = (offset: number, maxRecords: number) =>
    unlessCorrupt(() => partition.read(offset, { maxRecords })) === null;
  let refused = 0;
  for (let first = startOffset; first < endOffset; first += CHECKED_AT_ONCE) {
    const run = unlessCorrupt(() => partition.read(first, { maxRecords: CHECKED_AT_ONCE }));
    const end = Math.min(first + CHECKED_AT_ONCE, endOffset);
    // A run may also stop short of the damage.
    for (let offset = first + (Array.isArray(run) ? run.length : 0); offset < end; offset++) {
      if (isRefused(offset, 1)) refused++;
    }
  }
  return refused;
}
