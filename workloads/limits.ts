/** Anything more is refused before it can exhaust time or memory. docs/reference/workloads.md lists them. */
export const LIMITS = {
  fileBytes: 2 ** 20,
  /** An alias counts as all the values that it repeats. */
  fileValues: 100_000,
  fileCharacters: 10_000_000,
  /** Keys, values, signs such as `:`, comments and line ends. */
  fileTokens: 50_000,
  /** One of 1 MiB has about 140,000. */
  baselineTokens: 160_000,
  fileLines: 50_000,
  /** In a row. */
  blankLines: 1000,
  /** Those of an OpenMessaging file that are left out, with a warning each. */
  unknownKeys: 100,
  nesting: 20,
  valueLength: 10_000,
  nameLength: 200,
  phases: 100,
  /** In the `consume` of one phase. */
  consumeItems: 1000,
  /** Over all topics. */
  partitions: 10_000,
  workers: 64,
  /** One for each consumer group and partition. */
  positions: 1_000_000,
  /** Producers of a topic, or consumers of a group. */
  clients: 10_000,
  batchRecords: 100_000,
  batchBytes: 32 * 2 ** 20,
  fetchBytes: 256 * 2 ** 20,
  keys: 1_000_000,
  keyBytes: 1024,
  poolValues: 1_000_000,
  poolBytes: 2 ** 30,
  pageCacheBytes: 16 * 2 ** 30,
  /** Below this there is no room for read-ahead and dirty pages. */
  leastPageCacheBytes: 256 * 2 ** 10,
  /** Records, lookups and any other count without a limit of its own. */
  count: 1e12,
  /** The share of deliveries that fail. At 1 none would ever end. */
  failures: 0.9,
  retentionSteps: 1_000_000,
  timeMs: 3650 * 86_400_000,
} as const;
