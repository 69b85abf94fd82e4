// A private RabbitMQ in a temporary folder, for tests that give its URL to a command.

import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { findServerScript, missing, start } from "./private-server.ts";

export const isRabbitMqSkipped = missing() !== null && process.env.LOGLAB_PEERS !== "required";

export async function startRabbitMq() {
  if (missing() !== null) throw new Error(`this needs ${missing().what}: ${missing().command}`);
  const dir = mkdtempSync(join(tmpdir(), "loglab-rabbitmq-"));
  const server = await start({ dir, heartbeat() {} });
  const { username, password, port } = server.address;
  return {
    ...server,
    url: `amqp://${username}:${password}@127.0.0.1:${port}`,
    password,
    port,
    async stop() {
      await server.stop();
      rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
    },
    /** The names of all queues and exchanges but the built-in ones. It takes a second or two. */
    async contents() {
      const names = `[N || {resource, _, _, N} <- rabbit_amqqueue:list_names() ++ rabbit_exchange:list_names()].`;
      const tool = join(dirname(findServerScript()), "rabbitmqctl");
      const options = { env: server.env, cwd: dir };
      const { stdout } = await promisify(execFile)(tool, ["eval", names], options);
      const all = Array.from(stdout.matchAll(/<<"(.*?)">>/g), ([, name]) => name);
      return all.filter((name) => !name.startsWith("amq."));
    },
  };
}
