import { join } from "node:path";
import type { Awaitable, Engine, EngineEvent } from "../../../engines/contract.ts";
import { Broker } from "../../../engines/delivery/broker.ts";
import type { Disk } from "../../../engines/disk/disk.ts";
import type { RecordSource } from "../../../workloads/operations/record-source.ts";
import type { Workload } from "../../../workloads/workload.ts";

/** Something that a trial can run: an engine with its options, or a baseline. */
export interface Contender {
  /** A baseline keeps nothing that could be reopened, evicted or checked byte by byte. */
  isBaseline: boolean;
  open(site: Site): Awaitable<Engine>;
}

export interface Site {
  dir: string;
  /** The store only warms the JIT, and should take little memory. */
  isRehearsal: boolean;
  disk: Disk;
  onEvent: (event: EngineEvent) => void;
  /** For the null engine, which answers from the workload itself. */
  workload: Workload;
  source: RecordSource;
}

const REHEARSAL_STATE_BYTES = 2 ** 18;

/** Opens a contender, under a broker if the workload asks for durable delivery. */
export function openFor(contender: Contender, site: Site): Awaitable<Engine> {
  const { dir, disk, onEvent, isRehearsal, workload } = site;
  if (workload.delivery === undefined) return contender.open(site);
  const state = { ...workload.delivery, dir: join(dir, "delivery"), disk, onEvent };
  if (isRehearsal) state.cacheBytes = Math.min(state.cacheBytes, REHEARSAL_STATE_BYTES);
  return Broker.open(state, () => contender.open({ ...site, dir: join(dir, "records") }));
}
