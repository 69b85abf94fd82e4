import { type ChannelModel, connect } from "amqplib";
import type { BrokerAddress } from "./broker-url.ts";

const DEADLINE_MS = 30_000;

/** Connects, does one short job and disconnects, all within a deadline. */
export async function withConnection<Result>(
  address: BrokerAddress,
  job: (connection: ChannelModel) => Promise<Result>,
  deadlineMs = DEADLINE_MS,
): Promise<Result> {
  const hangUp = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const deadline = new Promise<never>((_, reject) => {
    timer = setTimeout(reject, deadlineMs, new Error(`no answer within ${deadlineMs / 1000} s`));
  });
  const attempt = async () => {
    const socketOptions = { noDelay: true, signal: hangUp.signal };
    const connection = await connect(address, socketOptions);
    // The call that is waiting fails too, and says more.
    connection.on("error", () => {});
    try {
      return await job(connection);
    } finally {
      await connection.close().catch(() => {});
    }
  };
  try {
    return await Promise.race([attempt(), deadline]);
  } finally {
    clearTimeout(timer);
    hangUp.abort();
  }
}

/** Node reports a host with several addresses as one error with no message of its own. */
export function messageOf(error: unknown): string {
  if (error instanceof AggregateError) return error.errors.map(messageOf).join("; ");
  return error instanceof Error ? error.message : String(error);
}
