// What disks do, with no engine on them: writing and reading in order and at random.

import { formatBytes } from "../../../../results/format.ts";
import { shareText } from "../../../../workloads/quantity-text.ts";
import {
  A_THOUSAND_TIMES,
  atLeast,
  atMost,
  type Claim,
  FASTER,
  NEARLY_ALL,
  stepsOf,
} from "../claim.ts";
import { MACHINE, probeBenchmark } from "../probes/probe.ts";
import { CACHE_LINE_BYTES, ITEM_BYTES, READ_PHASES, type ReadsTask } from "../probes/reads.ts";
import {
  CACHED_SHARE,
  cachedPhase,
  directPhase,
  PATTERNS,
  type WritesTask,
} from "../probes/writes.ts";

const [PAGE, LARGE] = [4096, 2 ** 20];
const SIZES = [PAGE, 32 * 1024, 256 * 1024, LARGE];

const WRITES = probeBenchmark({
  name: "writes to the disk",
  isCoarse: true,
  describe(setting) {
    const fileBytes = setting.pick(setting.isSimulated ? 256 : 128, 64) * 2 ** 20;
    const durationMs = setting.isSimulated ? 5000 : setting.pick(100, 40);
    const task: WritesTask = { probe: "writes", fileBytes, writeBytes: SIZES, durationMs };
    const direct = SIZES.flatMap((bytes) => PATTERNS.map((pattern) => directPhase(pattern, bytes)));
    const summary = [
      `A file of ${formatBytes(fileBytes)}, overwritten for ${durationMs} ms in each size and pattern`,
    ];
    return { task, summary, phases: [...direct, ...PATTERNS.map(cachedPhase)] };
  },
});

export const sequentialWrites: Claim = {
  id: "sequential-writes",
  title: "Writing in order beats writing at random",
  statement:
    "Sequential writes reach hundreds of MB/s and random ones hundreds of KB/s, about 1000× apart, because of seeks.",
  experiment:
    "A file is overwritten in order and at random, in writes of several sizes. Each goes past the page cache, and is awaited before the next. " +
    "None is synced, so a drive may buffer it: the simulated hard disk loses no turn between two writes that follow on each other.",
  reason:
    "A hard disk must move its arm and wait for the platter before each random write, and that takes far longer than passing a page. " +
    "The larger the write, the less that matters. Flash has nothing to move: there a small write costs a round trip wherever it lands. " +
    "The page cache changes both sides: it sorts the random writes that it has gathered, and joins the sequential ones into large requests.",
  examine(found) {
    const disk = found.of(WRITES, MACHINE);
    const [inOrder, atRandom] = PATTERNS;
    const rate = (...[pattern, bytes]: Parameters<typeof directPhase>) =>
      disk.total(directPhase(pattern, bytes), "bandwidth");
    const cached = PATTERNS.map((pattern) => disk.total(cachedPhase(pattern), "bandwidth"));
    const [page, large] = [formatBytes(PAGE), formatBytes(LARGE)];
    return {
      parts: [
        {
          statement: "Sequential writes reach hundreds of MB/s",
          measure: `Writes of ${large} in order`,
          value: rate(inOrder, LARGE),
          threshold: atLeast(100e6),
        },
        {
          statement: "Random writes reach only hundreds of KB/s",
          measure: `Writes of ${page} at random`,
          value: rate(atRandom, PAGE),
          threshold: atMost(1e6),
        },
        {
          statement: "They are about 1000× apart",
          measure: `In order over at random, at ${page}`,
          value: rate(inOrder, PAGE).over(rate(atRandom, PAGE)),
          threshold: A_THOUSAND_TIMES,
        },
        {
          statement: "Seeks are the cause",
          measure: "The share of a random write that goes to seeking and turning",
          value: disk.detail(directPhase(atRandom, PAGE), "positioningShare", "share"),
          threshold: NEARLY_ALL,
          only: "simulated",
        },
      ],
      notes: [
        {
          measure: "In order over at random, through the page cache",
          value: cached[0]!.over(cached[1]!),
        },
      ],
      charts: [
        {
          kind: "lines",
          title: "Write bandwidth past the cache",
          better: "higher",
          valueTitle: "bandwidth",
          stepTitle: "size of a write",
          steps: stepsOf(SIZES, formatBytes),
          series: PATTERNS.map((label) => ({
            label,
            values: SIZES.map((bytes) => rate(label, bytes)),
          })),
        },
        {
          kind: "bars",
          title: "Write bandwidth through the cache",
          better: "higher",
          valueTitle: "bandwidth",
          caption: `Writes of ${page} to ${shareText(CACHED_SHARE)} of the file, and one sync at the end.`,
          series: PATTERNS.map((label, index) => ({ label, values: [cached[index]!] })),
        },
      ],
    };
  },
};

const READS = probeBenchmark({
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
