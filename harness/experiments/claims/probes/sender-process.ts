// The sender of sockets.ts. Its standard output is the socket, and it reports on standard error.

import { fstatSync, openSync, readSync, writeSync } from "node:fs";
import { nativeCalls } from "../../../../engines/disk/native.ts";
import { encodeBatch } from "../../../../engines/shared/records/produced-batches.ts";
import { decodeBatch } from "../../../load/encoded-batches.ts";
import { type SenderTask, type Sent, type Way, WAYS } from "./sockets.ts";

const SOCKET = 1;
/** About a quarter of a MiB, which stays in the processor's cache and so favours copying. */
const BATCHES_AT_ONCE = 24;

const { path, batchBytes, durationMs } = JSON.parse(process.argv[2]!) as SenderTask;
const file = openSync(path, "r");
const fileBytes = fstatSync(file).size;
const buffer = new Uint8Array(BATCHES_AT_ONCE * batchBytes);
const second = new Uint8Array(buffer.length);
const sendFile = nativeCalls()!.sendFile!;

function send(position: number, length: number): void {
  for (let done = 0; done < length; )
    done += sendFile(SOCKET, file, position + done, length - done);
}

function write(length: number): void {
  for (let done = 0; done < length; ) done += writeSync(SOCKET, buffer, done, length - done);
}

const SERVE: Record<Way, (position: number, length: number) => void> = {
  sendfile: send,
  "read and write"(position, length) {
    write(readSync(file, buffer, 0, length, position));
  },
  "sendfile after two copies"(position, length) {
    readSync(file, buffer, 0, length, position);
    second.set(buffer);
    send(position, length);
  },
  "decode and encode"(position, length) {
    readSync(file, second, 0, length, position);
    for (let at = 0; at < length; at += batchBytes) {
      buffer.set(encodeBatch(decodeBatch(second.subarray(at, at + batchBytes))), at);
    }
    write(length);
  },
};

function cpuMsToServe(way: Way): number {
  const before = process.cpuUsage();
  for (let position = 0; position < fileBytes; position += buffer.length) {
    SERVE[way](position, Math.min(buffer.length, fileBytes - position));
  }
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

const sent = Object.fromEntries(WAYS.map((way) => [way, { bytes: 0, cpuMs: 0 }])) as Sent;
// The ways take turns, so that a slow moment on the machine meets them all.
for (let waiting: Way[] = [...WAYS]; waiting.length > 0; ) {
  for (const way of waiting) {
    sent[way].cpuMs += cpuMsToServe(way);
    sent[way].bytes += fileBytes;
  }
  const isOver = (way: Way) => sent[way].cpuMs >= durationMs;
  // Decoding takes several times as long as the rest, and so drops out early.
  waiting = WAYS.every(isOver)
    ? []
    : WAYS.filter((way) => way !== "decode and encode" || !isOver(way));
}
writeSync(2, JSON.stringify(sent));
