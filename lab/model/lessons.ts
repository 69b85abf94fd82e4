// The guided lessons. A step shows a scene, asks for a prediction, and then runs some operations. Its
// answer and its numbers are worked out from that run, and from a control where it has one.

import { formatBytes, formatMilliseconds, formatRatio, formatWhole } from "../../results/format.ts";
import { InputError } from "../../workloads/input-error.ts";
import type { ClusterFrame } from "./cluster.ts";
import type { DeliveryFrame } from "./delivery.ts";
import type { StoreFrame } from "./live-store.ts";
import { parseAddress, quoted, type Scene } from "./scene.ts";
import type { StoresFrame } from "./stores.ts";

export type Frame = StoresFrame | DeliveryFrame | ClusterFrame;

export interface Verdict {
  /** The number of the choice that came true. */
  right: number;
  text: string;
}

export interface Step {
  /** The address of the scene in which the question is asked. */
  scene: string;
  /** What is then added to its operations. */
  run: string;
  /** The address of a scene to compare with. */
  control?: string;
  question: string;
  choices: readonly string[];
  judge(result: Frame, control: Frame): Verdict;
}

interface Lesson {
  id: string;
  title: string;
  steps: Step[];
}

function four(frame: Frame) {
  const [log, hash, btree, lsm] = (frame as StoresFrame).stores;
  return { log: log!, hash: hash!, btree: btree!, lsm: lsm! };
}

/** The choice that a value falls in, where `bounds` lie between the choices. */
function among(value: number, ...bounds: number[]): number {
  return bounds.filter((bound) => value >= bound).length;
}

const amplification = (store: StoreFrame) => store.writeAmplification!;
const times = (store: StoreFrame) => formatRatio(amplification(store));
const written = ({ cost }: StoreFrame) => formatBytes(cost.bytesWritten);
const read = ({ cost }: StoreFrame) => formatBytes(cost.bytesRead);
const brokers = (frame: Frame) => (frame as DeliveryFrame).brokers;
const waitingFor = (frame: Frame, group: number) =>
  brokers(frame).map(({ groups }) =>
    groups[group]!.waiting.reduce((sum, { from, to }) => sum + to - from, 0),
  ) as [log: number, queue: number];
const byLosses =
  (why: string) =>
  (frame: Frame): Verdict => {
    const { lost, acknowledged } = frame as ClusterFrame;
    return {
      right: among(lost, 1, 0.1 * acknowledged),
      text: `${formatWhole(lost)} of ${formatWhole(acknowledged)} acknowledged records are lost. ${why}`,
    };
  };

const FILL = "append*20000.sync";
const FACTORS = ["About the same", "About twice as much", "Several times as much, or more"];
const LOSSES = ["None", "A few", "All from before"];
const WHO = ["Neither", "Only the log", "Both"];
const ALL_TAKEN = "view=delivery&do=send*8.take-0.take-0.take-1.take-1";

export const LESSONS: Lesson[] = [
  {
    id: "order",
    title: "In order against at random",
    steps: [
      {
        scene: "do=",
        run: FILL,
        question:
          "The keys of a log are its offsets, which only grow. We will append 20,000 records. How often will the B+tree write each byte?",
        choices: ["About once", "Two or three times", "Ten times or more"],
        judge: (result) => ({
          right: among(amplification(four(result).btree), 1.6, 6),
          text: `The B+tree wrote ${times(four(result).btree)} the records' bytes, and the log ${times(four(result).log)}. Every new key belongs in the same leaf, so a page fills up before it is written.`,
        }),
      },
      {
        scene: "keys=random&do=",
        run: FILL,
        control: `do=${FILL}`,
        question:
          "Now the trees get the same records under random keys, as a table with UUIDs would. How much will the B+tree write, against before?",
        choices: FACTORS,
        judge(result, control) {
          const [random, ordered] = [four(result).btree, four(control).btree];
          return {
            right: among(amplification(random) / amplification(ordered), 1.4, 3),
            text: `It wrote ${times(random)} the records' bytes, against ${times(ordered)} in order, and the head made ${formatWhole(random.totals.seeks)} seeks against ${formatWhole(ordered.totals.seeks)}. Each record lands in another leaf. Once the tree is larger than its pool, that costs a whole page of 4 KiB.`,
          };
        },
      },
      {
        scene: "keys=random&device=nvme&do=",
        run: FILL,
        control: `keys=random&do=${FILL}`,
        question: "An SSD has no head to move. Will the B+tree write fewer bytes on one?",
        choices: ["Yes, far fewer", "No, the same"],
        judge(result, control) {
          const [ssd, hdd] = [four(result).btree.totals, four(control).btree.totals];
          return {
            right: among(ssd.bytesWritten / hdd.bytesWritten, 0.9),
            text: `It wrote ${formatBytes(ssd.bytesWritten)} on the SSD and ${formatBytes(hdd.bytesWritten)} on the hard disk, in ${formatMilliseconds(ssd.timeMs)} against ${formatMilliseconds(hdd.timeMs)}. A fast device hides the cost, and the design still pays it.`,
          };
        },
      },
    ],
  },
  {
    id: "btree",
    title: "Why not a B+tree",
    steps: [
      {
        scene: "do=",
        run: FILL,
        question:
          "Keys in order are a B+tree's best case. How much will it write, against the log?",
        choices: FACTORS,
        judge(result) {
          const { log, btree } = four(result);
          return {
            right: among(amplification(btree) / amplification(log), 1.4, 3),
            text: `It wrote ${times(btree)} the records' bytes, and the log ${times(log)}. A record goes to the redo log first, and later to its page. The redo log is a log already, so Kafka keeps only that.`,
          };
        },
      },
      {
        scene: "partitions=100&do=",
        run: FILL,
        control: `do=${FILL}`,
        question:
          "With 100 partitions the tree grows at 100 places, and its pool holds fewer pages than that. How much will it write, against one partition?",
        choices: ["About the same", "Much more"],
        judge(result, control) {
          const [many, one] = [four(result).btree, four(control).btree];
          return {
            right: among(amplification(many) / amplification(one), 1.4),
            text: `It wrote ${times(many)} the records' bytes, against ${times(one)}. A leaf leaves the pool before it is full, and is read and written again. The log stays at ${times(four(result).log)}. A pool of real size holds a leaf for every partition, and then this effect goes: set the engine's cache to 4 MiB, and see.`,
          };
        },
      },
    ],
  },
  {
    id: "hash",
    title: "Why not a hash",
    steps: [
      {
        scene: `do=${FILL}.cold`,
        run: "offset-12345",
        question: "The caches are empty. Which will read fewer bytes to find offset 12,345?",
        choices: ["The hash index", "The log"],
        judge(result) {
          const { log, hash } = four(result);
          return {
            right: among(hash.cost.bytesRead, log.cost.bytesRead),
            text: `The hash index read ${read(hash)}, and the log ${read(log)}. One probe in memory leads straight to the block, while the log searches an index and then scans.`,
          };
        },
      },
      {
        scene: "do=",
        run: FILL,
        question: "That speed has a price. How large is the hash index's index, against the log's?",
        choices: ["About the same", "A few times as large", "Dozens of times as large"],
        judge(result) {
          const { log, hash } = four(result);
          return {
            right: among(hash.indexBytes / log.indexBytes, 1.4, 24),
            text: `It takes ${formatBytes(hash.indexBytes)}, against ${formatBytes(log.indexBytes)}. It has an entry for every record, and all of them must be in memory.`,
          };
        },
      },
      {
        scene: `do=${FILL}.cold`,
        run: "cold",
        question:
          "The table is never stored. How much of its files will the hash index read to open again?",
        choices: ["Next to nothing", "About a tenth", "All of them"],
        judge(result) {
          const { log, hash } = four(result);
          return {
            right: among(hash.cost.bytesRead / hash.fileBytes, 0.03, 0.5),
            text: `It read ${read(hash)} of ${formatBytes(hash.fileBytes)}, to fill the table again. The log read ${read(log)}.`,
          };
        },
      },
    ],
  },
  {
    id: "lsm",
    title: "From LSM tree to log",
    steps: [
      {
        scene: "keys=random&do=",
        run: FILL,
        question: "The keys are random. Which of the two trees will write less?",
        choices: ["The LSM tree", "The B+tree"],
        judge(result) {
          const { btree, lsm } = four(result);
          return {
            right: among(amplification(lsm), amplification(btree)),
            text: `The LSM tree wrote ${times(lsm)} the records' bytes, and the B+tree ${times(btree)}. It sorts in memory and writes whole tables, but it had to merge them ${formatWhole(lsm.events.compaction ?? 0)} times.`,
          };
        },
      },
      {
        scene: "do=",
        run: FILL,
        control: `keys=random&do=${FILL}`,
        question: "Now the keys come in order. How often will the LSM tree write each byte?",
        choices: ["About once", "Two or three times", "As often as before"],
        judge(result, control) {
          const [{ lsm, log }, random] = [four(result), four(control).lsm];
          return {
            right: among(amplification(lsm), 1.6, 0.8 * amplification(random)),
            text: `It wrote ${times(lsm)} the records' bytes, down from ${times(random)}. Tables no longer overlap, so they mostly move down without a merge. What is left is the write-ahead log and a sorted copy of it. Drop the copy, and you have the log, at ${times(log)}.`,
          };
        },
      },
    ],
  },
  {
    id: "index",
    title: "The sparse index",
    steps: [
      {
        scene: "enlarge=segmented-log&batch=1&segment=256KiB&do=append*5000.sync.cold",
        run: "offset-1234",
        question:
          "The index has an entry every 4 KiB, and a segment has 256 KiB. How much will the log read to find one offset?",
        choices: ["Just the record", "A few KiB", "Half a segment"],
        judge: (result) => ({
          right: among(four(result).log.cost.bytesRead, 1024, 32_768),
          text: `It read ${read(four(result).log)}. The file's name gives the segment, the index gives a place shortly before the record, and a short scan does the rest.`,
        }),
      },
      {
        scene: "enlarge=segmented-log&batch=1&segment=256KiB&interval=0B&do=",
        run: "append*5000.sync",
        control: "batch=1&segment=256KiB&do=append*5000.sync",
        question:
          "With an interval of 0, every batch gets an entry. How much will the indexes grow?",
        choices: ["About twice", "Over ten times"],
        judge(result, control) {
          const [dense, sparse] = [four(result).log, four(control).log];
          return {
            right: among(dense.indexBytes / sparse.indexBytes, 10),
            text: `They take ${formatBytes(dense.indexBytes)}, against ${formatBytes(sparse.indexBytes)}. The scan that this saves is of about 4 KiB, which the disk reads in one piece anyway.`,
          };
        },
      },
    ],
  },
  {
    id: "retention",
    title: "Retention",
    steps: [
      {
        scene: `do=${FILL}`,
        run: "expire",
        question:
          "We will expire the older half of the records. How much will the log write to do that?",
        choices: ["Next to nothing", "About as much as it keeps"],
        judge(result) {
          const { log } = four(result);
          return {
            right: among(log.cost.bytesWritten / log.fileBytes, 0.1),
            text: `It wrote ${written(log)}, and removed ${formatWhole(log.events.deletion ?? 0)} segments. Records expire in the order that they came, so whole files can go.`,
          };
        },
      },
      {
        scene: `keys=random&do=${FILL}`,
        run: "expire",
        control: `do=${FILL}.expire`,
        question:
          "Under random keys, old records lie among new ones. How much will the B+tree write to expire them, against keys in order?",
        choices: FACTORS,
        judge(result, control) {
          const [random, ordered] = [four(result), four(control)];
          return {
            right: among(random.btree.cost.bytesWritten / ordered.btree.cost.bytesWritten, 1.4, 3),
            text: `It wrote ${written(random.btree)}, against ${written(ordered.btree)}. It can no longer drop whole subtrees, and has to visit a leaf for each record.`,
          };
        },
      },
    ],
  },
  {
    id: "queue",
    title: "Log against queue",
    steps: [
      {
        scene: ALL_TAKEN,
        run: "rewind-0",
        question:
          "Both groups have handled all 8 messages. Group A finds a bug, and rewinds. Which broker gives it the messages again?",
        choices: WHO,
        judge(result) {
          const [log, queue] = waitingFor(result, 0);
          return {
            right: Math.sign(log) + Math.sign(queue),
            text: `The log has ${log} messages for A, and the queue ${queue}. A queue deletes a message once every group has acknowledged it. A log only moves the group's offset.`,
          };
        },
      },
      {
        scene: "view=delivery&do=send*8.take-0.take-0",
        run: "rewind-2",
        question:
          "This time group B has taken nothing yet, and a new group C joins. Which broker has the messages for it?",
        choices: WHO,
        judge(result) {
          const [log, queue] = waitingFor(result, 2);
          return {
            right: Math.sign(log) + Math.sign(queue),
            text: `The log has ${log} for C, and the queue ${queue}, but only because B still holds them there. This queue is generous: most give a new group only what comes after it.`,
          };
        },
      },
      {
        scene: "view=delivery&do=",
        run: "send*8.take-0.take-0.take-1.take-1",
        question:
          "Each broker must remember who has had what. How much does the queue write for that, against the log?",
        choices: FACTORS,
        judge(result) {
          const [log, queue] = brokers(result).map(({ stateBytes }) => stateBytes);
          return {
            right: among(queue! / log!, 1.4, 3),
            text: `The queue wrote ${formatBytes(queue!)}, and the log ${formatBytes(log!)}. The queue keeps an entry for each message and group, and changes it twice. In return, it can take acknowledgements in any order.`,
          };
        },
      },
    ],
  },
  {
    id: "replicas",
    title: "Replicas",
    steps: [
      {
        scene: "view=cluster&do=",
        run: "kill-0-1500",
        question:
          "Every partition has three replicas, and its leader answers as soon as it has a record. We will kill broker 0. How many acknowledged records will be lost?",
        choices: LOSSES,
        judge: byLosses(
          "The leader had answered for them before its followers fetched them, and a follower then took over. That window is short, so a death at another moment may lose none.",
        ),
      },
      {
        scene: "view=cluster&acks=all&minInSync=2&do=",
        run: "kill-0-1500",
        question:
          "Now the leader answers only when all replicas in sync have the record. How many will be lost?",
        choices: LOSSES,
        judge: byLosses(
          "Whoever takes over has every one. The price is the pause in the chart, until the dead broker is noticed.",
        ),
      },
      {
        scene: "view=cluster&acks=all&minInSync=2&do=",
        run: "cut-0-2000.cut-1-2000.cut-2-2000.restart-0-3000.restart-1-3000.restart-2-3000",
        question:
          "With the same settings, all three brokers lose power together, and restart. How many will be lost?",
        choices: LOSSES,
        judge: byLosses(
          "They were in three page caches, and on no disk. Set Sync to every batch, and see what changes.",
        ),
      },
    ],
  },
];

/** Throws an `InputError` if an address names a lesson, step or guess that there is not. */
export function stepOf({ id, step, guess }: NonNullable<Scene["lesson"]>) {
  const lesson = LESSONS.find((each) => each.id === id);
  if (lesson === undefined) {
    const ids = LESSONS.map((each) => each.id).join(", ");
    throw new InputError(`lesson is ${quoted(id)}, but must be one of: ${ids}.`);
  }
  const found = lesson.steps[step - 1];
  if (found === undefined) {
    throw new InputError(`The lesson ${id} has steps 1 to ${lesson.steps.length}, not ${step}.`);
  }
  if (guess !== null && guess >= found.choices.length) {
    throw new InputError(`This step takes a guess from 0 to ${found.choices.length - 1}.`);
  }
  return { lesson, step: found };
}

/** Before the guess, or after it. */
export function sceneOfLesson(place: NonNullable<Scene["lesson"]>): Scene {
  const { scene, run } = stepOf(place).step;
  const after = scene + (scene.endsWith("=") ? "" : ".") + run;
  return { ...parseAddress(place.guess === null ? scene : after), lesson: place };
}
