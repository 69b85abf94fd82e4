// The program that runs one trial against a broker: the phases of the preset queue-cost or queue-replay.
// Its task, with the password, comes on standard input. It speaks only when a message has got
// somewhere, so `--timeout` bounds every wait.

import { json } from "node:stream/consumers";
import { connect } from "amqplib";
import type { Measurement, PhaseResult } from "../../../results/run.ts";
import { RecordSource } from "../../../workloads/operations/record-source.ts";
import type { Phase, Workload } from "../../../workloads/workload.ts";
import { RealClock } from "../../load/clock.ts";
import { makeSampleArray, OPERATION_CODES, Recorder } from "../../load/recorder.ts";
import { sendToRun } from "../../trial/supervised.ts";
import { phaseResult } from "../../trial/tally.ts";
import type { TrialOutcome } from "../../trial/trial-task.ts";
import type { BrokerAddress } from "./broker-url.ts";
import { messageOf, type Topology } from "./broker.ts";
import { consumeAll, END_MARK, publishAll, WrongDelivery } from "./traffic.ts";

const QUIET_MS = 100;

export interface AmqpTask {
  address: BrokerAddress;
  topology: Topology;
  workload: Workload;
  seed: number;
}

const { address, topology, workload, seed } = (await json(process.stdin)) as AmqpTask;
let activity = "starting";
let lastSentAt = 0;

end({ status: "ok", phases: await runPhases().catch(fail) });

function end(outcome: TrialOutcome): never {
  sendToRun({ outcome });
  process.exit();
}

function fail(error: unknown): never {
  const reason = `${messageOf(error)} (during ${activity})`;
  end({ status: "failed", reason, isFinding: error instanceof WrongDelivery });
}

/** On a connection of its own. */
async function openChannel() {
  const connection = await connect(address, { noDelay: true });
  connection.on("error", fail);
  connection.on("close", (error) => fail(error ?? "the broker closed the connection"));
  connection.on("blocked", (reason) => fail(`the broker stopped taking messages: ${reason}`));
  return (await connection.createConfirmChannel()).on("error", fail);
}

/** Called whenever a message gets somewhere. */
function onProgress(phase: string): void {
  if (phase === activity && performance.now() - lastSentAt < QUIET_MS) return;
  activity = phase;
  lastSentAt = performance.now();
  sendToRun({ activity });
}

async function runPhases(): Promise<PhaseResult[]> {
  const source = new RecordSource(workload, seed);
  const samples = makeSampleArray();
  const results: PhaseResult[] = [];
  for (const phase of workload.phases) {
    const recorder = new Recorder(new RealClock(), samples);
    const delivered = await runPhase(phase, source, recorder);
    results.push(resultOf(phase, recorder, delivered));
  }
  return results;
}

/** Returns the records that all groups got. Without a producer, they ask the same queues for what is left. */
async function runPhase(
  { name, produce, consume }: Phase,
  source: RecordSource,
  recorder: Recorder,
): Promise<number> {
  const records = produce?.records ?? null;
  const batch = produce?.batch ?? 1;
  const sentAt: number[] = [];
  const onRecord = (offset: number) => {
    onProgress(name);
    const count = (offset % batch) + 1;
    if (records === null || (count < batch && offset + 1 < records)) return;
    const sent = sentAt[Math.floor(offset / batch)]!;
    recorder.add(OPERATION_CODES["end-to-end"], Number.NaN, sent, recorder.now(), count);
  };
  onProgress(name);
  const publisher = await openChannel();
  const channels = await Promise.all(Array.from({ length: consume[0]!.groups }, openChannel));
  const { acknowledgeEvery } = workload.delivery!;
  const { queues, exchange } = topology;

  recorder.start();
  const groups = await Promise.all(
    channels.map((channel, group) => {
      const consuming = { queue: queues[group % queues.length]!, records, acknowledgeEvery };
      return consumeAll(channel, topology, source, { ...consuming, onRecord });
    }),
  );
  if (records === null) {
    publisher.publish(exchange, "", Buffer.from(END_MARK), { messageId: END_MARK });
  }
  const published = publishAll(publisher, topology, source, {
    records: records ?? 0,
    batch,
    onSending: (number) => (sentAt[number] = recorder.now()),
    onConfirmed(number, count) {
      recorder.add(OPERATION_CODES.append, Number.NaN, sentAt[number]!, recorder.now(), count);
      onProgress(name);
    },
  });
  const [, ...counts] = await Promise.all([published, ...groups.map((group) => group.finished)]);
  // Closing gives back to a queue whatever was not acknowledged, for the next phase to find.
  await recorder.whilePaused(() => Promise.all(channels.map((channel) => channel.close())));
  return counts.reduce((total, count) => total + count, 0);
}

function resultOf({ name }: Phase, recorder: Recorder, delivered: number): PhaseResult {
  const elapsedMs = recorder.now();
  recorder.digest();
  const result = phaseResult({
    name,
    timeSource: "measured",
    isRepeatable: true,
    isProcessWide: false,
    marks: [],
    times: { elapsedMs, deferredMs: 0, finalSyncMs: null },
    work: { appendedBytes: 0, readBytes: 0, engineMs: 0, busyMs: 0, idleCpuMs: 0 },
    operations: Array.from(recorder.totals, ([operation, totals]) => ({
      operation,
      completed: totals.completed,
      operations: totals.operations,
      missed: 0,
      latency: totals.latency.store(),
      service: null,
    })),
    counted: { records_delivered: delivered },
    observed: {},
    sustainableRate: null,
    timeline: recorder.timeline.build(elapsedMs),
    io: null,
    details: {},
  });
  // The broker pushes messages and answers no acknowledgement, so these have a rate but no latency.
  const value = Number(((delivered * 1000) / elapsedMs).toPrecision(7));
  const rates = (delivered === 0 ? (["scan"] as const) : (["scan", "acknowledge"] as const)).map(
    (operation): Measurement => ({ operation, metric: "throughput", value, source: "measured" }),
  );
  // A client cannot make the broker sync.
  const own = result.measurements.filter(({ metric }) => metric !== "throughput_durable");
  return { ...result, measurements: [...own, ...rates] };
}
