// A run of the claims as an article.

import { formatFound, partsTally } from "../../results/claim-text.ts";
import { type ClaimResult, type Claims, VERDICTS } from "../../results/claims.ts";
import { hasReachedEnd, type Run } from "../../results/run.ts";
import type { Article, Block, Section, Table } from "../article.ts";
import { capitalized, counted, list } from "../prose.ts";
import { methodSection, repeatSection, warningsSection } from "../sections/closing.ts";
import { DISKS, LOSSES, METHOD, NEEDS, QUICK_CAVEAT } from "./passages.ts";
import { badge, claimBlocks, deviceName, prose } from "./section.ts";

export function claimsArticle(run: Run, claims: Claims): Article {
  const proper = claims.results.filter(({ kind }) => kind === "claim");
  const losses = claims.results.filter(({ kind }) => kind === "loss");
  const lossBlocks = losses.flatMap((loss): Block[] => [
    { kind: "heading", text: loss.title },
    ...claimBlocks(run, loss),
  ]);
  // The others stand beside the claims that they touch.
  const warnings = run.warnings.filter(
    ({ workload, kind }) => workload === null && kind !== "single-trial",
  );
  const hasWarnings = warnings.length > 0 || run.trials.some(({ status }) => status === "failed");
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
      blocks: [prose(LOSSES), ...lossBlocks],
    },
    hasWarnings && warningsSection({ ...run, warnings }),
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

export function deviceHeading({ name, isSimulated }: Claims["devices"][number]): string {
  return isSimulated ? `Simulated ${name}` : `${capitalized(name)} disk`;
}

function scoreboard({ devices }: Claims, results: ClaimResult[]): Table {
  const rows = results.map(({ id, title, findings }) => ({
    head: [{ link: title, section: id }, { small: id }],
    cells: findings.map((finding) => {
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
  return [prose([...tallies, rule].join(" ")), scoreboard(claims, results)];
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
