// A run of the claims as an article, and the part of it that a terminal shows.

import { formatThreshold } from "../../results/claim-text.ts";
import type { ClaimResult, Claims } from "../../results/claims.ts";
import { formatShare } from "../../results/format.ts";
import { hasReachedEnd, type Run } from "../../results/run.ts";
import type { Article, Block, Entry, Section, Table, Text } from "../article.ts";
import { chargesProcessor } from "../caveats.ts";
import { capitalized, counted } from "../prose.ts";
import {
  methodSection,
  realDiskText,
  repeatSection,
  warningsSection,
} from "../sections/closing.ts";
import { conclusionBlocks, scoreboard } from "./scoreboard.ts";
import { badge, causesOf, claimBlocks, deviceName, figureGroups, prose } from "./section.ts";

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
];

const SCOREBOARD =
  "Each row is a statement, with the numbers that decide it. Its thresholds were fixed beforehand, and it holds only if all its parts do. " +
  "“size^1.00” grows in step with the store, and “size^0.00” not at all.";

const LOSSES =
  "These are the places where the log is said to lose. Here “holds” means that it does.";

const CAUSES =
  "A cause is given only if a control in this run supports it: with the cause taken away, the verdict turns, or at least two thirds of the effect goes.";

const METHOD: Text[] = [
  "Each measured trial is a fresh process, but in a quick run, where an engine keeps one for a round. Engines take turns in rotating order, on the same seeded operations, and every answer is checked.",
  [
    { strong: "Measured" },
    " values are geometric means over the trials. A ratio is taken trial by trial. A part holds or fails only if its whole 95% interval lies on one side of the threshold. " +
      "There is no correction for testing many parts.",
  ],
  [
    { strong: "Counted" },
    " values are exact, and depend on the experiment alone, whatever the device.",
  ],
  [
    { strong: "Simulated" },
    " values have no noise, but decide nothing within the model's error of a threshold.",
  ],
  "Controls get fewer trials, and so do the engines that are only noted or drawn. The engines are written in TypeScript, so their ratios say more than their rates.",
];

const QUICK_CAVEAT =
  "This is a quick run, with a quarter of the stores and caches, few trials and no servers of its own. It leaves open whatever lies near a threshold. Quote a full run.";

export function claimsArticle(run: Run, claims: Claims): Article {
  const { results } = claims;
  const board = (kind: ClaimResult["kind"], introduction: string): Block[] => {
    const own = results.filter((result) => result.kind === kind);
    const nameOf = ({ id, title }: ClaimResult): Text => [
      { link: title, section: id },
      { small: id },
    ];
    return own.length === 0 ? [] : [prose(introduction), scoreboard(run, own, nameOf)];
  };
  const isShort = results.length <= MOST_DETAILED;
  const folded = results.map(
    (claim): Block => ({
      kind: "details",
      id: claim.id,
      summary: claim.title,
      blocks: claimBlocks(run, claim),
    }),
  );
  const sections: Section[] = [
    { id: "conclusion", title: "Conclusion", blocks: conclusionBlocks(run, claims) },
    { id: "scoreboard", title: "Scoreboard", blocks: board("claim", SCOREBOARD) },
    { id: "losses", title: "Where the log loses", blocks: board("loss", LOSSES) },
    {
      id: "needs",
      title: "What was tested",
      blocks: [...NEEDS.map(prose), deviceEntries(run, claims)],
    },
    ...(isShort
      ? results.map((claim) => ({
          id: claim.id,
          title: claim.title,
          blocks: claimBlocks(run, claim),
        }))
      : [
          { id: "causes", title: "Why", blocks: causeBlocks(run, results) },
          { id: "experiments", title: "Every experiment, in full", blocks: folded },
        ]),
    ...runWideWarnings(run),
    repeatSection(run),
    methodSection(METHOD, whatRan(run)),
  ];
  return {
    title: "Why Kafka stores a log, claim by claim",
    date: run.startedAt,
    opening: opening(run, claims),
    sections: sections.filter(({ blocks }) => blocks.length > 0),
  };
}

/** The claims that the conclusion rests on, each with its first figures. The rest have their causes folded away. */
function causeBlocks(run: Run, results: ClaimResult[]): Block[] {
  const blocks = results
    .filter(({ findings }) => findings.some(({ parts }) => parts.some(({ headline }) => headline)))
    .flatMap((claim): Block[] => {
      const causes = causesOf(claim).filter(({ supporting }) => supporting.length > 0);
      if (causes.length === 0) return [];
      const all = figureGroups(run, claim).flat();
      const figures = all.filter(({ title }) => title === all[0]!.title);
      return [
        { kind: "heading", text: claim.title },
        ...causes.map(({ explanation, supporting: [first] }) =>
          prose([
            explanation,
            " ",
            { aside: `On ${deviceName(run, first!.device)}: ${first!.control}` },
          ]),
        ),
        {
          kind: "figures",
          figures: figures.map((figure) => ({ ...figure, subject: "why", terms: [] })),
        },
        ...(figures.some(({ terms }) => terms.length > 0)
          ? [prose({ link: "The terms on which each ran.", section: claim.id })]
          : []),
      ];
    });
  return blocks.length === 0 ? [] : [prose(CAUSES), ...blocks];
}

/** A few claims in full, and the scoreboards. These name a claim by its id, as a command does. */
export function claimsSummary(run: Run, claims: Claims): Block[] {
  const detailed = claims.results.length <= MOST_DETAILED ? claims.results : [];
  const scoreboards = Object.entries({ claim: "Claim", loss: "Where the log loses" })
    .map(([wanted, corner]) => {
      const results = claims.results.filter(({ kind }) => kind === wanted);
      return { ...scoreboard(run, results, ({ id }) => id), corner };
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

function opening(run: Run, { isQuick, scale = 1 }: Claims): Block[] {
  const { cpu, cores, fileSystem } = run.machine;
  const finished = run.trials.filter(({ status }) => status === "ok").length;
  const caveats = [
    isQuick && QUICK_CAVEAT,
    scale !== 1 && `The stores are ${scale}× as large as the experiments say.`,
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

function deviceEntries(run: Run, { devices }: Claims): Block {
  const entries = devices.map(({ name, isSimulated }): Entry => {
    const simulation = run.workloads.find(({ device }) => device.name === name)?.device.simulation;
    const model = chargesProcessor(run.workloads)
      ? `A model times the engines' real reads and writes, and their work on the processor. Its median error is ${formatShare(simulation?.modelError ?? 0)}.`
      : "A model times the engines' real reads and writes, and leaves out their processor time.";
    const what = simulation
      ? `${simulation.summary[0]!.replace(/^.*?: /, "")}. ${model}`
      : "Nothing ran on it.";
    return {
      term: capitalized(deviceName(run, name)),
      paragraphs: [isSimulated ? what : realDiskText(run.machine)],
    };
  });
  return { kind: "entries", style: "findings", entries };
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
