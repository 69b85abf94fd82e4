import { join } from "node:path";
import { isServer } from "../../engines/adapters/servers/server-engine.ts";
import type {
  Engine,
  EngineEvent,
  EngineStatistics,
  StoredRecord,
} from "../../engines/contract.ts";
import { Broker } from "../../engines/delivery/broker.ts";
import { CountingDisk } from "../../engines/disk/counting-disk.ts";
import { type Phase, readersWaitApart } from "../../workloads/workload.ts";
import { checkEveryByte, checkOffsets, owedByRead } from "../load/answers.ts";
import type { LoadContext } from "../load/client.ts";
import { checkEveryFetchedByte } from "../load/fetched-answers.ts";
import { askFor, checkAnswer } from "../load/reads.ts";
import { makeSampleArray, Recorder } from "../load/recorder.ts";
import { type LoadOutcome, runLoad } from "../load/run-load.ts";
import { drainingPhase } from "../load/server-consumers.ts";
import type { TrackedLog } from "../load/tracked-log.ts";
import { openWithDelivery } from "./engine-factory.ts";
import { footprintBytes, removeStore, sizeOnDisk, type TouchedMemory } from "./kernel.ts";
import type { Device, Gauge, Testbed, Totals } from "./testbed.ts";

const samples = makeSampleArray();

const CHECK_LIMIT = { maxRecords: 10_000, maxBytes: 2 ** 20 };
/** Large, because a log without an index searches from its start for each fetch. */
const FETCH_CHECK_LIMIT = { maxRecords: Infinity, maxBytes: 16 * 2 ** 20 };

/** What a store needs from the process around it. */
export interface StoreSetup
  extends Testbed,
    Pick<LoadContext, "hasRoom" | "heartbeat" | "timeoutMs"> {
  /** An empty folder, for the trial's stores. */
  dir: string;
  /** Waits until the trial's other worker threads have come this far. */
  meet: () => void;
}

/** Running totals, whose differences are a phase's figures. */
export interface Meters extends Totals {
  events: Partial<Record<EngineEvent, number>>;
  appendedBytes: number;
  readBytes: number;
  liveBytes: number;
  spunMs: number;
}

/** One engine on one store, with the meters attached to it. */
export class MeteredStore {
  readonly log: TrackedLog;
  readonly dir: string;
  readonly isBaseline: boolean;
  readonly device: Device;
  readonly gauge: Gauge;
  readonly server: Testbed["server"];
  /** False once a clock has had a say in what was done: counts then differ from run to run. */
  isRepeatable = true;
  /** The same for the number of records delivered, which no race between calls changes. */
  isDeliveryRepeatable = true;
  /** The largest resident set seen since the last recorder began. */
  peakMemoryBytes: number | null = null;
  readonly #isRehearsal: boolean;
  readonly #setup: StoreSetup;
  readonly #disk: CountingDisk;
  readonly #events: Partial<Record<EngineEvent, number>> = {};
  #engine: Engine | null = null;
  #recorder: Recorder | null = null;
  #isInspecting = false;

  constructor(setup: StoreSetup, log: TrackedLog, { isRehearsal }: { isRehearsal: boolean }) {
    this.log = log;
    this.dir = join(setup.dir, isRehearsal ? "rehearsal" : "store");
    this.isBaseline = setup.factory.isBaseline;
    this.device = setup.device;
    this.gauge = setup.gauge;
    this.server = setup.server;
    this.#isRehearsal = isRehearsal;
    this.#setup = setup;
    this.#disk = new CountingDisk(setup.disk);
  }

  get engine(): Engine {
    if (this.#engine === null) throw new Error("the engine is not open");
    return this.#engine;
  }

  /** A baseline keeps nothing, and a queue gives its records only to consumers. */
  get canBeRead(): boolean {
    const isQueue = isServer(this.engine) && this.engine.isQueue;
    return !this.isBaseline && !isQueue && this.server?.limits.read === undefined;
  }

  /** Makes the store, and removes it again however `use` ends. */
  async whileOpen(use: () => Promise<void>): Promise<void> {
    try {
      await this.open();
      await use();
      await this.close();
      await this.server?.discardStore();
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
    const context = {
      dir: this.dir,
      isRehearsal: this.#isRehearsal,
      disk: this.#disk,
      onEvent,
      workload,
      source,
    };
    this.#engine = await openWithDelivery(this.#setup.factory, context);
    await this.log.attach(this.#engine, this.#setup.heartbeat);
    this.log.partitions.forEach(checkOffsets);
  }

  async close(): Promise<void> {
    const engine = this.#engine;
    this.#engine = null;
    await engine?.close();
  }

  newRecorder(): Recorder {
    this.#recorder = new Recorder(this.#setup.clock, samples);
    this.peakMemoryBytes = null;
    return this.#recorder;
  }

  async run(
    phase: Phase,
    phaseNumber: number,
    recorder: Recorder,
    memory: TouchedMemory | null = null,
  ): Promise<LoadOutcome> {
    const { engine, log } = this;
    let appendedBytes = log.appendedBytes;
    const heartbeat = () => {
      this.heartbeat();
      recorder.aside(() => memory?.free(footprintBytes(0, log.appendedBytes - appendedBytes)));
      appendedBytes = log.appendedBytes;
    };
    const { hasRoom, timeoutMs } = this.#setup;
    const broker = engine instanceof Broker ? engine : null;
    // A rehearsal changes a phase's rate and length, but must warm the code that the phase will run.
    const asWritten = log.workload.phases.find(({ name }) => name === phase.name) ?? phase;
    const outcome = await runLoad({
      engine,
      broker,
      server: isServer(engine) ? engine : null,
      maxInFlight: engine.maxInFlight ?? 1,
      waitingReads: (readersWaitApart(asWritten) && this.#setup.waitingReads) || null,
      log,
      recorder,
      phase,
      phaseNumber,
      hasRoom,
      heartbeat,
      timeoutMs,
      ...(phase.cache === "cold" && { resetCache: () => this.device.evict(this.dir, heartbeat) }),
    });
    // A phase that only consumes gets no final sync, and would leave dirty pages for the next.
    if (phase.produce === null) broker?.syncAcknowledgements();
    log.partitions.forEach(checkOffsets);
    if (outcome.dependedOnClock) this.isRepeatable = false;
    if (outcome.mayDeliverOthers) this.isDeliveryRepeatable = false;
    return outcome;
  }

  readonly heartbeat = (): void => {
    const residentBytes = this.gauge.residentBytes();
    if (residentBytes !== null)
      this.peakMemoryBytes = Math.max(this.peakMemoryBytes ?? 0, residentBytes);
    this.#setup.heartbeat();
  };

  /** Keeps worker threads in step, so that none is timed while another prepares or checks. */
  meetOthers(): void {
    this.#setup.meet();
  }

  /** Null for a user's server. */
  diskBytes(): number | null {
    if (this.server) return this.server.diskBytes();
    return sizeOnDisk(this.dir, { isExact: this.gauge.isRepeatable });
  }

  readMeters(): Meters {
    return {
      ...this.gauge.totals(this.#disk.counts),
      events: { ...this.#events },
      appendedBytes: this.log.appendedBytes,
      readBytes: this.log.readBytes,
      liveBytes: this.log.liveBytes,
      spunMs: this.#setup.clock.spunMs,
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
    if (this.canBeRead) await this.device.unseen(() => this.#readEverything());
  }

  /** The same pass for a queue, which it empties. */
  async drainQueue(): Promise<void> {
    await this.run(drainingPhase(this.log), this.log.workload.phases.length, this.newRecorder());
  }

  async #readEverything(): Promise<void> {
    const { log } = this;
    for (const partition of log.partitions) {
      const usesBatches = log.usesBatches(partition);
      const limit = usesBatches ? FETCH_CHECK_LIMIT : CHECK_LIMIT;
      for (let offset = partition.startOffset; offset < partition.endOffset; ) {
        const answer = await askFor(log, partition, offset, limit);
        const owedBefore = owedByRead(this.engine, partition, offset);
        const end = checkAnswer(log, partition, offset, limit, answer, owedBefore);
        if (usesBatches) checkEveryFetchedByte(log.source, partition, offset, answer as Uint8Array);
        else checkEveryByte(log.source, partition, answer as readonly StoredRecord[]);
        offset = end;
        this.heartbeat();
      }
    }
  }
}
