// What `loglab run` prints for people, before the trials and after them.

import { findings } from "../../report/findings.ts";
import { counted, list } from "../../report/prose.ts";
import { grouped } from "../../results/grouped.ts";
import { suiteNameOf, summarize } from "../../results/phase-summary.ts";
import type { Run, Warning } from "../../results/run.ts";
import { costTable, speedTable, suiteTable } from "./run-tables.ts";
import { sweepTables } from "./sweep-text.ts";
import { printable } from "../../report/writers/terminal.ts";

export function describePlan({
  workloads,
  notices,
}: Pick<Run, "workloads"> & { notices: readonly string[] }): string {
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
      `  ${counted(repeat, "trial")} each of ${Object.keys(engineOptions).join(", ")}`,
      "",
    ],
  );
  return [...notices.map((notice) => `Warning: ${notice}`), ...lines].map(printable).join("\n");
}

export function describeRun(run: Run): string {
  const found = findings(run);
  const blocks = run.sweep
    ? [...sweepTables(run), bullets(found[0]!.sentences)]
    : workloadBlocks(run, found);
  const failures = run.trials
    .filter(({ status }) => status === "failed")
    .map(
      ({ workload, engine, number, reason }) =>
        `${workload}, ${engine}, trial ${number}: ${reason}`,
    );
  const sections: [string, string[]][] = [
    ["Warnings", warningLines(run)],
    ["Failed trials", failures],
  ];
  for (const [title, lines] of sections) {
    if (lines.length > 0) blocks.push(`${title}\n${bullets(lines)}`);
  }
  return `\n${blocks.filter((block) => block !== "").join("\n\n")}\n`;
}

function workloadBlocks(run: Run, found: ReturnType<typeof findings>): string[] {
  const all = summarize(run);
  return run.workloads.flatMap(({ name, device }, index) => {
    const summaries = all.filter((summary) => summary.workload.name === name);
    const hasData = summaries.some((summary) => summary.engines.length > 0);
    const tables = () =>
      suiteNameOf(run) === null
        ? [speedTable(run, summaries), costTable(run, summaries) ?? []].flat()
        : [suiteTable(run, summaries)];
    return [
      printable(device.simulation === null ? `Results of ${name}` : `Simulated results of ${name}`),
      ...(hasData ? tables() : []),
      bullets(found[index]!.sentences),
    ];
  });
}

function warningLines(run: Run): string[] {
  const { warnings } = run;
  if (run.sweep) {
    return eachKindOnce(warnings, (names) => `at ${counted(names.length, "point")}`);
  }
  return suiteNameOf(run) ? eachKindOnce(warnings, list) : warnings.map(describeWarning);
}

/** For where a kind may hold at dozens of sizes, or hundreds of points. */
function eachKindOnce(warnings: Warning[], placeOf: (workloads: string[]) => string): string[] {
  return Array.from(grouped(warnings, ({ kind }) => kind).values(), (alike) => {
    if (alike.length === 1) return describeWarning(alike[0]!);
    const place = placeOf([...new Set(alike.map(({ workload }) => workload ?? ""))]);
    const engines = [...new Set(alike.flatMap((warning) => warning.engines))];
    return describeWarning({ ...alike[0]!, workload: place, phase: null, engines });
  });
}

function describeWarning({ workload, phase, engines, message, advice }: Warning): string {
  const where = [workload, phase].filter((part) => part !== null).join(", ");
  const who = engines.length === 0 ? "" : ` (${engines.join(", ")})`;
  return `${where === "" ? "" : `${where}${who}: `}${message} ${advice}`;
}

function bullets(lines: string[]): string {
  return lines.map((line) => `  - ${printable(line)}`).join("\n");
}
