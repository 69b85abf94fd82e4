import assert from "node:assert/strict";
import type { Engine, NewRecord } from "../../engines/contract.ts";
import { type FaultPlan, FaultyDisk } from "../../engines/disk/faulty-disk.ts";
import type { Crash, Step } from "./crash-workload.ts";
import { during } from "./failures.ts";
import { Ledger } from "./ledger.ts";
import type { PartitionSpec } from "./model.ts";
import type { MemorySite } from "./site.ts";

/** One store on a disk that can crash, with a ledger for each partition. Every open is judged. */
export class Trial {
  /** Sees every call on the disk, and may fail it. */
  plan: FaultPlan = () => undefined;
  site: MemorySite;
  ledgers = new Map<PartitionSpec, Ledger>();
  /** For each partition, the first batch that the last recovery lost. */
  lost: { spec: PartitionSpec; records: readonly NewRecord[] }[] = [];
  #engine: Engine | null = null;

  constructor(site: MemorySite) {
    this.site = site;
  }

  get isOpen(): boolean {
    return this.#engine !== null;
  }

  /** What a crash at this instant would leave, even in the middle of a step. This trial goes on. */
  fork(crash: Crash): Trial {
    const { disk } = this.site;
    const fork = new Trial(
      this.site.on(crash === "kill" ? disk.afterKill() : disk.afterPowerCut(crash)),
    );
    for (const [spec, ledger] of this.ledgers) {
      fork.ledgers.set(spec, ledger.afterCrash(crash !== "kill"));
    }
    return fork;
  }

  async take(step: Step): Promise<void> {
    switch (step.kind) {
      case "open":
        return this.#open();
      case "append":
        return this.#ledgerOf(step.spec).append(this.#engine!, step.records);
      case "deleteBefore":
        return this.#deleteShare(this.#ledgerOf(step.spec), step.share);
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

  async checkInvariants(): Promise<void> {
    await this.#engine!.checkInvariants?.();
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
      const name = `${spec.topic}-${spec.index}`;
      const records = await during(name, () => ledger.checkRecovered(engine));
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

  #deleteShare(ledger: Ledger, share: number): Promise<void> {
    const { startOffset, endOffset } = ledger.model;
    const offset = startOffset + Math.floor(share * (endOffset - startOffset));
    return ledger.deleteBefore(this.#engine!, offset);
  }

  #markSynced(): void {
    for (const ledger of this.ledgers.values()) ledger.markSynced();
  }

  #ledgerOf(spec: PartitionSpec): Ledger {
    if (!this.ledgers.has(spec)) this.ledgers.set(spec, new Ledger(spec));
    return this.ledgers.get(spec)!;
  }
}
