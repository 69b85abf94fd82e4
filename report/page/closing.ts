// The end of the report: what to doubt, how to repeat the run, and how it was measured.

import { formatBytes } from "../../results/format.ts";
import type { Machine, Run, Warning } from "../../results/run.ts";
import { counted, list } from "../prose.ts";
import { type Html, html } from "./html.ts";

const MOST_PLACES = 24;

export function warningsSection({ warnings, trials, workloads }: Run): Html {
  // Warnings that differ only in their place are set together, so that each is said once.
  const wording = ({ kind, message, advice }: Warning) => JSON.stringify([kind, message, advice]);
  const groups = [...new Set(warnings.map(wording))].map((key) => {
    const alike = warnings.filter((warning) => wording(warning) === key);
    const { kind, message, advice } = alike[0]!;
    const places = alike.map((warning) => placeOf(warning, workloads.length > 1)).filter(Boolean);
    return html`<div><dt>${kind}</dt><dd><p>${message} <i>${advice}</i></p>
<p class="muted">${places.slice(0, MOST_PLACES).join("; ")}${places.length > MOST_PLACES && `; and ${places.length - MOST_PLACES} more, in run.json`}</p></dd></div>`;
  });
  const failures = trials
    .filter(({ status }) => status === "failed")
    .map(({ workload, engine, number, reason }) => {
      const place = `${workload}, ${engine}, trial ${number}`;
      return html`<p><span class="muted">${place}:</span> ${reason ?? "no reason given"}</p>`;
    });
  if (failures.length > 0) groups.unshift(html`<div><dt>failed</dt><dd>${failures}</dd></div>`);
  return html`<section id="warnings"><h2>Warnings</h2>
${groups.length === 0 ? html`<p>None.</p>` : html`<dl class="warnings">${groups}</dl>`}
</section>`;
}

export function repeatSection(run: Run): Html {
  const { shardCount = 1, shards = [] } = run.sweep ?? {};
  const ofShards = shards.map(({ index, machine, commit }) => [
    `Shard ${index}/${shardCount}`,
    [hardwareOf(machine), systemOf(machine), commit].filter(Boolean).join("; "),
  ]);
  const facts = {
    ...(shardCount > 1
      ? (Object.fromEntries(ofShards) as Record<string, string>)
      : { Machine: hardwareOf(run.machine), System: systemOf(run.machine) }),
    Device: [
      ...new Set(
        run.workloads.map(({ device }) => device.name + (device.simulation ? " (simulated)" : "")),
      ),
    ].join(", "),
    Seed: run.seed,
    Commit: run.commit ?? "not in a git repository",
    Started: `${run.startedAt}, with loglab ${run.loglabVersion}`,
  };
  const rows = Object.entries(facts).map(
    ([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`,
  );
  return html`<section id="repeat"><h2>Repeat this run</h2>
<pre><code>${run.command}</code></pre>
<dl class="facts">${rows}</dl>
</section>`;
}

export const METHOD_SECTION = html`<section id="method"><h2>Method</h2>
<ul class="method">
<li>Each trial is a fresh process. Engines take turns in rotating order, on the same seeded
operations, and every answer is checked.</li>
<li>Values are geometric means over the trials, with 95% intervals. Two engines are compared by the
ratios of the trials that they ran side by side. Percentiles come from merged histograms.</li>
<li>Producers and consumers are logical clients on one thread: they take turns, and never run in
parallel. With several workers, each thread has clients, partitions and an engine of its own.</li>
<li>An append's latency is its batch's, and a scan's is one fetch's. At a fixed rate, latency counts
from when the work was due.</li>
<li>Throughput includes deferred work such as compaction and checkpoints. The durable rate adds a
final sync.</li>
<li><b>Measured</b> values come from a clock or the kernel, or are counts that depended on a clock.
<b>Counted</b> values are exact and repeatable. <b>Simulated</b> values come from a model of a device
that times the engine's real I/O. They leave out the engine's CPU time, and a lead of under 10% names
no winner.</li>
</ul>
</section>`;

function hardwareOf({ cpu, cores, memoryBytes }: Machine): string {
  return `${cpu}, ${counted(cores, "core")}, ${formatBytes(memoryBytes)} of memory`;
}

function systemOf({ kernel, fileSystem, node }: Machine): string {
  return `${kernel}, ${fileSystem}, Node ${node}`;
}

/** "tour, append: btree and lsm". */
function placeOf({ workload, phase, engines }: Warning, namesWorkload: boolean): string {
  const where = [...new Set([namesWorkload ? workload : null, phase])].filter(Boolean).join(", ");
  return [where, list(engines)].filter(Boolean).join(": ");
}
