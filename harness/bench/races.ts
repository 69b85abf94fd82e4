// What `npm run bench` runs. Each race is one workload on the engines that its targets compare.

export const LOG = "segmented-log";
export const MAPPED_LOG = "segmented-log:mmap=true:verifyChecksums=false";
export const OURS = [LOG, "hash-index", "btree", "lsm"];
export const PEERS = ["lmdb", "sqlite", "rocksdb", "leveldb"];
export const BATCH_PEERS = PEERS.map((peer) => `${peer}:granularity=batch`);

/** The slowest peers would take a minute each, and cannot be the best one. */
const SINGLE_RECORD_DEADLINE = "10s";

const APPEND = "{name: append, produce: true}";
const SCAN = "{name: scan, cache: warm, consume: {from: start}}";
const lookup = (by: string) => `{name: ${by}-lookup, cache: warm, lookup: ${by}}`;

export interface Race {
  name: string;
  engines: string[];
  /** Laid over the preset `append`. */
  set: string[];
}

export function races(records: number): Race[] {
  const race = (
    name: string,
    engines: string[],
    count: number,
    phases: string[],
    ...set: string[]
  ) => ({
    name,
    engines,
    set: [`name=${name}`, `records=${count}`, `phases=[${phases.join(", ")}]`, ...set],
  });
  const lookups = Math.ceil(records / 10);
  return [
    race(
      "main",
      [...OURS, MAPPED_LOG, ...PEERS],
      records,
      [APPEND, lookup("offset"), lookup("time"), SCAN],
      `lookups={offset: ${lookups}, time: ${lookups}}`,
    ),
    race("limits", [LOG, "raw-file", ...BATCH_PEERS], records, [APPEND]),
    race(
      "single",
      [LOG, "raw-file", ...PEERS],
      records,
      [`{name: append, produce: true, duration: ${SINGLE_RECORD_DEADLINE}}`],
      "batch=1",
    ),
    race("one-worker", [LOG], records, [APPEND], "partitions=2"),
    race("two-workers", [LOG], records, [APPEND], "partitions=2", "workers=2"),
    race("small", OURS, records, [APPEND, SCAN]),
    race("large", OURS, records * 10, [APPEND, SCAN]),
  ];
}
