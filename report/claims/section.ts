// One claim in full: the experiment, what was found, the controls, and how to repeat it.

import { formatThreshold, verdictWords } from "../../results/claim-text.ts";
import type { ClaimResult, Verdict } from "../../results/claims.ts";
import { grouped } from "../../results/grouped.ts";
import type { Run } from "../../results/run.ts";
import type { Block, Entry, Text } from "../article.ts";
import { cautionOf, type CaptionedFigure, withCaptions } from "../charts/caption.ts";
import { list } from "../prose.ts";
import { claimFigure, isCounted } from "./figures.ts";

const FIGURES_IN_ROW = 3;
/** The intervals show the noise, a part says when time ran out, and a claim chooses its sizes on purpose. */
const ALLOWED_FOR = ["noisy", "cut-short", "fits-in-cache", "few-samples", "unequal-stores"];

export function badge(verdict: Verdict): Text {
  return { strong: verdictWords(verdict), verdict };
}

export function prose(text: Text): Block {
  return { kind: "paragraph", style: "prose", text };
}

/** "the real disk", or "simulated hdd". */
export function deviceName(run: Run, device: string): string {
  const { isSimulated } = run.claims!.devices.find(({ name }) => name === device)!;
  return isSimulated ? `simulated ${device}` : `the ${device} disk`;
}

export function claimBlocks(run: Run, claim: ClaimResult): Block[] {
  const groups = figureGroups(run, claim);
  const warnings = run.warnings.filter(({ kind }) => !ALLOWED_FOR.includes(kind));
  const caution = cautionOf(
    groups.flat().flatMap(({ data }) => data),
    { ...run, warnings },
  );
  const blocks: (Block | false)[] = [
    claim.statement !== `${claim.title}.` && {
      kind: "paragraph",
      style: "statement",
      text: claim.statement,
    },
    prose([{ strong: "Verdict:" }, " ", verdictSentence(run, claim)]),
    prose([{ strong: "Experiment:" }, " ", claim.experiment]),
    ...groups.map((figures): Block => ({ kind: "figures", figures })),
    {
      kind: "entries",
      style: "parts",
      entries: [
        ...partEntries(run, claim),
        ...causeEntries(run, claim),
        ...noteEntries(run, claim),
      ],
    },
    claim.reason !== undefined && prose([{ strong: "Why:" }, " ", claim.reason]),
    caution !== "" && { kind: "paragraph", style: "note", text: caution },
    { kind: "command", command: claim.command },
  ];
  return blocks.filter((block) => block !== false);
}

export function placesOf(run: Run, some: readonly { device: string }[]): string {
  const devices = [...new Set(some.map(({ device }) => device))];
  const isEverywhere = devices.length > 1 && devices.length === run.claims!.devices.length;
  return isEverywhere ? "every device" : list(devices.map((device) => deviceName(run, device)));
}

function verdictSentence(run: Run, { findings }: ClaimResult): Text {
  return Array.from(
    grouped(findings, ({ verdict }) => verdict),
    ([verdict, alike], index) => [
      index === 0 ? "" : " ",
      badge(verdict),
      ` on ${placesOf(run, alike)}.`,
    ],
  );
}

/** A line for each device. What several agree on to the letter, as they do on counts, is said once. */
function resultLines(
  run: Run,
  results: { device: string; result: string; verdict?: Verdict }[],
): Text[] {
  return [...new Set(results.map(({ result }) => result))].map((result) => {
    const alike = results.filter((each) => each.result === result);
    const place = placesOf(run, alike);
    const { verdict } = alike[0]!;
    return [
      verdict === undefined ? "" : [badge(verdict), " "],
      { aside: `on ${place}:` },
      " ",
      result,
    ];
  });
}

function partEntries(run: Run, { findings }: ClaimResult): Entry[] {
  return findings[0]!.parts.map(({ statement, measure, threshold, unit }, index) => ({
    term: statement,
    paragraphs: [
      `${measure}. The claim needs ${formatThreshold(threshold, unit)}.`,
      ...resultLines(
        run,
        findings.map(({ device, parts }) => ({ device, ...parts[index]! })),
      ),
    ],
  }));
}

/** Each cause that was put to a control, with its results on every device. */
export function causesOf({ findings }: ClaimResult) {
  const all = findings.flatMap(({ device, causes = [] }) =>
    causes.map((cause) => ({ device, ...cause })),
  );
  return Array.from(grouped(all, ({ words }) => words).values(), (controls) => ({
    ...controls[0]!,
    controls,
    supporting: controls.filter(({ isSupported }) => isSupported),
  }));
}

function causeEntries(run: Run, claim: ClaimResult): Entry[] {
  return causesOf(claim).map(({ words, explanation, controls, supporting }) => ({
    term: supporting.length > 0 ? `Why: ${words}` : `Not shown to be the cause: ${words}`,
    paragraphs: [
      ...(supporting.length > 0 ? [explanation] : []),
      ...resultLines(
        run,
        controls.map(({ device, control, isSupported }) => ({
          device,
          result: isSupported ? control : `${control} That does not take the effect away clearly.`,
        })),
      ),
    ],
  }));
}

function noteEntries(run: Run, { findings }: ClaimResult): Entry[] {
  const notes = findings.flatMap(({ device, notes: own }) =>
    own.map((note) => ({ device, ...note })),
  );
  return [...new Set(notes.map(({ measure }) => measure))].map((measure) => ({
    term: "Also found",
    paragraphs: [
      `${measure}.`,
      ...resultLines(
        run,
        notes.filter((note) => note.measure === measure),
      ),
    ],
  }));
}

/** The counted figures, then each device's. They share a row where they fit in one. */
export function figureGroups(run: Run, { id, findings }: ClaimResult): CaptionedFigure[][] {
  const all = findings.flatMap(({ device, charts }) => charts.map((chart) => ({ chart, device })));
  const size = ({ chart }: (typeof all)[number]) =>
    chart.series.flatMap(({ values }) => values.filter(Boolean)).length;
  const counted = all.filter(({ chart }) => isCounted(chart));
  // A simulation may have drawn more engines, and a real disk more peers.
  const fullest = [...new Set(counted.map(({ chart }) => chart.title))].map((title) =>
    counted
      .filter(({ chart }) => chart.title === title)
      .reduce((best, each) => (size(each) > size(best) ? each : best)),
  );
  const timed = findings.map(({ device }) =>
    all.filter((each) => each.device === device && !isCounted(each.chart)),
  );
  const rows: (typeof all)[] = [];
  for (const group of [fullest, ...timed].filter(({ length }) => length > 0)) {
    if (rows.length > 0 && rows.at(-1)!.length + group.length <= FIGURES_IN_ROW)
      rows.at(-1)!.push(...group);
    else rows.push([...group]);
  }
  return rows.map((row) =>
    withCaptions(
      row.map(({ chart, device }) => claimFigure(chart, device, run)),
      run,
      id,
    ),
  );
}
