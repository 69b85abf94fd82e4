// A figure in its place in a report: what it is called, and where its numbers came from.

import type { Run } from "../../results/run.ts";
import type { Figure } from "../charts/figure.ts";
import { counted, list } from "../prose.ts";

export interface Exhibit extends Figure {
  /** What it belongs to, such as a workload. Its file's name begins with this. */
  subject: string;
  /** A sentence that gives the machine, the device and the seed. */
  origin: string;
}

export function exhibitsOf(figures: Figure[], run: Run, subject: string): Exhibit[] {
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
      `Device: ${list([...devices])}. Seed: ${run.seed}.`;
    return { ...figure, subject, origin };
  });
}

/** For a figure that is seen without its report. */
export function fullCaption({ caption, terms, origin }: Exhibit): string {
  return [caption, ...terms, origin].join(" ").replace(/\s+/g, " ").trim();
}
