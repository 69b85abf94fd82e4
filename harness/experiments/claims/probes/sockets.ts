// Serves a segment's batches to a socket on loopback in several ways, and checks every byte that
// arrives. The sender is a process of its own, so that its processor time is its alone.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { nativeCalls } from "../../../../engines/disk/native.ts";
import { encodeBatch } from "../../../../engines/shared/records/produced-batches.ts";
import { barePhase, type SlotOutcome } from "../../schedule.ts";
import type { CustomTrial } from "../benchmark.ts";
import { CHUNK_BYTES, randomChunk } from "./probe.ts";

export const WAYS = [
  "sendfile",
  "read and write",
  "sendfile after two copies",
  "decode and encode",
] as const;
export type Way = (typeof WAYS)[number];

export interface SocketsTask {
  probe: "sockets";
  fileBytes: number;
  /** The least processor time of each way. */
  durationMs: number;
}

export interface SenderTask extends SocketsTask {
  path: string;
  /** All batches are of one size. */
  batchBytes: number;
}

export type Sent = Record<Way, { bytes: number; cpuMs: number }>;

const SENDER = fileURLToPath(new URL("./sender-process.js", import.meta.url));
const [BATCH_RECORDS, VALUE_BYTES] = [100, 100];

export async function probeSockets(
  task: SocketsTask,
  { dir, seed }: CustomTrial,
  announce: (activity: string) => void,
): Promise<SlotOutcome> {
  if (!nativeCalls()?.sendFile)
    return { status: "unsupported", reason: "sendfile takes Linux and koffi" };
  const path = join(dir, "segment.log");
  const batches = batchesOf(task.fileBytes, seed);
  const stored = Buffer.concat(batches);
  writeFileSync(path, stored);

  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const outgoing = connect((server.address() as AddressInfo).port, "127.0.0.1");
  const accepted = new Promise<Socket>((resolve) => server.once("connection", resolve));
  const [incoming] = await Promise.all([accepted, once(outgoing, "connect")]);
  server.close();
  const senderTask: SenderTask = { ...task, path, batchBytes: batches[0]!.length };
  const sender = spawn(process.execPath, [SENDER, JSON.stringify(senderTask)], {
    stdio: ["ignore", outgoing, "pipe"],
  });
  outgoing.destroy();
  const [receivedBytes, report] = await Promise.all([
    receive(incoming, stored, () => announce("receiving")),
    text(sender.stderr!),
    once(sender, "close"),
  ]);
  if (sender.exitCode !== 0) throw new Error(`the sender failed: ${report}`);
  const sent = JSON.parse(report) as Sent;
  if (receivedBytes !== WAYS.reduce((total, way) => total + sent[way].bytes, 0)) {
    throw new Error("not all that was sent arrived");
  }
  const phases = WAYS.map((way) => {
    const { bytes, cpuMs } = sent[way];
    const value = (cpuMs * 2 ** 30) / bytes;
    const measurement = { operation: null, metric: "cpu_time", value, source: "measured" } as const;
    return { ...barePhase(way), elapsedMs: cpuMs, measurements: [measurement] };
  });
  return { status: "ok", phases };
}

function batchesOf(fileBytes: number, seed: number): Uint8Array[] {
  const chunk = randomChunk(seed);
  const count = Math.ceil(fileBytes / (BATCH_RECORDS * VALUE_BYTES));
  return Array.from({ length: count }, (_, batch) =>
    encodeBatch(
      Array.from({ length: BATCH_RECORDS }, (_record, index) => {
        const start = ((batch * BATCH_RECORDS + index) * VALUE_BYTES) % (CHUNK_BYTES - VALUE_BYTES);
        return { timestamp: batch, value: chunk.subarray(start, start + VALUE_BYTES) };
      }),
    ),
  );
}

/** Every way sends the whole file each time, so the stream is the file over and over. */
async function receive(socket: Socket, stored: Buffer, onPass: () => void): Promise<number> {
  let receivedBytes = 0;
  for await (const piece of socket as AsyncIterable<Buffer>) {
    for (let start = 0; start < piece.length; ) {
      const at = receivedBytes % stored.length;
      const length = Math.min(piece.length - start, stored.length - at);
      if (at === 0) onPass();
      if (stored.compare(piece, start, start + length, at, at + length) !== 0) {
        throw new Error(`wrong bytes arrived near byte ${at} of the file`);
      }
      start += length;
      receivedBytes += length;
    }
  }
  return receivedBytes;
}
