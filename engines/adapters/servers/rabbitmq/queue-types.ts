// RabbitMQ's three types of queue: how each is declared, and what its confirms mean in each version.

import type { Limits, SyncNeed } from "../definition.ts";
import { QUEUE_LIMITS } from "../queue-engine.ts";

export const QUEUE_TYPES = ["classic", "quorum", "stream"] as const;
export type QueueType = (typeof QUEUE_TYPES)[number];

const NAMES = { classic: "a classic queue", quorum: "a quorum queue", stream: "a stream" };
const FIRST_VERSIONS = { classic: [3, 0], quorum: [3, 8], stream: [3, 9] } as const;

const STREAM_LIMITS = {
  timeLookup: "a stream finds a chunk by when it arrived, and not a record by its timestamp",
  retention: "a stream drops whole segments by its own policy, and cannot delete before an offset",
} as const satisfies Limits;

/**
 * Version 1 of a classic queue's storage syncs a message before it confirms, and version 2 does not.
 * RabbitMQ 3.10 to 3.13 have both, and a client cannot see which one a policy or setting chose, so it
 * asks for their default by name. RabbitMQ 4 has only version 2.
 */
export function queueArguments(type: QueueType, version: string): object {
  const hasBoth = type === "classic" && isAtLeast(version, 3, 10) && !isAtLeast(version, 4, 0);
  return { "x-queue-type": type, ...(hasBoth && { "x-queue-version": 1 }) };
}

/** An older broker would make a classic queue where another type is asked for, and say nothing. */
export function whyNotOffered(type: QueueType, product: string, version: string): string | null {
  const [major, minor] = FIRST_VERSIONS[type];
  if (/RabbitMQ/.test(product) && isAtLeast(version, major, minor)) return null;
  return `this is ${product} ${version}, and ${NAMES[type]} needs RabbitMQ ${major}.${minor} or later.`;
}

/** Those that hold in every version. */
export function limitsOfType(type: QueueType): Limits {
  return type === "stream" ? STREAM_LIMITS : QUEUE_LIMITS;
}

export function limitsOfSync(type: QueueType, version: string | null, sync: SyncNeed): Limits {
  if (confirmsAfterSync(type, version)) return {};
  const name = type === "classic" ? `${NAMES.classic} on RabbitMQ 4` : NAMES[type];
  const reason = `${name} confirms before it syncs, and cannot be asked to sync`;
  return { sync: reason, ...(sync !== "never" && { workload: reason }) };
}

export function confirmTerm(type: QueueType, version: string | null): string {
  if (type === "stream") {
    return "a stream, whose confirms wait for no sync, and whose acknowledgements store no offset";
  }
  const queues = `${NAMES[type]} for each group`;
  if (!confirmsAfterSync(type, version)) return `${queues}, whose confirms wait for no sync`;
  if (type === "quorum") {
    return `${queues}, whose confirms wait until a majority of its replicas have synced, whatever the workload asks`;
  }
  // That release took the sync out of the store that all queues share for larger messages.
  const message = isAtLeast(version, 3, 13) ? "a message under 4 KiB" : "a message";
  return `${queues}, whose confirms wait until ${message} is synced or acknowledged, whatever the workload asks`;
}

function confirmsAfterSync(type: QueueType, version: string | null): boolean {
  if (type === "classic") return isAtLeast(version, 3, 0) && !isAtLeast(version, 4, 0);
  return type === "quorum";
}

function isAtLeast(version: string | null, leastMajor: number, leastMinor: number): boolean {
  const [major = 0, minor = 0] = String(version).split(".").map(Number);
  return major > leastMajor || (major === leastMajor && minor >= leastMinor);
}
