// What `npm run bench` runs. Each race is one workload on the engines that its targets compare.

export const LOG = "segmented-log";
export const MAPPED_LOG = "segmented-log:mmap=true:verifyChecksums=false";
export const OURS = [LOG, "hash-index", "btree", "lsm"];
export const PEERS = ["lmdb", "sqlite", "rocksdb", "leveldb"];
export const BATCH_PEERS = PEERS.map((peer) => `${peer}:granularity=batch`);
/** Safe LMDB syncs every append. This one shows what its tree can do, and decides no target. */
export const UNSAFE_LMDB = "lmdb:noSync=true:writeMap=true";
export const UNSAFE_BATCH_LMDB = `${UNSAFE_LMDB}:granularity=batch`;

/** The slowest peers would take a minute each. Stopping early leaves them a smaller store, which can only help them. */
const SINGLE_RECORD_DEADLINE = "6s";

const append = (records: number, rest = "") =>
  `{name: append, produce: {records: ${records}}${rest}}`;
const SCAN = "{name: scan, cache: warm, consume: {from: start}}";
const lookup = (by: string, count: number) =>
  `{name: ${by}-lookup, cache: warm, lookup: {by: ${by}, count: ${count}}}`;

interface Race {
  name: string;
  engines: string[];
  /** Laid over the preset `append`. */
  set: string[];
}

export function races(records: number): Race[] {
  const lookups = Math.ceil(records / 10);
  const fill = append(records);
  const fillInTime = append(records, `, duration: ${SINGLE_RECORD_DEADLINE}`);
  return [
    race(
      "main",
      [...OURS, MAPPED_LOG, ...PEERS, UNSAFE_LMDB],
      [fill, lookup("offset", lookups), SCAN],
    ),
    race("lookups", [LOG], [fill, lookup("offset", lookups), lookup("time", lookups)]),
    race("limits", [LOG, "raw-file", ...BATCH_PEERS, UNSAFE_BATCH_LMDB], [fill]),
    race("single", [LOG, "raw-file", ...PEERS, UNSAFE_LMDB], [fillInTime], "batch=1"),
    race("one-worker", [LOG], [fill], "partitions=2"),
    race("two-workers", [LOG], [fill], "partitions=2", "workers=2"),
    race("small", OURS, [fill, SCAN]),
    race("large", OURS, [append(records * 10), SCAN]),
  ];
}

function race(name: string, engines: string[], phases: string[], ...set: string[]): Race {
  return { name, engines, set: [`name=${name}`, `phases=[${phases.join(", ")}]`, ...set] };
}
