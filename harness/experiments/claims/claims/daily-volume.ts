import type { Unit } from "../../../../results/claims.ts";
import { formatBytes, formatCount } from "../../../../results/format.ts";
import { shareText } from "../../../../workloads/quantity-text.ts";
import { DEFAULT_ASSUMPTIONS, type Projection, project } from "../../cluster/sizing/projection.ts";
import type { Chart, Claim } from "../claim.ts";
import type { WorkloadExperiment } from "../experiment.ts";
import { BTREE, HASH, LOG, LSM } from "../experiments/engines.ts";
import { Quantity } from "../quantity.ts";
import { atMost } from "../thresholds.ts";

const DEMAND = { messagesPerDay: 200e9, retentionMs: 7 * 86_400_000, replicas: 3 };
const MESSAGE_BYTES = 100;
const METRICS = ["live_bytes", "disk_bytes", "bytes_written", "index_bytes"] as const;

const COSTS: WorkloadExperiment = {
  name: "costs of a record",
  wants: "counts",
  workload: (setting) => ({
    partitions: 8,
    valueBytes: MESSAGE_BYTES,
    cacheBytes: setting.pick("2MiB", "512KiB"),
    phases: [{ name: "append", produce: setting.pick(320_000, 60_000) }],
  }),
};

const { diskBytes, memoryBytes, utilization } = DEFAULT_ASSUMPTIONS;

export const dailyVolume: Claim = {
  id: "daily-volume",
  title: "The design carries hundreds of billions of messages a day",
  statement: "The design carries hundreds of billions of messages a day, kept 7 days.",
  experiment:
    `This is a projection. What one record costs each design is counted in a small run, and multiplied up to ${formatCount(DEMAND.messagesPerDay / 1e9)} billion messages of ${MESSAGE_BYTES} bytes a day, ` +
    `with ${DEMAND.replicas} replicas. A broker has ${formatCount(diskBytes / 1e12)} TB of disk and ${formatBytes(memoryBytes)} for indexes, and may use ${shareText(utilization)} of each. ` +
    "Processor time is left out; “loglab cluster plan” adds it, and takes other figures.",
  reason:
    "At this volume the bytes decide: a week of messages, three times over, must lie somewhere, and every design has to store them. " +
    "What a design adds to each record is multiplied just the same. On disk that is a modest share more. In memory, which a broker has far less of, it can outweigh everything else. " +
    "A hash table doubles as it fills, so its figure may be off by as much.",
  examine(found) {
    const projected = (engine: string, unit: Unit, read: (projection: Projection) => number) =>
      Quantity.from(
        METRICS.map((metric) => found.of(COSTS, engine).total("append", metric)),
        unit,
        (live, ...totals) => {
          const [onDisk = 0, writtenBytes = 0, indexBytes = 0] = totals.map(
            (bytes) => (bytes * MESSAGE_BYTES) / live,
          );
          const sizes = {
            messageBytes: MESSAGE_BYTES,
            diskBytes: onDisk,
            writtenBytes,
            indexBytes,
            residentBytes: engine === HASH ? indexBytes : 0,
          };
          return read(
            project({ engine, ...sizes, appendsPerSecond: null, rateSource: null }, DEMAND),
          );
        },
      ).projected();
    const brokers = (engine: string) =>
      projected(engine, "count", (projection) => projection.brokers);
    const chart = (title: string, valueTitle: string, read: typeof brokers): Chart => ({
      kind: "bars",
      title,
      valueTitle,
      better: "lower",
      series: [LOG, HASH, BTREE, LSM].map((engine) => ({ values: [read(engine)] })),
    });
    return {
      parts: [
        {
          statement: "A cluster of ordinary size is enough",
          measure: "The brokers projected for the log",
          value: brokers(LOG),
          threshold: atMost(100),
        },
      ],
      notes: [
        {
          measure: "The brokers projected for the hash index over the log's",
          value: brokers(HASH).over(brokers(LOG)),
        },
      ],
      charts: [
        chart("Brokers, projected", "brokers", brokers),
        chart("Disk space, projected", "over the whole cluster", (engine) =>
          projected(engine, "bytes", (each) => each.diskBytes),
        ),
        {
          ...chart("Index size, projected", "over the whole cluster", (engine) =>
            projected(engine, "bytes", (each) => each.indexBytes!),
          ),
          caption: "Only the hash index must hold it in memory.",
        },
      ],
    };
  },
};
