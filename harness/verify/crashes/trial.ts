import assert from "node:assert/strict";
import type { Engine, NewRecord } from "../../../engines/contract.ts";
import { type FaultPlan, FaultyDisk } from "../../../engines/disk/faulty-disk.ts";
import { MemoryDisk } from "../../../engines/disk/memory-disk.ts";
import { nameText } from "../../../engines/shared/store/partition-name.ts";
import { during, SequenceFailure } from "../failures.ts";
import type { PartitionSpec } from "../model.ts";
import type { Site } from "../site.ts";
import { appendText } from "../story.ts";
import { CRASH_NAMES, type Crash, type Step } from "./crash-workload.ts";
import { Ledger } from "./ledger.ts";

/** A step, and the offset that it came to mean. */
interface TakenStep {
  step: Step;
  offset: number;
}

/** One store that may crash, with a ledger for each partition. Every open is judged. */
export class Trial {
  /** Sees every call on the disk, and may fail it. */
  plan: FaultPlan = () => undefined;
  site: Site;
  ledgers = new Map<PartitionSpec, Ledger>();
  /** For each partition, the first batch that the last recovery lost. */
  lost: { spec: PartitionSpec; records: readonly NewRecord[] }[] = [];
  readonly #taken: TakenStep[] = [];
  #engine: Engine | null = null;

  constructor(site: Site) {
    this.site = site;
  }

  get isOpen(): boolean {
    return this.#engine !== null;
  }

  /** The steps that have been begun. */
  get stepCount(): number {
    return this.#taken.length;
  }

  get memoryDisk(): MemoryDisk {
    assert.ok(this.site.disk instanceof MemoryDisk, "only a disk in memory can be copied");
    return this.site.disk;
  }

  /** What a crash at this instant would leave, even in the middle of a step. This trial goes on. */
  fork(crash: Crash): Trial {
    const disk = this.memoryDisk;
    const left = crash === "kill" ? disk.afterKill() : disk.afterPowerCut(crash);
    return this.afterCrashAt(this.site.on(left), crash);
  }

  afterCrashAt(site: Site, crash: Crash): Trial {
    const next = new Trial(site);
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
        this.#taken.slice(0, stepCount).map(stepText),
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
        return this.#ledgerOf(step.spec).append(this.#engine!, step.records);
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
    if (step.kind === "append") this.#ledgerOf(step.spec).noteAppend(step.records, isAcknowledged);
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

  async #open(): Promise<void> {
    const engine = await this.site.open(new FaultyDisk(this.site.disk, (call) => this.plan(call)));
    this.#engine = engine;
    const known = [...this.ledgers.keys()];
    for (const { topic, index } of (await engine.partitions?.()) ?? []) {
      const isKnown = known.some((spec) => spec.topic === topic && spec.index === index);
      assert.ok(isKnown, `nobody made the partition ${topic}-${index}`);
    }
    this.lost = [];
    for (const [spec, ledger] of this.ledgers) {
      const records = await during(nameText(spec), () =>
        ledger.checkRecovered(engine, this.site.isStrict),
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
    const { site, ledgers } = this.fork(crash);
    this.site = site;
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

function stepText({ step, offset }: TakenStep): string {
  switch (step.kind) {
    case "append":
      return `${nameText(step.spec)}: ${appendText(step.records, offset)}`;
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
