// The program that runs one trial against a broker. Its task, with the password, comes on standard
// input. It speaks only when a message has got somewhere, so `--timeout` bounds every wait.

import { json } from "node:stream/consumers";
import { connect } from "amqplib";
import type { Workload } from "../../../workloads/workload.ts";
import { sendToRun } from "../../trial/supervised.ts";
import type { TrialOutcome } from "../../trial/trial-task.ts";
import type { BrokerAddress } from "./broker-url.ts";
import { messageOf } from "./connection.ts";
import { runExperiment } from "./experiment.ts";
import type { Topology } from "./topology.ts";
import { WrongDelivery } from "./traffic.ts";

const QUIET_MS = 100;

export interface AmqpTask {
  address: BrokerAddress;
  topology: Topology;
  workload: Workload;
  seed: number;
}

const { address, ...task } = (await json(process.stdin)) as AmqpTask;
let activity = "starting";
let lastSentAt = 0;

function end(outcome: TrialOutcome): never {
  sendToRun({ outcome });
  process.exit();
}

function fail(error: unknown): never {
  const reason = `${messageOf(error)} (during ${activity})`;
  end({ status: "failed", reason, isFinding: error instanceof WrongDelivery });
}

async function openChannel() {
  const connection = await connect(address, { noDelay: true });
  connection.on("error", fail);
  connection.on("close", (error) => fail(error ?? "the broker closed the connection"));
  connection.on("blocked", (reason) => fail(`the broker stopped taking messages: ${reason}`));
  return (await connection.createConfirmChannel()).on("error", fail);
}

function onProgress(phase: string): void {
  if (phase === activity && performance.now() - lastSentAt < QUIET_MS) return;
  activity = phase;
  lastSentAt = performance.now();
  sendToRun({ activity });
}

end({
  status: "ok",
  phases: await runExperiment({ ...task, openChannel, onProgress }).catch(fail),
});
