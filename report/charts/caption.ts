// A figure in its place in a report: what it is called, and where its numbers came from.

import { suiteNameOf } from "../../results/phase-summary.ts";
import type { Run, RunWorkload, Warning } from "../../results/run.ts";
import { briefly, type WarningKind } from "../../results/warnings.ts";
import type { DataRow, Figure } from "./figure.ts";
import { counted, list } from "../prose.ts";

export interface CaptionedFigure extends Figure {
  /** What it belongs to, such as a workload. Its file's name begins with this. */
  subject: string;
  /** A sentence that gives the machine, the device and the seed. */
  origin: string;
  /** A sentence with the run's warnings that bear on it, if any do. */
  caution?: string;
}

const isMeasured = ({ source }: DataRow) => source === "measured";
const isPace = ({ metric }: DataRow) => /^(throughput|duration)/.test(String(metric));

/** Which numbers a warning puts in doubt. Any other kind touches all that lie in its place. */
const TOUCHES = new Map<string, (row: DataRow) => boolean>([
  ["noisy", isPace],
  ["harness-bound", isPace],
  // It is given for a whole phase, in which another operation may have samples enough.
  ["few-samples", ({ note }) => String(note).includes("too few samples")],
  ["single-trial", isMeasured],
  ["input", () => false],
  ["mixed-machines", isMeasured],
  ["memory-file-system", isMeasured],
  ["partial-sync", isMeasured],
  ["software-checksums", isMeasured],
] satisfies [WarningKind | "input", (row: DataRow) => boolean][]);

export function withCaptions(figures: Figure[], run: Run, subject: string): CaptionedFigure[] {
  const shards = run.sweep !== null && run.sweep.shardCount > 1 ? run.sweep.shards : [run];
  const machines = new Set(
    shards.map(({ machine }) => `${machine.cpu}, ${counted(machine.cores, "core")}`),
  );
  const fileSystems = list([...new Set(shards.map(({ machine }) => machine.fileSystem))]);
  return figures.map((figure) => {
    const shown = new Set(figure.data.map(({ device }) => device));
    const devices = new Set(
      run.workloads
        .filter(({ device }) => shown.has(device.name))
        .map(({ device }) =>
          device.simulation ? `simulated ${device.name}` : `real disk (${fileSystems})`,
        ),
    );
    const origin =
      `Workload: ${subject}. Machine: ${[...machines].join("; ")}. ` +
      `Device: ${suiteNameOf(run) === "micro" ? "none" : list([...devices])}. Seed: ${run.seed}.` +
      (run.claims?.isQuick ? " From a quick run, with small stores." : "");
    return {
      ...figure,
      subject,
      origin,
      // Only a picture asks for it, and a large sweep has many warnings to go through.
      get caution() {
        return cautionOf(figure.data, run);
      },
    };
  });
}

/** For a figure that is seen without its report. */
export function fullCaption({ caption, terms, caution = "", origin }: CaptionedFigure): string {
  return [caption, ...terms, caution, origin].join(" ").replace(/\s+/g, " ").trim();
}

/** Each warning once, with the engines that it concerns unless those are all that are shown. */
export function cautionOf(data: readonly DataRow[], { warnings, workloads }: Run): string {
  const byName = new Map(workloads.map((workload) => [workload.name, workload]));
  const concerned = new Map<string, Set<DataRow[string] | undefined>>();
  for (const warning of warnings) {
    const workload = warning.workload === null ? null : byName.get(warning.workload);
    if (workload === undefined) continue;
    for (const row of data.filter((each) => bearsOn(warning, workload, each))) {
      const brief = briefly(warning);
      concerned.set(brief, (concerned.get(brief) ?? new Set()).add(row.engine));
    }
  }
  const shownCount = new Set(data.map(({ engine }) => engine)).size;
  const clauses = Array.from(concerned, ([brief, engines]) => {
    const ids = [...engines].filter((id) => typeof id === "string");
    return engines.size === shownCount || ids.length === 0 ? brief : `${brief} (${list(ids)})`;
  });
  return clauses.length === 0 ? "" : `Caution: ${clauses.join("; ")}.`;
}

function bearsOn(warning: Warning, workload: RunWorkload | null, row: DataRow): boolean {
  const { kind, phase, engines } = warning;
  return (
    (phase === null || row.phase === phase) &&
    (engines.length === 0 || typeof row.engine !== "string" || engines.includes(row.engine)) &&
    (workload === null || isOf(workload, row)) &&
    (TOUCHES.get(kind)?.(row) ?? true)
  );
}

function isOf({ baseName, device, parameters }: RunWorkload, row: DataRow): boolean {
  return (
    row.workload === baseName &&
    row.device === device.name &&
    Object.entries(parameters).every(([name, value]) => row[name] === value)
  );
}
