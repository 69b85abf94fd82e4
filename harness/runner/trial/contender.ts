import type { Awaitable, Engine, EngineEvent } from "../../../engines/contract.ts";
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
