// The verdicts at a glance: a row for each claim, and the conclusion that follows from them.

import { partLabels } from "../../results/claim-text.ts";
import type { ClaimFinding, ClaimResult, Claims, Verdict } from "../../results/claims.ts";
import type { Run } from "../../results/run.ts";
import type { Block, Table, Text } from "../article.ts";
import { capitalized, counted, list } from "../prose.ts";
import { badge, causesOf, deviceName, placesOf, prose } from "./section.ts";

export function deviceHeading({ name, isSimulated }: Claims["devices"][number]): string {
  return isSimulated ? `Simulated ${name}` : `${capitalized(name)} disk`;
}

export function scoreboard(
  run: Run,
  results: ClaimResult[],
  nameOf: (result: ClaimResult) => Text,
): Table {
  const rows = results.map((result) => ({
    head: nameOf(result),
    cells: [
      ...result.findings.map((finding) => {
        const numbers = [...partLabels(finding), ...elsewhere(result, finding)].join("; ");
        return { text: [badge(finding.verdict), numbers === "" ? "" : { small: numbers }] };
      }),
      { text: causeWords(run, result) },
    ],
  }));
  const columns = [...run.claims!.devices.map(deviceHeading), "Why"];
  return { kind: "table", style: "scoreboard", corner: "Claim", columns, groups: [{ rows }] };
}

/** So that a claim does not seem to hold for parts that only another device has tested. */
function elsewhere({ findings }: ClaimResult, own: ClaimFinding): string[] {
  const tested = ({ parts }: ClaimFinding) => parts.filter(({ found }) => found !== null).length;
  const missing = Math.max(...findings.map(tested)) - tested(own);
  return own.verdict === "holds" && missing > 0
    ? [`${counted(missing, "part")} not tested here`]
    : [];
}

/** Only what a control supports. A cause that was not shown on every device says where it was. */
function causeWords(run: Run, claim: ClaimResult): string {
  const tested = claim.findings.filter(({ verdict }) => verdict !== "not-applicable");
  // What made its other parts hold does not say why a claim fails.
  const findings = claim.findings.map((finding) => ({
    ...finding,
    causes: (finding.causes ?? []).filter(
      ({ explains }) => finding.verdict !== "fails" || explains === "fails",
    ),
  }));
  const words = causesOf({ ...claim, findings })
    .filter(({ supporting }) => supporting.length > 0)
    .map(({ words: own, supporting }) => {
      const isEverywhere = new Set(supporting.map(({ device }) => device)).size >= tested.length;
      return isEverywhere ? own : `${own} (${placesOf(run, supporting)})`;
    });
  return (
    capitalized(words.join("; ")) || (decided(claim).length > 0 ? "No control showed a cause" : "")
  );
}

/** The verdicts that it got where it was settled. */
function decided({ findings }: ClaimResult): Verdict[] {
  const verdicts = new Set(findings.map(({ verdict }) => verdict));
  return (["holds", "fails"] as const).filter((verdict) => verdicts.has(verdict));
}

export function conclusionBlocks(run: Run, { results, devices }: Claims): Block[] {
  const claims = results.filter(({ kind }) => kind === "claim");
  const having = (verdicts: string) => claims.filter((claim) => decided(claim).join() === verdicts);
  const [held, split, failed, open] = ["holds", "holds,fails", "fails", ""].map(having);
  const tally = [
    [held!, "holds wherever it was settled", "hold wherever they were settled"],
    [split!, "fails on one device", "fail on one device"],
    [failed!, "fails", "fail"],
    [open!, "was not settled", "were not settled"],
  ] as const;
  const counts = tally.flatMap(([{ length }, one, several]) =>
    length === 0 ? [] : `${length} ${length === 1 ? one : several}`,
  );
  const places = list(devices.map(({ name }) => deviceName(run, name)));
  const losses = results.filter((each) => each.kind === "loss" && decided(each).includes("holds"));
  const titled = (title: string, items: Text[]): Block[] =>
    items.length === 0
      ? []
      : [
          { kind: "heading", text: title },
          { kind: "list", style: "method", items },
        ];
  const summary =
    `${capitalized(counted(claims.length, "reason"))} for Kafka's design ${claims.length === 1 ? "was" : "were"} ` +
    `tested on ${places}: ${list(counts)}.`;
  return [
    ...(claims.length > 0 ? [prose(summary)] : []),
    ...titled(
      "What the design rests on",
      claims.flatMap((claim) => headlinesOf(run, claim)),
    ),
    ...titled(
      "What is not true everywhere",
      [...split!, ...failed!].map((claim) => exception(run, claim, "fails")),
    ),
    ...titled(
      "Where the log loses",
      losses.map((claim) => exception(run, claim, "holds")),
    ),
  ];
}

/** Each from the first device on which it holds. A count is the same on all. */
function headlinesOf(run: Run, { findings }: ClaimResult): Text[] {
  return findings[0]!.parts.flatMap((_, index): Text[] => {
    const finding = findings.find(({ parts }) => parts[index]!.headline !== undefined);
    if (finding === undefined) return [];
    const { headline, found } = finding.parts[index]!;
    const isTimed = found!.source === "measured" || found!.source === "simulated";
    return [
      [headline!, " ", { aside: `(${isTimed ? deviceName(run, finding.device) : found!.source})` }],
    ];
  });
}

function exception(run: Run, { id, title, findings }: ClaimResult, verdict: Verdict): Text {
  const sentence = ({ device, parts }: ClaimFinding) => {
    const telling = parts.filter((part) => part.verdict === verdict);
    const numbers = partLabels({ parts: telling }).join("; ");
    const subject =
      parts.length > telling.length && telling.length === 1 ? `“${telling[0]!.statement}”` : "It";
    return ` ${subject} ${verdict} on ${deviceName(run, device)}: ${numbers}.`;
  };
  const sentences = findings.filter((finding) => finding.verdict === verdict).map(sentence);
  return [{ link: `${title}.`, section: id }, sentences];
}
