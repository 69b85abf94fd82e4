import { formatBytes } from "../../../../results/format.ts";
import type { Claim } from "../claim.ts";
import { MACHINE, probeExperiment } from "../probes/probe.ts";
import { CACHE_LINE_BYTES, ITEM_BYTES, READ_PHASES, type ReadsTask } from "../probes/reads.ts";
import { FASTER } from "../thresholds.ts";

const READS = probeExperiment({
  name: "reads of disk and memory",
  isCoarse: true,
  wants: "processor",
  describe(setting) {
    const [fileBytes, arrayBytes] = setting.pick([2 ** 28, 2 ** 29], [2 ** 26, 2 ** 28]);
    const task: ReadsTask = { probe: "reads", fileBytes: fileBytes!, arrayBytes: arrayBytes! };
    const summary = [
      `A cold file of ${formatBytes(task.fileBytes)}, and an array of ${formatBytes(task.arrayBytes)}`,
    ];
    return { task, summary, phases: Object.values(READ_PHASES) };
  },
});

export const diskBeatsMemory: Claim = {
  id: "disk-beats-memory",
  title: "Reading a disk in order can beat reading memory at random",
  statement: "Reading a disk in order can beat reading memory at random.",
  experiment: `Numbers of ${ITEM_BYTES} bytes are summed from a cold file, and fetched from an array far larger than the processor's caches, where each one says which to fetch next.`,
  reason:
    "A load that depends on the one before waits for memory in full, and uses a fraction of the cache line that it gets. " +
    "A scan is predictable, so the kernel reads ahead and the wait is paid once. The comparison is between patterns, not media: " +
    "memory too can be read in order. On a virtual machine, the host's cache may stand behind a cold file.",
  examine(found) {
    const rate = (phase: string) => found.of(READS, MACHINE).total(phase, "bandwidth");
    const [disk, random] = [rate(READ_PHASES.disk), rate(READ_PHASES.random)];
    const wholeLines = random.map("bytes/s", (value) => (value * CACHE_LINE_BYTES) / ITEM_BYTES);
    return {
      parts: [
        {
          statement: "The disk in order is faster",
          measure: "A cold scan over dependent loads",
          value: disk.over(random),
          threshold: FASTER,
        },
      ],
      notes: [
        {
          measure: `The same, if each load used all ${CACHE_LINE_BYTES} bytes of its cache line`,
          value: disk.over(wholeLines),
        },
      ],
      charts: [
        {
          kind: "bars",
          title: "Useful bytes read a second",
          better: "higher",
          valueTitle: "bandwidth",
          series: [READ_PHASES.random, READ_PHASES.disk, READ_PHASES.ordered].map((label) => ({
            label,
            values: [rate(label)],
          })),
        },
      ],
    };
  },
};
