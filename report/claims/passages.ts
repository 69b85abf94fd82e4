// The article's own prose. It stands beside any results, so it quotes none.

import type { Text } from "../article.ts";

export const NEEDS: Text[] = [
  [
    "A message log has four jobs. Producers ",
    { strong: "append" },
    " records, which get consecutive offsets. Consumers ",
    { strong: "scan" },
    " them in that order, each at its own pace. Now and then one must ",
    { strong: "find" },
    " its place again, by offset or by time. And old records ",
    { strong: "expire" },
    ", oldest first, whether or not anybody has read them.",
  ],
  "What it does not need matters as much. No record is changed, none is deleted from the middle, and keys arrive already sorted. " +
    "A hash index, a B+tree and an LSM tree can all hold such a log, but each was made for a harder problem, and pays for that. " +
    "Kafka's answer is to append to a file, cut the file into segments, and keep a small index beside each.",
  "The reasons given for that design are claims, and claims can be tested. Each one below has an experiment and a threshold, and its verdict is computed from the two. " +
    "All four designs are built with equal care, and every answer that they give is checked. Where a textbook has a cruder form of one in mind, that form stands beside it, marked as naive.",
];

export const DISKS: Text[] = [
  "A hard disk is quick to pass bytes under its head, and slow to get the head there. So the order of the I/O can matter more than its amount. " +
    "Flash has no head, and charges for each request instead. Above both sits the page cache, which takes writes at the speed of memory until a sync asks for the truth.",
  "The case for the log was made on hard disks, so a verdict is given for each device. A simulated device times the engines' real reads and writes with a model. " +
    "It leaves out processor time, and a claim that is about that does not apply to it.",
];

export const LOSSES =
  "A design that is made for one pattern of use is weak outside it. These are the places where the log is said to lose, tested in the same way. Here “holds” means that it does lose.";

export const METHOD: Text[] = [
  "Each measured trial is a fresh process, but in a quick run, where an engine keeps one for a round. Engines take turns in rotating order, on the same seeded operations, and every answer is checked. Producers and consumers are logical clients on one thread.",
  [
    { strong: "Measured" },
    " values are geometric means over the trials. A ratio is taken trial by trial. A part holds or fails only if its whole 95% interval lies on one side of the threshold. " +
      "There is no correction for testing many parts, so one that lies close to its threshold may fall either way.",
  ],
  [
    { strong: "Counted" },
    " values are exact, and depend on the experiment alone, whatever the device.",
  ],
  [
    { strong: "Simulated" },
    " values have no noise, but the model is not exact: within 10% of a threshold they are inconclusive.",
  ],
  "Engines and sizes that are only drawn, and decide nothing, get fewer trials. Real databases join in on the real disk, where they are installed.",
  "The stores are scale models: small enough to run in minutes, with caches and segments shrunk to match. The engines are written in TypeScript, so their ratios say more than their rates.",
];

export const QUICK_CAVEAT =
  "This is a quick run, with small stores and few trials. Some gaps grow with the store, so a claim that fails here may hold in a full run. Quote that one.";
