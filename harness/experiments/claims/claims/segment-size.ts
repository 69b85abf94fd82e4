import { formatBytes } from "../../../../results/format.ts";
import type { Chart, Claim } from "../claim.ts";
import type { Trials } from "../evidence.ts";
import type { WorkloadExperiment } from "../experiment.ts";
import { LOG } from "../experiments/engines.ts";
import type { Quantity } from "../quantity.ts";
import { AN_ORDER_OF_MAGNITUDE, atLeast } from "../thresholds.ts";

const VALUE_BYTES = 16 * 1024;
const [PER_MESSAGE, MODERATE, HUGE] = [VALUE_BYTES, 2 ** 20, 2 ** 30];
const SIZES = [PER_MESSAGE, 128 * 1024, MODERATE, HUGE];
const NAMES = new Map([
  [PER_MESSAGE, "a file per message"],
  [HUGE, "one huge file"],
]);

function segmentsOf(segmentBytes: number): WorkloadExperiment {
  return {
    name: `segments of ${formatBytes(segmentBytes)}`,
    isCoarse: true,
    workload: (setting) => ({
      valueBytes: VALUE_BYTES,
      cacheBytes: "1MiB",
      engineOptions: { [LOG]: { segmentBytes } },
      phases: [
        { name: "append", produce: { records: setting.pick(800, 400), batch: 1 } },
        { name: "retention", retention: { keep: "30%", steps: 1 } },
      ],
    }),
  };
}

const held = (trials: Trials) => trials.total("retention", "space_amplification");

export const segmentSize: Claim = {
  id: "segment-size",
  title: "Segments must be neither huge nor tiny",
  statement: "One huge file and a file per message are both unmanageable.",
  experiment:
    "The log takes the same records with segments from one message to more than all of them. Then most of the records expire, and the store is reopened.",
  reason:
    "Every file has to be created, synced, listed and removed, whatever it holds. So tiny segments multiply those fixed costs. " +
    "And a segment can go only when its last record has expired, so a huge one holds on to everything. Anything in between is fine, which is why the setting seldom needs care.",
  examine(found) {
    const at = (segmentBytes: number) => found.of(segmentsOf(segmentBytes), LOG);
    const moderate = formatBytes(MODERATE);
    const chart = (
      title: string,
      valueTitle: string,
      read: (trials: Trials) => Quantity,
    ): Chart => ({
      kind: "bars",
      title,
      valueTitle,
      better: "lower",
      series: SIZES.map((size) => ({
        label: NAMES.get(size) ?? `segments of ${formatBytes(size)}`,
        values: [read(at(size))],
      })),
    });
    return {
      parts: [
        {
          statement: "A file per message cripples appends",
          measure: `Durable appends with segments of ${moderate} over those with a file per message`,
          value: at(MODERATE).durableRate().over(at(PER_MESSAGE).durableRate()),
          threshold: AN_ORDER_OF_MAGNITUDE,
        },
        {
          statement: "One huge file does not give space back",
          measure: `Its space amplification after expiry over that with segments of ${moderate}`,
          value: held(at(HUGE)).over(held(at(MODERATE))),
          threshold: atLeast(2),
        },
      ],
      charts: [
        chart("Files created", "files", (trials) => trials.total("append", "files_created")),
        chart("Space held past expiry", "size on disk over what is retained", held),
        { ...chart("Durable appends", "", (trials) => trials.durableRate()), better: "higher" },
        {
          ...chart("Time to reopen, after expiry", "time", (trials) =>
            trials.get("reopen", "open", "duration"),
          ),
          only: "real",
        },
      ],
    };
  },
};
