// A run of the claims as an article, and the part of it that a terminal shows.

import { formatFound, formatThreshold, partsTally } from "../../results/claim-text.ts";
import { type ClaimResult, type Claims, VERDICTS } from "../../results/claims.ts";
import { hasReachedEnd, type Run } from "../../results/run.ts";
import type { Article, Block, Section, Table, Text } from "../article.ts";
import { capitalized, counted, list } from "../prose.ts";
import { methodSection, repeatSection, warningsSection } from "../sections/closing.ts";
import { badge, claimBlocks, deviceName, prose } from "./section.ts";

/** With more, their parts would push the scoreboard off the screen. The report has them all. */
const MOST_DETAILED = 4;

// The article's own prose. It stands beside any results, so it quotes none.

const NEEDS: Text[] = [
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

const DISKS: Text[] = [
  "A hard disk is quick to pass bytes under its head, and slow to get the head there. So the order of the I/O can matter more than its amount. " +
    "Flash has no head, and charges for each request instead. Above both sits the page cache, which takes writes at the speed of memory until a sync asks for the truth.",
  "The case for the log was made on hard disks, so a verdict is given for each device. A simulated device times the engines' real reads and writes with a model. " +
    "It leaves out processor time, and a claim that is about that does not apply to it.",
];

const LOSSES =
  "A design that is made for one pattern of use is weak outside it. These are the places where the log is said to lose, tested in the same way. Here “holds” means that it does lose.";

const METHOD: Text[] = [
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

const QUICK_CAVEAT =
  "This is a quick run, with small stores and few trials. Some gaps grow with the store, so a claim that fails here may hold in a full run. Quote that one.";

export function claimsArticle(run: Run, claims: Claims): Article {
  const proper = claims.results.filter(({ kind }) => kind === "claim");
  const losses = claims.results.filter(({ kind }) => kind === "loss");
  const sections: (Section | false)[] = [
    { id: "needs", title: "What a message log needs", blocks: NEEDS.map(prose) },
    {
      id: "disks",
      title: "What disks do",
      blocks: [...DISKS.map(prose), deviceEntries(run, claims)],
    },
    proper.length > 0 && {
      id: "scoreboard",
      title: "Scoreboard",
      blocks: scoreboardBlocks(run, claims, proper),
    },
    ...proper.map((claim) => ({
      id: claim.id,
      title: claim.title,
      blocks: claimBlocks(run, claim),
    })),
    losses.length > 0 && {
      id: "losses",
      title: "Where the log loses",
      blocks: [prose(LOSSES), ...losses.flatMap((loss) => titledBlocks(run, loss))],
    },
    ...runWideWarnings(run),
    repeatSection(run),
    methodSection(METHOD, whatRan(run)),
  ];
  return {
    title: "Why Kafka stores a log, claim by claim",
    date: run.startedAt,
    opening: opening(run, claims),
    sections: sections.filter((section) => section !== false),
  };
}

/** A few claims in full, and the scoreboards. These name a claim by its id, as a command does. */
export function claimsSummary(run: Run, claims: Claims): Block[] {
  const detailed = claims.results.length <= MOST_DETAILED ? claims.results : [];
  const scoreboards = Object.entries({ claim: "Claim", loss: "Where the log loses" })
    .map(([wanted, corner]) => {
      const results = claims.results.filter(({ kind }) => kind === wanted);
      return { ...scoreboard(claims, results, ({ id }) => id), corner };
    })
    .filter(({ groups }) => groups[0]!.rows.length > 0);
  return [
    ...detailed.flatMap((claim) => titledBlocks(run, claim)),
    ...scoreboards,
    ...opening(run, claims),
    ...runWideWarnings(run).flatMap(({ title, blocks }): Block[] => [
      { kind: "heading", text: title },
      ...blocks,
    ]),
  ];
}

/** A row for each number, with the verdict of those that have a threshold. Targets are tested on one device. */
export function targetsTable({ results }: Claims): Table {
  const rows = results.flatMap(({ id, findings: [finding] }) =>
    [...finding!.parts, ...finding!.notes].map(({ measure, result }, index) => {
      const part = finding!.parts[index];
      const judged = part
        ? [formatThreshold(part.threshold, part.unit), badge(part.verdict)]
        : ["reported", ""];
      return {
        head: [measure, index === 0 ? { small: id } : ""],
        cells: [...judged, result].map((text) => ({ text })),
      };
    }),
  );
  const columns = ["Target", "Verdict", "Result"];
  return { kind: "table", style: "scoreboard", corner: "What", columns, groups: [{ rows }] };
}

function titledBlocks(run: Run, claim: ClaimResult): Block[] {
  return [{ kind: "heading", text: claim.title }, ...claimBlocks(run, claim)];
}

/** The other warnings stand beside the claims that they touch. */
function runWideWarnings(run: Run): Section[] {
  const warnings = run.warnings.filter(
    ({ workload, kind }) => workload === null && kind !== "single-trial",
  );
  const hasFailures = run.trials.some(({ status }) => status === "failed");
  return warnings.length > 0 || hasFailures ? [warningsSection({ ...run, warnings })] : [];
}

export function deviceHeading({ name, isSimulated }: Claims["devices"][number]): string {
  return isSimulated ? `Simulated ${name}` : `${capitalized(name)} disk`;
}

function scoreboard(
  { devices }: Claims,
  results: ClaimResult[],
  nameOf: (result: ClaimResult) => Text,
): Table {
  const rows = results.map((result) => ({
    head: nameOf(result),
    cells: result.findings.map((finding) => {
      const tally = partsTally(finding);
      return { text: [badge(finding.verdict), tally === null ? "" : { small: tally }] };
    }),
  }));
  const columns = devices.map(deviceHeading);
  return { kind: "table", style: "scoreboard", corner: "Claim", columns, groups: [{ rows }] };
}

function opening(run: Run, { isQuick }: Claims): Block[] {
  const { cpu, cores, fileSystem } = run.machine;
  const finished = run.trials.filter(({ status }) => status === "ok").length;
  const caveats = [
    isQuick && QUICK_CAVEAT,
    !hasReachedEnd(run) && "The run did not reach its end, so the verdicts rest on fewer trials.",
  ].filter((caveat) => caveat !== false);
  const facts = [
    run.startedAt.slice(0, 10),
    counted(finished, "trial"),
    `${cpu}, ${counted(cores, "core")}, ${fileSystem}`,
  ];
  return [
    { kind: "paragraph", style: "muted", text: facts.join(" · ") },
    ...(caveats.length > 0 ? [{ kind: "caveats" as const, items: caveats }] : []),
  ];
}

function deviceEntries(run: Run, { devices, results }: Claims): Block {
  const writes = results.find(({ id }) => id === "sequential-writes");
  const entries = devices.map(({ name }, index) => {
    const profile = run.workloads.find(({ device }) => device.name === name)?.device.simulation;
    const found = (writes?.findings[index]?.parts ?? []).filter((part) => part.found !== null);
    return {
      term: capitalized(deviceName(run, name)),
      paragraphs: [
        profile
          ? `${profile.summary[0]!.replace(/^.*?: /, "")}.`
          : `The disk under test, with ${run.machine.fileSystem}.`,
        ...found.map(
          ({ measure, unit, found: amount }) => `${measure}: ${formatFound(amount!, unit)}.`,
        ),
      ],
    };
  });
  return { kind: "entries", style: "findings", entries };
}

function scoreboardBlocks(run: Run, claims: Claims, results: ClaimResult[]): Block[] {
  const tallies = claims.devices.map(({ name }, index) => {
    const counts = VERDICTS.flatMap((verdict) => {
      const count = results.filter(({ findings }) => findings[index]!.verdict === verdict).length;
      const verbs = {
        holds: ["holds", "hold"],
        fails: ["fails", "fail"],
        inconclusive: ["is inconclusive", "are inconclusive"],
        "not-applicable": ["does not apply", "do not apply"],
      };
      return count === 0 ? [] : `${count} ${verbs[verdict][count === 1 ? 0 : 1]}`;
    });
    return `On ${deviceName(run, name)}, ${list(counts)}.`;
  });
  const rule =
    "A claim holds only if all its parts do, so read the parts of one that fails. There, one thing “over” another is their ratio.";
  return [
    prose([...tallies, rule].join(" ")),
    scoreboard(claims, results, ({ id, title }) => [{ link: title, section: id }, { small: id }]),
  ];
}

function whatRan({ workloads }: Run): Block {
  const entries = workloads.map(({ name, summary, engineOptions }) => ({
    term: name,
    paragraphs: [
      `${summary.map((line) => line.trim()).join("; ")}. Engines: ${Object.keys(engineOptions).join(", ")}.`,
    ],
  }));
  return {
    kind: "details",
    summary: "Every experiment, with its sizes",
    blocks: [{ kind: "entries", style: "warnings", entries }],
  };
}
