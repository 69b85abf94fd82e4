// What disks and sockets do, with no engine on them.

import { formatBytes } from "../../../../results/format.ts";
import { shareText } from "../../../../workloads/quantity-text.ts";
import { PAGE_BYTES } from "../../../devices/profile.ts";
import { A_THOUSAND_TIMES, type Claim, costBars, FASTER, MORE, stepsOf } from "../claim.ts";
import { MACHINE, probeBenchmark } from "../probes/probe.ts";
import { CACHE_LINE_BYTES, ITEM_BYTES, READ_PHASES, type ReadsTask } from "../probes/reads.ts";
import { type SocketsTask, type Way, WAYS } from "../probes/sockets.ts";
import {
  CACHED_SHARE,
  directPhase,
  MEMORY,
  MODELS,
  pagesPhase,
  type Pattern,
  PATTERNS,
  writePhases,
  type WritesTask,
} from "../probes/writes.ts";
import { MIB, withoutSeeks } from "./shared.ts";

const SIZES = [PAGE_BYTES, 64 * 1024, MIB];

const WRITES = probeBenchmark({
  name: "writes to the disk",
  trials: 6,
  describe({ stored, whole, timedMs, isSimulated }) {
    // A model needs no real file, and sets its own time.
    const [fileBytes, durationMs] = isSimulated
      ? [whole(256) * MIB, 0]
      : [stored(256) * MIB, timedMs];
    const task: WritesTask = { probe: "writes", fileBytes, writeBytes: SIZES, durationMs };
    const summary = [`A file of ${formatBytes(fileBytes)}, overwritten in each size and pattern`];
    return { task, summary, phases: writePhases(task, isSimulated) };
  },
});

export const sequentialWrites: Claim = {
  id: "sequential-writes",
  title: "Writing in order is faster than writing at random, and on a hard disk about 1000× faster",
  experiment:
    "A file is overwritten in order and at random. Each write goes past the page cache, and is awaited before the next. " +
    "None is synced, so the simulated hard disk loses no turn between two writes that follow on each other.",
  examine(found) {
    const rate = (phase: string, benchmark = WRITES) =>
      found.of(benchmark, MACHINE).total(phase, "bandwidth");
    const gap = (phaseOf: (pattern: Pattern) => string, benchmark = WRITES) =>
      rate(phaseOf("in order"), benchmark).over(rate(phaseOf("at random"), benchmark));
    const page = (pattern: Pattern) => directPhase(pattern, PAGE_BYTES);
    const pages = (way: string) => (pattern: Pattern) => pagesPhase(pattern, way);
    const measure = `In order over at random, in writes of ${formatBytes(PAGE_BYTES)}`;
    const everywhere = {
      "real disk": page,
      ...Object.fromEntries([...MODELS, MEMORY].map((way) => [way, pages(way)])),
    };
    return {
      parts: [
        {
          statement: "On a hard disk they are about 1000× apart",
          measure,
          value: gap(page),
          threshold: A_THOUSAND_TIMES,
          unless: !found.isSpinning && "this is not known to be a hard disk.",
          headline: "A hard disk writes pages N as fast in order as at random.",
          causes: [
            {
              words: "seeks",
              explanation:
                "A hard disk must move its arm and wait for the platter before each random write, and that takes far longer than passing a page.",
              without: "On the same disk with no seek and no wait for the platter",
              control: gap(page, withoutSeeks(WRITES)),
            },
          ],
        },
        {
          statement: "On any other device, writing in order is faster",
          measure,
          value: gap(page),
          threshold: FASTER,
          unless: found.isSpinning && "this is a hard disk.",
          causes: [
            {
              when: "fails",
              words: "a small write costs a request, wherever it lands",
              explanation:
                "Here the time of a small write is that of its request. Order pays only once it lets neighbours share one.",
              without: "When the writes in order are joined into requests of a MiB",
              control: rate(directPhase("in order", MIB)).over(rate(page("at random"))),
            },
          ],
        },
      ],
      notes: [
        {
          measure: `The same through the page cache, for ${shareText(CACHED_SHARE)} of the file and one sync`,
          value: gap(pages("cached")),
        },
        {
          measure: "The same with a full queue, which the device may sort",
          value: gap(pages("queued")),
          only: "simulated",
        },
      ],
      charts: [
        {
          kind: "bars",
          title: "Writing pages to every device",
          caption:
            "Each write has 4 KiB and is awaited before the next, so a device with a quick reply leads.",
          better: "higher",
          valueTitle: "bandwidth",
          only: "real",
          steps: [...PATTERNS],
          series: Object.entries(everywhere).map(([label, phaseOf]) => ({
            label,
            values: PATTERNS.map((pattern) => rate(phaseOf(pattern))),
          })),
        },
        {
          kind: "lines",
          title: "Write bandwidth past the cache",
          better: "higher",
          valueTitle: "bandwidth",
          stepTitle: "size of a write",
          steps: stepsOf(SIZES, formatBytes),
          series: PATTERNS.map((label) => ({
            label,
            values: SIZES.map((bytes) => rate(directPhase(label, bytes))),
          })),
        },
      ],
    };
  },
};

const READS = probeBenchmark({
  name: "reads of disk and memory",
  trials: 4,
  wants: "machine",
  describe({ stored, fixed, timedMs }) {
    const sizes = { fileBytes: stored(256) * MIB, arrayBytes: fixed(512) * MIB };
    const task: ReadsTask = { probe: "reads", ...sizes, durationMs: timedMs };
    const summary = [
      `A cold file of ${formatBytes(task.fileBytes)}, and an array of ${formatBytes(task.arrayBytes)}`,
    ];
    return { task, summary, phases: Object.values(READ_PHASES) };
  },
});

export const diskBeatsMemory: Claim = {
  id: "disk-beats-memory",
  title: "A cold scan of the disk beats dependent loads from memory",
  experiment: `Numbers of ${ITEM_BYTES} bytes are summed from a cold file, and fetched from an array far larger than the processor's caches, where each one says which to fetch next.`,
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
          causes: [
            {
              words: "each load waits for the last",
              explanation:
                "A load that depends on the one before waits for memory in full, and uses a fraction of the cache line that it gets. The race is between patterns, and not between media.",
              without: "When memory is read in order too",
              control: disk.over(rate(READ_PHASES.ordered)),
            },
          ],
        },
      ],
      notes: [
        {
          measure: "The simulated hard disk over the same loads",
          value: rate(READ_PHASES.hardDisk).over(random),
        },
        {
          measure: `The real disk, if each load used all ${CACHE_LINE_BYTES} bytes of its cache line`,
          value: disk.over(wholeLines),
        },
      ],
      charts: [
        {
          kind: "bars",
          title: "Useful bytes read a second",
          better: "higher",
          valueTitle: "bandwidth",
          series: Object.values(READ_PHASES).map((label) => ({ label, values: [rate(label)] })),
        },
      ],
    };
  },
};

const SERVED = probeBenchmark({
  name: "batches served to a socket",
  trials: 6,
  wants: "machine",
  describe({ stored, timedMs }) {
    const task: SocketsTask = {
      probe: "sockets",
      fileBytes: stored(64 * MIB),
      durationMs: timedMs,
    };
    const summary = [
      `A cached segment of ${formatBytes(task.fileBytes)}, sent over loopback in each way in turn`,
    ];
    return { task, summary, phases: [...WAYS] };
  },
});

export const zeroCopy: Claim = {
  id: "zero-copy",
  title:
    "Serving stored batches with sendfile takes less processor time than reading and writing them",
  experiment:
    "A process sends a cached segment to a socket, and another checks every byte. The sender's processor time is measured. On loopback it includes the receiving side of TCP.",
  examine(found) {
    const time = (way: Way) => found.of(SERVED, MACHINE).total(way, "cpu_time");
    return {
      parts: [
        {
          statement: "Reading and writing take more",
          measure: "Their processor time over that of sendfile",
          value: time("read and write").over(time("sendfile")),
          threshold: MORE,
          label: "copying takes N as long",
          causes: [
            {
              words: "two copies saved",
              explanation:
                "Reading copies the bytes out of the page cache, and writing copies them into the socket. With sendfile, the socket refers to the cached pages.",
              without: "When sendfile's side makes two such copies too",
              control: time("read and write").over(time("sendfile after two copies")),
            },
          ],
        },
      ],
      notes: [
        {
          measure: "Decoding and encoding the records over sendfile",
          value: time("decode and encode").over(time("sendfile")),
        },
      ],
      charts: [costBars("Processor time to serve a GiB", "time", WAYS.map(time), [...WAYS])],
    };
  },
};
