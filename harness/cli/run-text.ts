// What `loglab run` prints for people, before the trials and after them.

import { summarize } from "../../results/phase-summary.ts";
import type { Run, Warning } from "../../results/run.ts";
import type { Plan } from "../runner/plan.ts";
import { costTable, speedTable } from "./run-tables.ts";
import { printable } from "./table.ts";

export function describePlan({ workloads, notices }: Plan): string {
  const lines = workloads.flatMap(
    ({ name, description, summary, scaled, device, repeat, engineOptions }) => [
      description === "" ? `Workload ${name}` : `Workload ${name}: ${description}`,
      ...summary.map((line) => `  ${line}`),
      ...(scaled.length === 0
        ? []
        : ["  Scaled by --duration:", ...scaled.map((line) => `    ${line}`)]),
      ...(device.simulation === null
        ? []
        : [
            `  Simulated device ${device.name}:`,
            ...device.simulation.summary.map((line) => `    ${line}`),
          ]),
      `  ${repeat} ${repeat === 1 ? "trial" : "trials"} each of ${Object.keys(engineOptions).join(", ")}`,
      "",
    ],
  );
  return [...notices.map((notice) => `Warning: ${notice}`), ...lines].map(printable).join("\n");
}

export function describeRun(run: Run, found: { workload: string; sentences: string[] }[]): string {
  const all = summarize(run);
  const blocks = run.workloads.flatMap(({ name, device }) => {
    const summaries = all.filter((summary) => summary.workload.name === name);
    const sentences = found.find(({ workload }) => workload === name)?.sentences ?? [];
    const hasData = summaries.some((summary) => summary.engines.length > 0);
    return [
      printable(device.simulation === null ? `Results of ${name}` : `Simulated results of ${name}`),
      ...(hasData ? [speedTable(run, summaries), costTable(run, summaries) ?? []].flat() : []),
      bullets(sentences),
    ];
  });
  const failures = run.trials
    .filter(({ status }) => status === "failed")
    .map(
      ({ workload, engine, number, reason }) =>
        `${workload}, ${engine}, trial ${number}: ${reason}`,
    );
  const sections: [string, string[]][] = [
    ["Warnings", run.warnings.map(describeWarning)],
    ["Failed trials", failures],
  ];
  for (const [title, lines] of sections) {
    if (lines.length > 0) blocks.push(`${title}\n${bullets(lines)}`);
  }
  return `\n${blocks.filter((block) => block !== "").join("\n\n")}\n`;
}

function describeWarning({ workload, phase, engines, message, advice }: Warning): string {
  const where = [workload, phase].filter((part) => part !== null).join(", ");
  const who = engines.length === 0 ? "" : ` (${engines.join(", ")})`;
  return `${where === "" ? "" : `${where}${who}: `}${message} ${advice}`;
}

function bullets(lines: string[]): string {
  return lines.map((line) => `  - ${printable(line)}`).join("\n");
}
