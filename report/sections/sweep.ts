// A sweep's part of the report: for each topic its lines, its maps and its numbers.

import type { Run } from "../../results/run.ts";
import type { Block, Cell, Section, Table } from "../article.ts";
import { withCaptions } from "../charts/caption.ts";
import type { Division } from "../divisions.ts";
import type { StyledEngine } from "../engine-style.ts";
import { absence, formatInterval, formatValue, read } from "../measure.ts";
import { markLabels } from "../caveats.ts";
import { isCutShort, topicFigures } from "../charts/sweep-figures.ts";
import { outcomeAt, pointLabels, type Topic, topicsOf } from "../sweep-topics.ts";

export function sweepSection(
  { run, suffix }: Division,
  number: number,
  engines: readonly StyledEngine[],
): Section {
  const { axes } = run.sweep!;
  const { baseName, description } = run.workloads[0]!;
  const groups = topicsOf(run).flatMap((topic): Block[] => {
    const cut =
      isCutShort(topic, axes) && "the charts show some slices of the grid, and the table all of it";
    const note = [topic.unit, cut].filter(Boolean).join("; ");
    const figures = withCaptions(topicFigures(topic, axes, engines), run, baseName);
    return [
      { kind: "heading", text: [topic.title, " ", { aside: note }] },
      { kind: "figures", figures },
      { kind: "details", summary: "Numbers", blocks: [pointTable(run, topic, engines)] },
    ];
  });
  return {
    id: `workload-${number}`,
    title: [{ aside: "Sweep of" }, " ", baseName + suffix],
    blocks: [
      { kind: "paragraph", text: description },
      { kind: "list", style: "understood", items: sweepOutline(run) },
      ...deviceDetails(run),
      ...groups,
    ],
  };
}

export function sweepOutline({ sweep, workloads }: Run): string[] {
  return [
    ...sweep!.axes.map(
      ({ name, values }) => `Varying ${name}: ${values.map(({ label }) => label).join(", ")}`,
    ),
    ...workloads[0]!.summary.map((line) => `At the first point: ${line}`),
  ];
}

function deviceDetails({ workloads }: Run): Block[] {
  const devices = new Map<string, string[]>();
  for (const { name, simulation } of workloads.map(({ device }) => device)) {
    if (simulation === null) continue;
    devices.set(name, [...new Set([...(devices.get(name) ?? []), ...simulation.summary])]);
  }
  return Array.from(devices, ([name, items]) => ({
    kind: "details",
    summary: `The simulated device ${name}`,
    blocks: [{ kind: "list", style: "understood", items }],
  }));
}

function pointTable(run: Run, topic: Topic, engines: readonly StyledEngine[]): Table {
  const rows = topic.points.map((point) => {
    const { measure } = point;
    const format = (value: number) => formatValue(measure, value);
    const cells = engines.map(({ id }): Cell => {
      const reading = read(measure, id);
      if (reading === null) return { text: absence(measure, id), isAbsent: true };
      const marks = markLabels(measure.summary, id);
      const notes = [formatInterval(reading, format), reading.source, ...marks].filter(Boolean);
      return { text: [format(reading.value), { small: notes.join(", ") }] };
    });
    if (topic.ranks) cells.push({ text: outcomeAt(point, engines).text });
    return { head: pointLabels(run, point).join(", "), cells };
  });
  return {
    kind: "table",
    corner: run.sweep!.axes.map(({ name }) => name).join(", "),
    columns: [...engines.map((engine) => ({ engine })), ...(topic.ranks ? ["winner"] : [])],
    groups: [{ rows }],
  };
}
