// What a calibration says to people: the figures, fio's opinion of them, and how well they predict.

import type { Article, Block, Section } from "../../../report/article.ts";
import { shellCommand } from "../../../results/format.ts";
import { plural } from "../../../workloads/quantity-text.ts";
import { costText, FIGURE_NAMES, figureText } from "../../devices/load-profile.ts";
import { WORK_NAMES } from "../../devices/processor.ts";
import type { DeviceProfile } from "../../devices/profile.ts";
import type { Calibration } from "./calibrate.ts";
import type { CrossCheck } from "./fio.ts";
import type { Validation } from "./validate.ts";

export function calibrationArticle(
  { profile, crossCheck, validation, warnings }: Calibration,
  path: string,
): Pick<Article, "opening" | "sections"> {
  const figures = FIGURE_NAMES.flatMap((name) => {
    const figure = profile.figures[name];
    return figure === undefined ? [] : [[name, figure.basis, figureText(name, figure.value)]];
  });
  const items = warnings.map(({ message, advice }) => `${message} ${advice}`);
  const sections: Section[] = [
    { id: "figures", title: profile.description, blocks: [table(["basis", "value"], figures)] },
    processorSection(profile),
    crossCheckSection(crossCheck),
    validationSection(validation),
  ];
  if (items.length > 0) {
    sections.push({ id: "warnings", title: "Warnings", blocks: [{ kind: "caveats", items }] });
  }
  const command = shellCommand(["loglab", "run", "--device", path]);
  const blocks: Block[] = [
    { kind: "heading", text: "Use it with:" },
    { kind: "command", command },
  ];
  return {
    opening: [],
    sections: [...sections, { id: "profile", title: `Profile: ${path}`, blocks }],
  };
}

function crossCheckSection({ skipped, rows }: CrossCheck): Section {
  const cells = rows.map(({ what, unitOf, ours, fio }) => [
    what,
    figureText(unitOf, ours),
    figureText(unitOf, fio),
    signedPercent(ours / fio - 1),
  ]);
  const block: Block =
    skipped === null
      ? table(["loglab", "fio", "difference"], cells)
      : { kind: "caveats", items: [`No cross-check: ${skipped}.`] };
  const title = "Cross-check against fio, which bypasses the page cache";
  return { id: "cross-check", title, blocks: [block] };
}

function processorSection({ processor }: DeviceProfile): Section {
  const rows = WORK_NAMES.map((work) => [
    work,
    ...Object.values(processor).map((costs) => costText(costs[work])),
  ]);
  const blocks = [table(Object.keys(processor), rows)];
  return { id: "processor", title: "The processor time of each design's work", blocks };
}

function validationSection(validation: Validation): Section {
  const { rounds, predictions, medianError, durableError } = validation;
  const [all, durable] = [medianError, durableError].map((error) => Math.round(100 * error));
  const cells = predictions.map(({ engine, workload, measuredMs, predictedMs, error }) => [
    `${engine}: ${workload}`,
    `${measuredMs.toFixed(1)} ms`,
    `${predictedMs.toFixed(1)} ms`,
    signedPercent(error),
  ]);
  return {
    id: "validation",
    title: `Time in the engine, on work that the profile was not fitted on (the mean of ${plural(rounds, "round")})`,
    blocks: [
      table(["measured", "simulated", "error"], cells),
      { kind: "paragraph", text: `Median error: ${all}%, and ${durable}% for durable appends` },
    ],
  };
}

/** Each row begins with its head. */
function table(columns: string[], texts: string[][]): Block {
  const rows = texts.map(([head = "", ...rest]) => ({
    head,
    cells: rest.map((text) => ({ text })),
  }));
  return { kind: "table", corner: "", columns, groups: [{ rows }] };
}

function signedPercent(share: number): string {
  const percent = Math.round(100 * share);
  return `${percent > 0 ? "+" : ""}${percent}%`;
}
