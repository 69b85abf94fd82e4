// The top of the report: what ran, and what was found.

import { formatBytes, formatShare } from "../../results/format.ts";
import { suiteNameOf } from "../../results/phase-summary.ts";
import { hasReachedEnd, type Run } from "../../results/run.ts";
import { marginOn } from "../../results/statistics.ts";
import type { Block, Entry, Section, Text } from "../article.ts";
import type { StyledEngine } from "../engine-style.ts";
import type { Finding, WorkloadFindings } from "../findings.ts";
import { capitalized, counted, list } from "../prose.ts";

const MOST_NAMED_WORKLOADS = 3;

export function reportTitle({ workloads, engines, sweep }: Run): string {
  if (sweep !== null)
    return `${workloads[0]!.baseName} by ${list(sweep.axes.map(({ name }) => name))}`;
  const names = [...new Set(workloads.map(({ baseName }) => baseName))];
  const isShort = names.length > 0 && names.length <= MOST_NAMED_WORKLOADS;
  const what = isShort ? list(names) : counted(names.length, "workload");
  const designs = engines.filter((engine) => !engine.isBaseline);
  const suite = suiteNameOf({ workloads });
  if (suite === "micro") return isShort ? `Micro-benchmarks: ${what}` : "Micro-benchmarks";
  if (suite === "startup") return `Start-up of ${counted(designs.length, "engine")}`;
  return `${what} on ${counted(designs.length || engines.length, "engine")}`;
}

export function header(run: Run, engines: readonly StyledEngine[]): Block[] {
  const { cpu, cores, memoryBytes, fileSystem } = run.machine;
  const machine = `${cpu}, ${counted(cores, "core")}, ${formatBytes(memoryBytes)}, ${fileSystem}`;
  const repeats = run.workloads.map(({ repeat }) => repeat);
  const [fewest, most] = [Math.min(...repeats), Math.max(0, ...repeats)];
  const trials = `${fewest < most ? `${fewest} to ` : ""}${counted(most, "trial")} ${hasReachedEnd(run) ? "each" : "planned"}`;
  const key = engines.map((engine) => [{ engine }, engine.isBaseline ? " (baseline)" : ""]);
  return [
    {
      kind: "paragraph",
      style: "muted",
      text: `${run.startedAt.slice(0, 10)} · ${trials} · ${machine}`,
    },
    // Each micro-benchmark has implementations, and so a key, of its own.
    ...(suiteNameOf(run) === "micro" ? [] : [{ kind: "list", style: "key", items: key } as const]),
  ];
}

export function findingsSection(
  run: Run,
  found: WorkloadFindings[],
  engines: readonly StyledEngine[],
): Section {
  const blocks: Block[] = [];
  const note = (text: Text) => blocks.push({ kind: "paragraph", style: "note", text });
  for (const [index, { workload, suffix, caveats, results, terms }] of found.entries()) {
    const link = {
      link: (run.sweep ? workload.baseName : workload.name) + suffix,
      section: `workload-${index + 1}`,
    };
    if (found.length > 1) blocks.push({ kind: "heading", text: link });
    if (caveats.length > 0) blocks.push({ kind: "caveats", items: caveats });
    const entries = results.map((result) => findingEntry(result, engines));
    blocks.push({ kind: "entries", style: "findings", entries });
    terms.forEach(note);
  }
  // No count, since those that differ only in their place are listed as one.
  const link = { link: "warnings", section: "warnings" };
  const advice = run.warnings.length > 0 ? [" Before quoting a number, read the ", link, "."] : [];
  note([winningRules(run).join(" "), advice]);
  return { id: "findings", title: "What was found", blocks };
}

function winningRules({ workloads }: Run): string[] {
  if (suiteNameOf({ workloads }) !== null) {
    return [
      "Only those that do the same job are ranked. A lead or a change is clear if its 95% interval excludes 1×; where none is, more trials may tell.",
    ];
  }
  const rules = workloads.map(({ device }) =>
    device.simulation === null
      ? "An engine wins only if the 95% interval of its lead over every other excludes 1×. “No clear difference” means that these trials cannot tell; more may."
      : `A simulation has no noise, so there an engine wins if it leads every other by over ${formatShare(marginOn(device) - 1)}, which is the model's error.`,
  );
  return [...new Set(rules)];
}

function findingEntry({ topic, text, winner }: Finding, engines: readonly StyledEngine[]): Entry {
  const startsWithName = engines.some(({ label }) => text.startsWith(`${label} `));
  const sentence = startsWithName ? text : capitalized(text);
  const styled = engines.find(({ id }) => id === winner?.id);
  // The winner's name is set off where the sentence first gives it.
  const at = styled === undefined ? -1 : sentence.indexOf(`${styled.label} `);
  if (styled === undefined || at < 0) return { term: topic, paragraphs: [sentence] };
  const [before, after] = [sentence.slice(0, at), sentence.slice(at + styled.label.length)];
  return { term: topic, paragraphs: [[before, { strong: { engine: styled } }, after]] };
}
