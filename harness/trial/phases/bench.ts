import type { Engine, EngineEvent, EngineStatistics } from "../../../engines/contract.ts";
import { Broker } from "../../../engines/delivery/broker.ts";
import { CountingDisk } from "../../../engines/disk/counting-disk.ts";
import type { Phase } from "../../../workloads/workload.ts";
import { checkEveryByte, checkOffsets, checkRun } from "../../load/answers.ts";
import { makeSampleArray, Recorder } from "../../load/recorder.ts";
import { type LoadOutcome, runLoad } from "../../load/run-load.ts";
import type { TrackedLog } from "../../load/tracked-log.ts";
import { type Contender, openFor, type Site } from "./contender.ts";
import { DISK_GAUGE, type Gauge, type Totals } from "./gauges.ts";
import { removeStore } from "./kernel.ts";
import { type Device, REAL_DEVICE, type Surroundings } from "./surroundings.ts";

const samples = makeSampleArray();

const CHECK_LIMIT = { maxRecords: 10_000, maxBytes: 2 ** 20 };

/** Running totals, whose differences are a phase's figures. */
export interface Meters extends Totals {
  events: Partial<Record<EngineEvent, number>>;
  appendedBytes: number;
  readBytes: number;
  liveBytes: number;
  spunMs: number;
}

/** One engine on one store, with the meters attached to it. */
export class Bench {
  readonly contender: Contender;
  readonly log: TrackedLog;
  readonly dir: string;
  readonly device: Device;
  readonly gauge: Gauge;
  /** False once a clock has had a say in what was done: counts then differ from run to run. */
  isRepeatable = true;
  /** The largest resident set seen since the last recorder began. */
  peakMemoryBytes: number | null = null;
  readonly #isRehearsal: boolean;
  readonly #surroundings: Surroundings;
  readonly #disk: CountingDisk;
  readonly #events: Partial<Record<EngineEvent, number>> = {};
  #engine: Engine | null = null;
  #recorder: Recorder | null = null;
  #isInspecting = false;

  constructor(
    contender: Contender,
    log: TrackedLog,
    store: Pick<Site, "dir" | "isRehearsal">,
    surroundings: Surroundings,
  ) {
    this.contender = contender;
    this.log = log;
    this.dir = store.dir;
    this.device = surroundings.device ?? REAL_DEVICE;
    this.gauge = surroundings.gauge ?? DISK_GAUGE;
    this.#isRehearsal = store.isRehearsal;
    this.#surroundings = surroundings;
    this.#disk = new CountingDisk(surroundings.disk);
  }

  get engine(): Engine {
    if (this.#engine === null) throw new Error("the engine is not open");
    return this.#engine;
  }

  /** Makes the store, and removes it again however `use` ends. */
  async withStore(use: () => Promise<void>): Promise<void> {
    try {
      await this.open();
      await use();
      await this.close();
    } finally {
      // After a failure, whatever closing has to say would only hide the cause.
      await this.close().catch(() => {});
      removeStore(this.dir);
    }
  }

  async open(): Promise<void> {
    const { workload, source } = this.log;
    const onEvent = (event: EngineEvent) => {
      if (this.#isInspecting) return;
      this.#events[event] = (this.#events[event] ?? 0) + 1;
      this.#recorder?.timeline.addEvent(event, this.#recorder.callStartedAt);
    };
    const site = {
      dir: this.dir,
      isRehearsal: this.#isRehearsal,
      disk: this.#disk,
      onEvent,
      workload,
      source,
    };
    this.#engine = await openFor(this.contender, site);
    await this.log.attach(this.#engine, this.#surroundings.heartbeat);
    this.log.partitions.forEach(checkOffsets);
  }

  async close(): Promise<void> {
    const engine = this.#engine;
    this.#engine = null;
    await engine?.close();
  }

  newRecorder(): Recorder {
    this.#recorder = new Recorder(this.#surroundings.clock, samples);
    this.peakMemoryBytes = null;
    return this.#recorder;
  }

  async run(phase: Phase, phaseNumber: number, recorder: Recorder): Promise<LoadOutcome> {
    const { engine, log, heartbeat } = this;
    const { hasRoom, timeoutMs = Infinity } = this.#surroundings;
    const broker = engine instanceof Broker ? engine : null;
    const outcome = await runLoad({
      engine,
      broker,
      log,
      recorder,
      phase,
      phaseNumber,
      hasRoom,
      heartbeat,
      timeoutMs,
    });
    // A phase that only consumes gets no final sync, and would leave dirty pages for the next.
    if (phase.produce === null) broker?.syncAcknowledgements();
    log.partitions.forEach(checkOffsets);
    if (outcome.dependedOnClock) this.isRepeatable = false;
    return outcome;
  }

  readonly heartbeat = (): void => {
    const residentBytes = this.gauge.residentBytes();
    if (residentBytes !== null)
      this.peakMemoryBytes = Math.max(this.peakMemoryBytes ?? 0, residentBytes);
    this.#surroundings.heartbeat();
  };

  /** Keeps worker threads in step, so that none is timed while another prepares or checks. */
  meetOthers(): void {
    this.#surroundings.meet?.();
  }

  readMeters(): Meters {
    return {
      ...this.gauge.totals(this.#disk.counts),
      events: { ...this.#events },
      appendedBytes: this.log.appendedBytes,
      readBytes: this.log.readBytes,
      liveBytes: this.log.liveBytes,
      spunMs: this.#surroundings.clock.spunMs,
    };
  }

  /** What an engine reads in order to describe itself is not part of its work, and is not counted. */
  async statistics(): Promise<EngineStatistics | undefined> {
    const { bytesRead, reads, opens } = this.#disk.counts;
    this.#isInspecting = true;
    const statistics = await this.device.unseen(async () => this.engine.statistics?.());
    this.#isInspecting = false;
    Object.assign(this.#disk.counts, { bytesRead, reads, opens });
    return statistics;
  }

  /** The untimed pass: reads all that the store should hold, and compares every byte. */
  async checkEverything(): Promise<void> {
    if (!this.contender.isBaseline) await this.device.unseen(() => this.#readEverything());
  }

  async #readEverything(): Promise<void> {
    const { source, partitions } = this.log;
    for (const partition of partitions) {
      for (let offset = partition.startOffset; offset < partition.endOffset; ) {
        const records = await partition.handle.read(offset, CHECK_LIMIT);
        checkRun(source, partition, offset, CHECK_LIMIT, records);
        checkEveryByte(source, partition, records);
        offset += records.length;
        this.heartbeat();
      }
    }
  }
}
