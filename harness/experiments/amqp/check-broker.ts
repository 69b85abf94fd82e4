import { InputError } from "../../../workloads/input-error.ts";
import { type BrokerAddress, parseBrokerUrl, redactUrl } from "./broker-url.ts";
import { messageOf, withConnection } from "./connection.ts";
import { withTopology } from "./topology.ts";

const CONNECT_DEADLINE_MS = 10_000;
const INTERRUPTIONS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** It holds the password, so it belongs in no output. */
export interface CheckedBroker {
  address: BrokerAddress;
  version: string;
}

/** Finds out, before anything runs, whatever would keep the experiments from running. */
export async function checkBroker(
  url: string,
  deadlineMs = CONNECT_DEADLINE_MS,
): Promise<CheckedBroker> {
  const address = parseBrokerUrl(url);
  const refuse = (problem: string) => new InputError(`--amqp ${redactUrl(url)}: ${problem}`);
  const { product, version } = await withConnection(
    address,
    async ({ connection }) => connection.serverProperties,
    deadlineMs,
  ).catch((error: unknown) => {
    throw refuse(whyNotConnected(messageOf(error)));
  });
  if (!hasStreams(product, version)) {
    throw refuse(`this is ${product} ${version}, and streams need RabbitMQ 3.9 or later.`);
  }
  const probe = () => withTopology(address, { type: "stream", groups: 1 }, async () => {});
  await uninterrupted(probe).catch((error: unknown) => {
    throw refuse(
      `a stream could not be made (${messageOf(error)}). The broker needs the feature flag ` +
        "stream_queue, and the user all permissions on names that begin with loglab-.",
    );
  });
  return { address, version };
}

/** An older broker would make a classic queue where a stream is asked for, and say nothing. */
export function hasStreams(product: string, version: string): boolean {
  return /RabbitMQ/.test(product) && isAtLeast(version, 3, 9);
}

/**
 * How a classic queue is declared, and what its confirms then mean. Version 1 of its storage syncs
 * a small message before it confirms, and version 2 does not. RabbitMQ 3.10 to 3.13 have both, and
 * a client cannot see which one a policy or setting chose, so it asks for their default by name.
 */
export function classicQueueOf(version: string): { arguments: object; syncs: boolean } {
  if (isAtLeast(version, 4, 0)) return { arguments: {}, syncs: false };
  return { arguments: isAtLeast(version, 3, 10) ? { "x-queue-version": 1 } : {}, syncs: true };
}

function isAtLeast(version: string, leastMajor: number, leastMinor: number): boolean {
  const [major = 0, minor = 0] = String(version).split(".").map(Number);
  return major > leastMajor || (major === leastMajor && minor >= leastMinor);
}

function whyNotConnected(message: string): string {
  if (message.includes("ACCESS-REFUSED")) return "the broker refused the user name or password.";
  if (message.includes("ConnectionOpenOk")) {
    return "the broker refused the vhost. Check that it exists, and that this user may use it.";
  }
  return `could not connect (${message}). Check that RabbitMQ listens for AMQP there.`;
}

/** Holds Ctrl-C back until the work has cleared up after itself. */
async function uninterrupted(work: () => Promise<void>): Promise<void> {
  const held: NodeJS.Signals[] = [];
  const hold = (signal: NodeJS.Signals) => held.push(signal);
  for (const name of INTERRUPTIONS) process.on(name, hold);
  try {
    await work();
  } finally {
    for (const name of INTERRUPTIONS) process.off(name, hold);
    if (held[0] !== undefined) process.kill(process.pid, held[0]);
  }
}
