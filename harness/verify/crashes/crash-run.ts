// The steps of a workload with crashes in it, and a store that takes them.

import assert from "node:assert/strict";
import type { Engine, NewRecord } from "../../../engines/contract.ts";
import { type FaultPlan, FaultyDisk } from "../../../engines/disk/faulty-disk.ts";
import type { CutOutcome } from "../../../engines/disk/memory-file.ts";
import { MemoryDisk } from "../../../engines/disk/memory-disk.ts";
import { nameText } from "../../../engines/shared/store/arguments.ts";
import { Random } from "../../../workloads/random.ts";
import { batchesOf, drawEncoding, type Encoding } from "../encoded.ts";
import { appendText, during, SequenceFailure } from "../failures.ts";
import { PARTITIONS, RecordSource, type PartitionSpec } from "../records.ts";
import { STREAM, type TestStore } from "../test-store.ts";
import { Ledger } from "./ledger.ts";

export type Crash = "kill" | CutOutcome;

export const CRASH_NAMES: Readonly<Record<Crash, string>> = {
  kill: "a kill",
  "lose-all": "a power cut that loses all that is unsynced",
  "keep-all": "a power cut that keeps all that is unsynced",
  "keep-names": "a power cut that keeps the new names, and loses all unsynced data",
  mixture: "a power cut that keeps, loses and tears unsynced writes",
};

export type Step =
  | { kind: "open" | "sync" | "close" }
  | {
      kind: "append";
      spec: PartitionSpec;
      records: readonly NewRecord[];
      encoding?: Encoding | undefined;
    }
  /** `share` of what is retained, since the offsets depend on what earlier crashes took. */
  | { kind: "deleteBefore"; spec: PartitionSpec; share: number }
  | { kind: "read"; spec: PartitionSpec }
  | { kind: "maintain"; budgetBytes: number }
  | { kind: "crash"; crash: Crash };

const INTERRUPTIONS: readonly Step[] = [
  { kind: "crash", crash: "kill" },
  { kind: "crash", crash: "mixture" },
  { kind: "close" },
];

/**
 * A short life of a store, from its creation to a clean close. It has a kill, a power cut and a
 * restart of its own, so a check that visits every call also visits every call of a recovery.
 */
export function crashWorkload(seed: number, length: number, interruptions = INTERRUPTIONS): Step[] {
  const random = new Random(seed, STREAM.workload);
  const source = new RecordSource(random, 2500);
  const encodings = new Random(seed, STREAM.encodings);
  const steps = Array.from({ length }, () => [nextStep(random, source, drawEncoding(encodings))]);
  // Even the shortest workload must have something synced to lose.
  steps[length >> 1]!.unshift(
    { kind: "append", spec: PARTITIONS[0]!, records: source.batch() },
    { kind: "sync" },
  );
  for (const interruption of interruptions) {
    steps[random.below(length)]!.push(interruption, { kind: "open" });
  }
  return [{ kind: "open" }, ...steps.flat(), { kind: "close" }];
}

/** Mends a workload that has lost steps, so that a store is opened when it is needed, and only then. */
export function withOpenings(steps: readonly Step[]): Step[] {
  let isOpen = false;
  return steps.flatMap((step): Step[] => {
    const opening: Step[] = isOpen ? [] : [{ kind: "open" }];
    isOpen = step.kind !== "close" && step.kind !== "crash";
    return step.kind === "open" ? opening : [...opening, step];
  });
}

function nextStep(random: Random, source: RecordSource, encoding: Encoding | undefined): Step {
  // Mostly the first partition, so that one grows enough to roll and to lose whole files.
  const spec = PARTITIONS[random.below(2) * random.below(PARTITIONS.length)]!;
  const draw = random.below(100);
  if (draw < 62) return { kind: "append", spec, records: source.batch(), encoding };
  if (draw < 76) return { kind: "sync" };
  if (draw < 86) return { kind: "deleteBefore", spec, share: Math.min(1, 1.2 * random.next()) };
  if (draw < 96) return { kind: "maintain", budgetBytes: 2 ** (8 + random.below(9)) };
  return { kind: "read", spec };
}

/** A step, and the offset that it came to mean. */
interface TakenStep {
  step: Step;
  offset: number;
}

/** One store that may crash, with a ledger for each partition. Every open is judged. */
export class CrashRun {
  /** Sees every call on the disk, and may fail it. */
  plan: FaultPlan = () => undefined;
  store: TestStore;
  ledgers = new Map<PartitionSpec, Ledger>();
  /** For each partition, the first batch that the last recovery lost. */
  lost: { spec: PartitionSpec; records: readonly NewRecord[] }[] = [];
  /** Whether the engine has `appendEncoded`. That is assumed until a partition has shown it. */
  takesEncoded = true;
  readonly #taken: TakenStep[] = [];
  #engine: Engine | null = null;

  constructor(store: TestStore) {
    this.store = store;
  }

  get isOpen(): boolean {
    return this.#engine !== null;
  }

  /** The steps that have been begun. */
  get stepCount(): number {
    return this.#taken.length;
  }

  get memoryDisk(): MemoryDisk {
    assert.ok(this.store.disk instanceof MemoryDisk, "only a disk in memory can be copied");
    return this.store.disk;
  }

  /** What a crash at this instant would leave, even in the middle of a step. This run goes on. */
  fork(crash: Crash): CrashRun {
    const disk = this.memoryDisk;
    const left = crash === "kill" ? disk.afterKill() : disk.afterPowerCut(crash);
    return this.afterCrashAt(this.store.on(left), crash);
  }

  afterCrashAt(store: TestStore, crash: Crash): CrashRun {
    const next = new CrashRun(store);
    for (const [spec, ledger] of this.ledgers) {
      next.ledgers.set(spec, ledger.afterCrash(crash !== "kill"));
    }
    return next;
  }

  /** Takes steps that nothing should disturb. */
  async takeAll(steps: readonly Step[], afterEach?: (step: Step) => void): Promise<void> {
    for (const step of steps) {
      await this.blame(null, this.stepCount + 1, () => this.take(step));
      afterEach?.(step);
    }
  }

  /** Runs a check, and lays its failure to a fault and the steps before it. */
  async blame(
    fault: string | null,
    stepCount: number,
    check: () => Promise<unknown>,
  ): Promise<void> {
    try {
      await check();
    } catch (cause) {
      throw new SequenceFailure(
        cause,
        this.#taken.slice(0, stepCount).map((taken) => stepText(taken, this.takesEncoded)),
        stepCount,
        fault,
      );
    }
  }

  async take(step: Step): Promise<void> {
    const offset = this.#begin(step);
    switch (step.kind) {
      case "open":
        return this.#open();
      case "append":
        return this.#append(step);
      case "deleteBefore":
        return this.#ledgerOf(step.spec).deleteBefore(this.#engine!, offset);
      case "read":
        return this.#ledgerOf(step.spec).checkLive(this.#engine!);
      case "maintain":
        await this.#engine!.maintain?.(step.budgetBytes);
        return;
      case "sync":
        await this.#engine!.sync();
        return this.#markSynced();
      case "close":
        return this.#close();
      case "crash":
        return this.#crash(step.crash);
    }
  }

  /** Enters a step that another process took, or died in. */
  note(step: Step, isAcknowledged: boolean): void {
    const offset = this.#begin(step);
    if (step.kind === "append") {
      const batches = batchesOf(step.records, this.takesEncoded ? step.encoding : undefined);
      this.#ledgerOf(step.spec).noteAppend(batches, isAcknowledged);
    }
    if (step.kind === "deleteBefore") {
      this.#ledgerOf(step.spec).noteDeletion(offset, isAcknowledged);
    }
    if ((step.kind === "sync" || step.kind === "close") && isAcknowledged) this.#markSynced();
  }

  async checkInvariants(): Promise<void> {
    await this.#engine!.checkInvariants?.();
  }

  /** Returns the offset at which the step appends or deletes. */
  #begin(step: Step): number {
    let offset = 0;
    if ("spec" in step) {
      const { startOffset, endOffset } = this.#ledgerOf(step.spec).model;
      const share = step.kind === "deleteBefore" ? step.share : 1;
      offset = startOffset + Math.floor(share * (endOffset - startOffset));
    }
    this.#taken.push({ step, offset });
    return offset;
  }

  async #append({ spec, records, encoding }: Step & { kind: "append" }): Promise<void> {
    const ledger = this.#ledgerOf(spec);
    const partition = await ledger.partitionIn(this.#engine!);
    this.takesEncoded = partition.appendEncoded !== undefined;
    await ledger.append(partition, records, this.takesEncoded ? encoding : undefined);
  }

  async #open(): Promise<void> {
    const engine = await this.store.open(
      new FaultyDisk(this.store.disk, (call) => this.plan(call)),
    );
    this.#engine = engine;
    const known = [...this.ledgers.keys()];
    for (const { topic, index } of (await engine.partitions?.()) ?? []) {
      const isKnown = known.some((spec) => spec.topic === topic && spec.index === index);
      assert.ok(isKnown, `nobody made the partition ${topic}-${index}`);
    }
    this.lost = [];
    for (const [spec, ledger] of this.ledgers) {
      const records = await during(nameText(spec), () =>
        ledger.checkRecovered(engine, this.store.isStrict),
      );
      if (records !== undefined) this.lost.push({ spec, records });
    }
  }

  async #close(): Promise<void> {
    const engine = this.#engine!;
    this.#engine = null;
    await engine.close();
    this.#markSynced();
  }

  #crash(crash: Crash): void {
    const { store, ledgers } = this.fork(crash);
    this.store = store;
    this.ledgers = ledgers;
    this.#engine = null;
  }

  #markSynced(): void {
    for (const ledger of this.ledgers.values()) ledger.markSynced();
  }

  #ledgerOf(spec: PartitionSpec): Ledger {
    if (!this.ledgers.has(spec)) this.ledgers.set(spec, new Ledger(spec));
    return this.ledgers.get(spec)!;
  }
}

function stepText({ step, offset }: TakenStep, takesEncoded: boolean): string {
  switch (step.kind) {
    case "append":
      return `${nameText(step.spec)}: ${appendText(step.records, offset, takesEncoded ? step.encoding : undefined)}`;
    case "deleteBefore":
      return `${nameText(step.spec)}: deleteBefore(${offset})`;
    case "read":
      return `${nameText(step.spec)}: read it whole`;
    case "maintain":
      return `maintain(${step.budgetBytes})`;
    case "crash":
      return CRASH_NAMES[step.crash];
    default:
      return step.kind;
  }
}
