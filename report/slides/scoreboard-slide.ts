// All the claims on one slide, sorted by what became of them.

import { verdictWords } from "../../results/claim-text.ts";
import type { ClaimResult } from "../../results/claims.ts";
import type { Run } from "../../results/run.ts";
import { MUTED } from "../charts/theme.ts";
import { deviceName } from "../claims/section.ts";
import { capitalized, counted, list } from "../prose.ts";
import { type Html, html } from "../writers/markup.ts";
import { block, type Box, label, SMALL_SIZE, widest } from "./shapes.ts";
import type { Slide } from "./slide.ts";

interface Group {
  words: string;
  color: string;
  claims: ClaimResult[];
}

/** By the verdicts that a claim got where it was settled, with its words for one claim and for several. */
const OUTCOMES = [
  ["holds", "holds", "hold", "#009e73"],
  ["holds,fails", "fails on one device", "fail on one device", "#e69f00"],
  ["fails", "fails", "fail", "#cc3311"],
  ["", "is not settled", "are not settled", MUTED],
] as const;
const LOSS_COLOR = "#aa3377";

const HEAD_WIDTH = 400;
const CHIP = { padding: 14, gap: 10, line: 60 };
const GROUP_GAP = 0.45;

/** Null with fewer than two claims. */
export function scoreboardSlide(run: Run, results: readonly ClaimResult[]): Slide | null {
  const claims = results.filter(({ kind }) => kind === "claim");
  if (claims.length < 2) return null;
  const tally = OUTCOMES.flatMap(([verdicts, one, several, color]): Group[] => {
    const own = claims.filter((claim) => settled(claim).join() === verdicts);
    return own.length === 0
      ? []
      : [{ words: own.length === 1 ? one : several, color, claims: own }];
  });
  const losses = results.filter((each) => each.kind === "loss" && settled(each).includes("holds"));
  const lost = {
    words: `${losses.length === 1 ? "place" : "places"} where the log loses`,
    color: LOSS_COLOR,
    claims: losses,
  };
  const groups = losses.length > 0 ? [...tally, lost] : tally;
  const counts = tally.map((group) => `${group.claims.length} ${group.words}`);
  return {
    name: "overview",
    title: `Of ${counted(claims.length, "reason")} for Kafka's design, ${list(counts)}`,
    subtitle: `Tested on ${list(run.claims!.devices.map(({ name }) => deviceName(run, name)))}, against thresholds that were fixed beforehand`,
    draw: (room) => drawGroups(groups, room),
    notes: [
      "A claim counts as holding if it holds wherever it was settled. On another device it may be inconclusive, or not tested.",
      ...results.map(({ id, title, findings }) => {
        const verdicts = findings.map(
          ({ device, verdict }) => `${verdictWords(verdict)} on ${deviceName(run, device)}`,
        );
        return `${title} (${id}): ${verdicts.join(", ")}.`;
      }),
    ],
  };
}

function settled({ findings }: ClaimResult): string[] {
  return ["holds", "fails"].filter((wanted) => findings.some(({ verdict }) => verdict === wanted));
}

/** A claim's title is a whole sentence, and its id says as much as a chip has room for. */
function chipText({ id }: ClaimResult): string {
  const words = id.replace(/^loses-on-/, "").replaceAll("-", " ");
  return capitalized(words.replace("btree", "B+tree").replace("lsm", "LSM"));
}

function drawGroups(groups: readonly Group[], room: Box): Html {
  let lineCount = 0;
  const placed = groups.map((group) => {
    const firstLine = lineCount;
    let x = HEAD_WIDTH;
    const chips = group.claims.map(chipText).map((text) => {
      const width = Math.min(
        room.width - HEAD_WIDTH,
        widest([text], SMALL_SIZE + 2) + 2 * CHIP.padding,
      );
      if (x + width > room.width) [x, lineCount] = [HEAD_WIDTH, lineCount + 1];
      x += width + CHIP.gap;
      return { text, width, x: room.x + x - width - CHIP.gap, line: lineCount };
    });
    lineCount += 1 + GROUP_GAP;
    return { ...group, firstLine, chips };
  });
  const step = Math.min(CHIP.line * 1.2, room.height / (lineCount - GROUP_GAP));
  const top = room.y + (room.height - step * (lineCount - GROUP_GAP)) / 3;
  const yOf = (line: number) => top + (line + 0.5) * step;
  const height = step - CHIP.gap;
  return html`${placed.map(({ words, color, claims, firstLine, chips }) => [
    label(`${claims.length}`, [room.x + 84, yOf(firstLine)], 84, {
      size: 68,
      isBold: true,
      color,
      anchor: "end",
    }),
    label(words, [room.x + 104, yOf(firstLine)], HEAD_WIDTH - 116, { isBold: true, height: 76 }),
    chips.map(({ text, x, width, line }) => [
      block({ x, y: yOf(line) - height / 2, width, height }, color, 0.2, 10),
      label(text, [x + width / 2, yOf(line)], width, { size: SMALL_SIZE + 2, anchor: "middle" }),
    ]),
  ])}`;
}
