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
  appendedBytes: number;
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
      const lead = this.metered.opened === null ? "It refuses to open" : "It refuses";
      this.#outcome = { text: `${lead}: ${error.message}.`, isLoss: true };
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
      appendedBytes: this.#appendedBytes,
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
    this.#unsyncedRecords = 0;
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
      const fate = target < startOffset ? "has expired" : "has not been written";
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
    this.#unsyncedRecords = 0;
    this.#tell("It was closed and opened, and the page cache is empty.");
  }

  async #pullPlug(): Promise<void> {
    const endsOf = () => this.#opened.partitions.reduce((sum, one) => sum + one.endOffset, 0);
    const [acknowledged, unsynced] = [endsOf(), this.#unsyncedRecords];
    this.metered.cutPower();
    await this.metered.open();
    this.#unsyncedRecords = 0;
    const lost = acknowledged - endsOf();
    const kept = `Recovery kept ${grouped(acknowledged - lost)} of ${counted(acknowledged, "record")}`;
    const risk =
      unsynced === 0
        ? "All were synced"
        : `${grouped(unsynced)} had not been synced, and so were left to chance`;
    this.#tell(`${kept}. ${risk}.`, lost > 0);
  }

  /** In the value of the first partition's middle record, once that lies where it is going to stay. */
  async #flipBit(): Promise<void> {
    const { startOffset, endOffset } = this.#opened.partitions[0]!;
    if (startOffset === endOffset) return this.#tell("There is no record to damage.");
    const offset = Math.floor((startOffset + endOffset) / 2);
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
