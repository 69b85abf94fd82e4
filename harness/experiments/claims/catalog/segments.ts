// Why the log is cut into segments, and how large they should be.

import { formatBytes } from "../../../../results/format.ts";
import {
  AN_ORDER_OF_MAGNITUDE,
  type Claim,
  costBars,
  FASTER,
  NEXT_TO_NOTHING,
  type Part,
  rateBars,
} from "../claim.ts";
import type { Trials } from "../evidence.ts";
import type { WorkloadBenchmark } from "../benchmark.ts";
import { BTREE, LOG, LSM, memoryOf, MIB, withFigures } from "./shared.ts";

const ONE_FILE = `${LOG}:roll=false`;
const RIVALS = { "a single file": ONE_FILE, "a B+tree": BTREE, "an LSM tree": LSM };

const EXPIRY: WorkloadBenchmark = {
  name: "expiry",
  workload: (setting) => ({
    // A sixteenth of Kafka's, so that a store that takes seconds to fill has whole ones to drop.
    ...memoryOf(setting, 32, { segmentBytes: setting.fixed(64 * MIB) }),
    // A single file holds at most 2 GiB.
    partitions: Math.ceil(setting.scale / 6),
    valueBytes: 1000,
    phases: [
      { name: "fill", measured: false, produce: setting.stored(300_000) },
      { name: "retention", retention: { keep: "30%", steps: 1 } },
    ],
  }),
};

const written = (trials: Trials) => trials.total("retention", "bytes_written");
const freeing = (trials: Trials) => trials.get("retention", "retention", "freeing_rate");
const stall = (trials: Trials) => trials.get("retention", "retention", "stall");
const writtenShare = (trials: Trials) =>
  written(trials).over(
    trials.total("retention", "live_bytes_before").minus(trials.total("retention", "live_bytes")),
    "share",
  );

export const segmentRetention: Claim = {
  id: "segment-retention",
  title:
    "Expiry by segment writes next to nothing, and frees the space sooner than a single file or a tree does",
  experiment:
    "Every engine deletes the oldest 70% of a partition. Each is judged by the space that comes back, over the time with deferred work and a sync.",
  examine(found) {
    const log = found.of(EXPIRY, LOG);
    const all = [LOG, ...Object.values(RIVALS)].map((engine) => found.of(EXPIRY, engine));
    return {
      parts: [
        {
          statement: "It writes next to nothing",
          measure: "Bytes written, as a share of those deleted",
          value: writtenShare(log),
          threshold: NEXT_TO_NOTHING,
          label: "writes N",
          causes: [
            {
              words: "a segment holds only old records",
              explanation:
                "Old records lie together, so removing their file touches none that survive. In one file, be it a log's or a B+tree's, the space comes back only when the rest is moved.",
              without: "With one file in place of segments",
              control: writtenShare(found.of(EXPIRY, ONE_FILE)),
            },
          ],
        },
        ...Object.entries(RIVALS).map(
          ([name, engine]): Part => ({
            statement: `It frees the space sooner than ${name}`,
            measure: `The space that it frees a second over that of ${name}`,
            value: freeing(log).over(freeing(found.of(EXPIRY, engine))),
            threshold: FASTER,
            label: `N ${name}`,
            ...(engine === BTREE && {
              headline: "The log gives expired space back N as fast as a B+tree.",
            }),
          }),
        ),
      ],
      notes: [{ measure: "Its longest stall", value: stall(log) }],
      charts: [
        {
          ...rateBars("Space freed a second", all.map(freeing)),
          valueTitle: "space freed a second",
        },
        costBars("Bytes written to delete", "bytes written", all.map(written)),
        costBars("The longest stall", "time of a call, or a step of deferred work", all.map(stall)),
      ],
    };
  },
};

/** The first is less than a message. The last is Kafka's. */
const SIZES = [128, 16 * 1024, 2 * MIB, 2 ** 30];
const [PER_MESSAGE, USUAL] = [SIZES[0]!, SIZES.at(-1)!];
const BATCH_BYTES = 170;
/** So that no run makes many more files than this. */
const MOST_SEGMENTS = 1500;

function segmentsOf(segmentBytes: number): WorkloadBenchmark {
  return {
    name: `segments of ${formatBytes(segmentBytes)}`,
    trials: 3,
    workload: (setting) => {
      const records = Math.min(250_000, MOST_SEGMENTS * Math.ceil(segmentBytes / BATCH_BYTES));
      return {
        valueBytes: 100,
        engineOptions: { [LOG]: { segmentBytes } },
        phases: [{ name: "append", produce: { records: setting.stored(records), batch: 1 } }],
      };
    },
  };
}

function withFreeFiles(segmentBytes: number): WorkloadBenchmark {
  const benchmark = segmentsOf(segmentBytes);
  const free = { createMs: 1e-5, flushMs: 0, journalCommitMs: 0 };
  const atOnce = {
    turnMs: 1e-5,
    shortestSeekMs: 0,
    writeLatencyMs: 1e-5,
    writeIops: 1e9,
    writeBytesPerSecond: 1e12,
  };
  return {
    ...benchmark,
    name: `${benchmark.name}, where files cost nothing`,
    wants: "simulation",
    changeDevice: withFigures(() => ({ ...free, ...atOnce })),
  };
}

export const segmentSize: Claim = {
  id: "segment-size",
  title:
    "One huge file makes expiry costly, and a file for each 100-byte message makes appends slow",
  experiment:
    "Messages are appended singly, into segments from one message to Kafka's size, and synced at the end. Expiry is that of segment-retention.",
  examine(found) {
    const rate = (segmentBytes: number, benchmarkOf = segmentsOf) =>
      found.of(benchmarkOf(segmentBytes), LOG).durableRate();
    const labels = SIZES.map((size) =>
      size === PER_MESSAGE ? "a file per message" : `segments of ${formatBytes(size)}`,
    );
    return {
      parts: [
        {
          statement: "One huge file makes expiry costly",
          measure: "The bytes that it writes to expire, over those with segments",
          value: written(found.of(EXPIRY, ONE_FILE)).over(written(found.of(EXPIRY, LOG))),
          threshold: AN_ORDER_OF_MAGNITUDE,
          label: "expiry writes N as much",
        },
        {
          statement: "A file for each message makes appends slow",
          measure: "Durable appends with Kafka's segments over those with a file per message",
          value: rate(USUAL).over(rate(PER_MESSAGE)),
          threshold: AN_ORDER_OF_MAGNITUDE,
          label: "appends N slower",
          causes: [
            {
              words: "each file is created and synced",
              explanation:
                "Every file has to be created, written and synced by itself, whatever it holds.",
              without: "On a device where those take no time",
              control: rate(USUAL, withFreeFiles).over(rate(PER_MESSAGE, withFreeFiles)),
            },
          ],
        },
      ],
      charts: [
        {
          ...costBars(
            "Durable appends, by the size of a segment",
            "",
            SIZES.map((size) => rate(size)),
            labels,
          ),
          better: "higher",
        },
      ],
    };
  },
};
