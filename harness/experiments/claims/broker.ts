// `--amqp URL`: the user's RabbitMQ, as the two engines that the queue claims compare.
// No message repeats the URL as it was given, since it may hold a password.

import { randomBytes } from "node:crypto";
import {
  type ConnectRequest,
  missingClient,
} from "../../../engines/adapters/servers/definition.ts";
import { stemOf } from "../../../engines/adapters/servers/queue-engine.ts";
import { describe, RABBITMQ } from "../../../engines/adapters/servers/rabbitmq/rabbitmq.ts";
import { messageOf } from "../../../engines/errors.ts";
import { resolveOptions } from "../../../engines/options.ts";
import { InputError } from "../../../workloads/input-error.ts";
import type { EngineChoice } from "../../trial/engine-choice.ts";
import { addressOf, parseServerUrl, withoutPassword } from "../../trial/server-url.ts";

const EXAMPLE = "amqp://user:password@host:5672/vhost";
const CONNECT_DEADLINE_MS = 10_000;
const INTERRUPTIONS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export const [CLASSIC, STREAM] = ["rabbitmq-classic", "rabbitmq-stream"];

/** Gives the URL without its login, which is safe to print and store. `addressOf` knows the rest. */
export function parseBrokerUrl(text: string): string {
  const refuse = (problem: string) => new InputError(`--amqp: ${problem} Write it as ${EXAMPLE}.`);
  if (!/^amqps?:\/\//i.test(text)) throw refuse("the URL must begin with amqp:// or amqps://.");
  if (/^\w+:\/\/.*[/?#].*@/s.test(text)) {
    throw refuse(
      "the URL is ambiguous. In a user name or password, write / ? and # as %2F %3F and %23.",
    );
  }
  let parsed;
  try {
    parsed = parseServerUrl(text)!;
  } catch (error) {
    throw refuse(messageOf(error).replace(/^--engine: /, ""));
  }
  if (parsed.text !== parsed.url) throw refuse("the URL takes nothing after its vhost.");
  return parsed.url;
}

/** With no URL, on a private server. */
export function brokerEngine(url: string | null, id: string): EngineChoice {
  return {
    id,
    design: RABBITMQ.name,
    ...(url !== null && { url }),
    options: { type: id === STREAM ? "stream" : "classic" },
  };
}

/** Finds out, before anything runs, whatever would keep the experiments from running. */
export async function checkBroker(url: string, deadlineMs = CONNECT_DEADLINE_MS): Promise<void> {
  const address = addressOf(url);
  const refuse = (problem: string) =>
    new InputError(`--amqp ${url}: ${withoutPassword(problem, address)}`);
  const missing = missingClient(RABBITMQ);
  if (missing !== null) throw refuse(`this needs ${missing.what}. Run: ${missing.command}`);
  const request: ConnectRequest = {
    options: resolveOptions(RABBITMQ.name, RABBITMQ.options, { type: "stream" }),
    sync: "never",
    isPrivate: false,
    prefix: `loglab_${randomBytes(6).toString("hex")}_`,
    topics: ["probe"],
    partitions: 1,
    groups: [],
    largestBatch: { records: 1, bytes: 1 },
    timeoutMs: deadlineMs,
  };
  await describe(address, request, deadlineMs).catch((error: unknown) => {
    throw refuse(messageOf(error));
  });
  await uninterrupted(async () => {
    let problem: string | null = null;
    try {
      const engine = await RABBITMQ.connect(address, request);
      await Promise.resolve(engine.partition("probe", 0)).finally(() => engine.close());
    } catch (error) {
      problem =
        `a stream could not be made (${messageOf(error)}). The broker needs the feature flag ` +
        "stream_queue, and the user all permissions on names that begin with loglab-.";
    }
    await RABBITMQ.remove(address, request).catch((error: unknown) => {
      problem ??= `what begins with ${stemOf(request)} could not be removed, so delete it by hand: ${messageOf(error)}`;
    });
    if (problem !== null) throw refuse(problem);
  });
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
