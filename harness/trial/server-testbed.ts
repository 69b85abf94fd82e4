// A trial on a server: the private one that it starts, or a user's, and the meters on both ends.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { treeOf } from "../../engines/adapters/plug-ins/process-tree.ts";
import type {
  ConnectRequest,
  PrivateServer,
  ServerDefinition,
} from "../../engines/adapters/servers/definition.ts";
import type { Disk } from "../../engines/disk/disk.ts";
import { RecordSource } from "../../workloads/operations/record-source.ts";
import { readColumn } from "../../workloads/traffic/columns.ts";
import { type Phase, syncNeedOf, type Workload } from "../../workloads/workload.ts";
import { RealClock } from "../load/clock.ts";
import { topicName } from "../load/tracked-log.ts";
import { cpuTimeMs, kernelCounts, sizeOnDisk, warmFiles } from "./kernel.ts";
import { type Gauge, REAL_DEVICE, type Testbed } from "./testbed.ts";
import type { TrialTask } from "./trial-task.ts";

/** Reading /proc takes the client's time. */
const MEMORY_SAMPLE_MS = 100;
/** A server that answers no connection in this time is unreachable, whatever `--timeout` allows. */
const LONGEST_CONNECT_MS = 10_000;

export async function serverTestbed(
  task: TrialTask,
  definition: ServerDefinition,
  disk: Disk,
  heartbeat: () => void,
): Promise<Testbed> {
  const { address: usersAddress, limits, unsupportedPhases } = task.server!;
  const dir = join(task.dir, "server");
  let own: PrivateServer | null = null;
  if (usersAddress === null) {
    mkdirSync(dir);
    const conditions = { options: task.options, sync: syncNeedOf(task.workload), isPrivate: true };
    own = await definition.start({ ...conditions, dir, heartbeat });
  }
  const address = own?.address ?? usersAddress!;
  const dataDirs = own?.dataDirs ?? [];
  const dataBytes = () =>
    dataDirs.reduce((total, each) => total + sizeOnDisk(each, { isExact: false }), 0);

  let storeNumber = 0;
  let request: ConnectRequest | null = null;
  let bytesBefore = 0;
  return {
    disk,
    clock: new RealClock(),
    gauge: serverGauge(own),
    device: {
      ...REAL_DEVICE,
      warm: (_dir, beat) => dataDirs.forEach((each) => warmFiles(each, beat)),
    },
    factory: {
      isBaseline: false,
      isServer: true,
      open({ workload }) {
        if (request === null) {
          request = connectRequest({ ...task, workload }, storeNumber++);
          bytesBefore = dataBytes();
        }
        return definition.connect(address, request);
      },
    },
    server: {
      limits,
      unsupportedPhases,
      warmUpMs: own === null ? 0 : definition.warmUpMs,
      diskBytes: () => own && Math.max(0, dataBytes() - bytesBefore),
      async discardStore() {
        const made = request;
        request = null;
        // A private log would still be deleting during the next measurement. A queue deletes at once,
        // and would otherwise hold what is left in the memory that all its queues share.
        const mustRemove = own === null || limits.read !== undefined;
        if (mustRemove && made !== null) await definition.remove(address, made);
      },
      stop: async () => own?.stop(),
    },
  };
}

/** Each of a trial's stores has a prefix of its own, since a server may be slow to free a name. */
export function connectRequest(task: TrialTask, storeNumber: number): ConnectRequest {
  const { workload, options, server, timeoutMs = Infinity } = task;
  return {
    options,
    sync: syncNeedOf(workload),
    isPrivate: server!.address === null,
    prefix: `${server!.prefix}${storeNumber}_`,
    topics: Array.from({ length: workload.topics }, (_, at) => topicName(at)),
    partitions: workload.partitions,
    groups: groupsOwedEverything(workload),
    largestBatch: largestBatchOf(workload, task.seed),
    // Half, so that the client says what is wrong before the supervisor calls it a hang.
    timeoutMs: Math.min(LONGEST_CONNECT_MS, Math.ceil(timeoutMs / 2)),
  };
}

/**
 * Under `delivery: queue`, groups that come when all the others have finished get only what is left.
 * A queue of their own, made in advance, would have kept everything for them.
 */
function groupsOwedEverything({ phases, delivery }: Workload): string[] {
  const groupsIn = ({ consume }: Phase) =>
    consume.flatMap(({ name, groups }) =>
      Array.from({ length: groups }, (_, at) => `${name}/${at}`),
    );
  const earlier = new Set(phases.slice(0, -1).flatMap(groupsIn));
  const last = groupsIn(phases.at(-1)!);
  const isLate =
    delivery?.kind === "queue" &&
    phases.at(-1)!.produce === null &&
    last.length <= earlier.size &&
    !last.some((group) => earlier.has(group));
  return [...(isLate ? earlier : new Set([...earlier, ...last]))];
}

function largestBatchOf(workload: Workload, seed: number): ConnectRequest["largestBatch"] {
  const { traffic, phases, valueBytes, keys } = workload;
  if (traffic === undefined) {
    const records = Math.max(1, ...phases.map(({ produce }) => produce?.batch ?? 0));
    return { records, bytes: records * (valueBytes.max + (keys?.bytes ?? 0)) };
  }
  const source = new RecordSource(workload, seed);
  const largest = { records: 1, bytes: 0 };
  for (const [number, { batchRecords }] of traffic.partitions.entries()) {
    let offset = 0;
    for (const records of readColumn(batchRecords)) {
      const bytes = source.bytesBetween(number, offset, (offset += records));
      largest.records = Math.max(largest.records, records);
      largest.bytes = Math.max(largest.bytes, bytes);
    }
  }
  return largest;
}

/** Of a user's server, only the client can be metered. */
export function serverGauge(own: PrivateServer | null): Gauge {
  let trees: number[][] = [];
  let residentBytes: number | null = null;
  let sampledAt = -Infinity;
  // The kernel adds the time and bytes of a process that has ended to its parent's.
  const sum = (read: (pid: number) => number | null | undefined) => {
    const known = trees
      .flat()
      .map(read)
      .filter((value): value is number => Number.isFinite(value));
    return known.length === 0 ? null : known.reduce((total, value) => total + value);
  };
  // Reading /proc takes milliseconds, which are the meter's and not the client's.
  let meteringMs = 0;
  return {
    isProcessWide: true,
    isRepeatable: false,
    totals() {
      const startedAt = ownCpuMs();
      trees = own?.pids.map(treeOf) ?? [];
      sampledAt = -Infinity;
      const observed = {
        client_cpu_time: startedAt - meteringMs,
        server_cpu_time: sum(cpuTimeMs),
        // Not what it passes to `write`, which takes in its sockets.
        server_bytes_written: sum((pid) => kernelCounts(pid)?.deviceBytesWritten),
      };
      meteringMs += ownCpuMs() - startedAt;
      return { counted: {}, observed };
    },
    residentBytes() {
      if (performance.now() - sampledAt < MEMORY_SAMPLE_MS) return residentBytes;
      sampledAt = performance.now();
      // A fork shares its parent's pages, so each server counts by its largest process.
      const largest = (tree: number[]) =>
        Math.max(0, ...tree.map((pid) => kernelCounts(pid)?.residentBytes || 0));
      return (residentBytes = trees.reduce((total, tree) => total + largest(tree), 0) || null);
    },
  };
}

function ownCpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}
