// A connection to Redis that fails at once: a client that retried could write a batch twice.

import { isIP } from "node:net";
import type { Redis } from "ioredis";
import type { ServerAddress } from "../definition.ts";
import { invalid } from "../../../errors.ts";
import { serverFailure } from "../numbered-partition.ts";

export async function openConnection(address: ServerAddress, timeoutMs: number): Promise<Redis> {
  const { host, port, tls, username, password, path } = address;
  if (!/^\d*$/.test(path)) throw invalid("a redis URL's path is the number of a database");
  const { Redis } = await import("ioredis");
  const redis = new Redis({
    host,
    port,
    username,
    password,
    ...(tls && { tls: { ...tls, ...(isIP(host) === 0 && { servername: host }) } }),
    protocol: 2,
    lazyConnect: true,
    connectTimeout: timeoutMs,
    retryStrategy: null,
    enableReadyCheck: false,
  });
  // A call only says that the connection is closed. The event says why.
  let cause: unknown;
  redis.on("error", (error) => (cause ??= error));
  try {
    await redis.connect();
    if (cause !== undefined) throw cause;
    if (path !== "") await redis.select(path);
    return redis;
  } catch (error) {
    redis.disconnect();
    throw serverFailure("redis", cause ?? error);
  }
}

export async function withConnection<Result>(
  address: ServerAddress,
  timeoutMs: number,
  use: (redis: Redis) => Promise<Result>,
): Promise<Result> {
  const redis = await openConnection(address, timeoutMs);
  return use(redis)
    .catch(rethrow)
    .finally(() => redis.disconnect());
}

export function rethrow(error: unknown): never {
  throw serverFailure("redis", error);
}
