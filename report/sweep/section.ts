// A sweep's part of the report: for each topic its lines, its maps and its numbers.

import type { Run, SweepAxis } from "../../results/run.ts";
import type { Figure } from "../charts/figure.ts";
import type { StyledEngine } from "../engine-style.ts";
import { absence, formatInterval, formatValue, read } from "../measure.ts";
import { engineName } from "../page/engine-name.ts";
import { figureGroup } from "../page/figure-group.ts";
import { type Html, html } from "../page/html.ts";
import { MARK_LABELS } from "../verdicts/caveats.ts";
import { lineFigure } from "./lines.ts";
import { heatMaps, winnerMap } from "./maps.ts";
import { slicesOf } from "./slices.ts";
import { outcomeAt, pointLabels, type Topic } from "./topics.ts";

/** Beyond these, a page is no longer read. The table and the CSV file have every point. */
const MOST_LINE_SLICES = 6;
const MOST_WINNER_SLICES = 12;
const MOST_HEAT_SLICES = 3;

export async function sweepSection(
  run: Run,
  topics: readonly Topic[],
  engines: readonly StyledEngine[],
): Promise<Html> {
  const { axes } = run.sweep!;
  const { baseName, description, summary } = run.workloads[0]!;
  const lines = [
    ...axes.map(
      ({ name, values }) => `Varying ${name}: ${values.map(({ label }) => label).join(", ")}`,
    ),
    ...summary.map((line) => `At the first point: ${line}`),
  ];
  const groups = topics.map(async (topic) => {
    const isCut = slicesOf(axes, topic, [0]).length > MOST_LINE_SLICES;
    const cut = isCut && "the charts show some slices of the grid, and the table all of it";
    const note = [topic.unit, cut].filter(Boolean).join("; ");
    return html`${await figureGroup(topic.title, note, topicFigures(topic, axes, engines))}
<details><summary>Numbers</summary>${pointTable(run, topic, engines)}</details>`;
  });
  return html`<section id="workload-1">
<h2><span>Sweep of</span> ${baseName}</h2>
<p>${description}</p>
<ul class="understood">${lines.map((line) => html`<li>${line}</li>`)}</ul>
${deviceDetails(run)}
${await Promise.all(groups)}
</section>`;
}

function deviceDetails({ workloads }: Run): Html[] {
  const devices = new Map<string, string[]>();
  for (const { name, simulation } of workloads.map(({ device }) => device)) {
    if (simulation === null) continue;
    devices.set(name, [...new Set([...(devices.get(name) ?? []), ...simulation.summary])]);
  }
  return Array.from(
    devices,
    ([name, lines]) => html`<details><summary>The simulated device ${name}</summary>
<ul class="understood">${lines.map((line) => html`<li>${line}</li>`)}</ul></details>`,
  );
}

export function topicFigures(
  topic: Topic,
  axes: readonly SweepAxis[],
  engines: readonly StyledEngine[],
): Figure[] {
  const lines = axes.flatMap((axis, number) =>
    slicesOf(axes, topic, [number])
      .slice(0, topic.ranks && (number === 0 || axes.length === 2) ? MOST_LINE_SLICES : 1)
      .flatMap((slice) => lineFigure(topic, slice, [axis, number], engines) ?? []),
  );
  if (!topic.ranks) return lines;
  const planes = slicesOf(axes, topic, [0, 1]);
  const contested = engines.length > 1 ? planes.slice(0, MOST_WINNER_SLICES) : [];
  return [
    ...contested.map((slice) => winnerMap(topic, slice, axes, engines)),
    ...planes.slice(0, MOST_HEAT_SLICES).flatMap((slice) => heatMaps(topic, slice, axes, engines)),
    ...lines,
  ];
}

function pointTable(run: Run, topic: Topic, engines: readonly StyledEngine[]): Html {
  const rows = topic.points.map((point) => {
    const { measure } = point;
    const format = (value: number) => formatValue(measure, value);
    const cells = engines.map(({ id }) => {
      const reading = read(measure, id);
      if (reading === null) return html`<td class="none">${absence(measure, id)}</td>`;
      const marks = measure.summary.marks(id).map((mark) => MARK_LABELS[mark]);
      const notes = [formatInterval(reading, format), reading.source, ...marks].filter(Boolean);
      return html`<td>${format(reading.value)}<small>${notes.join(", ")}</small></td>`;
    });
    const outcome = topic.ranks && html`<td>${outcomeAt(point, engines).text}</td>`;
    return html`<tr><th scope="row">${pointLabels(run, point).join(", ")}</th>${cells}${outcome}</tr>\n`;
  });
  const heads = engines.map((engine) => html`<th scope="col">${engineName(engine)}</th>`);
  return html`<div class="scroll" tabindex="0"><table style="--engines: ${engines.length + Number(topic.ranks)}">
<thead><tr><td>${run.sweep!.axes.map(({ name }) => name).join(", ")}</td>${heads}${topic.ranks && html`<th scope="col">winner</th>`}</tr></thead>
<tbody>${rows}</tbody>
</table></div>`;
}
