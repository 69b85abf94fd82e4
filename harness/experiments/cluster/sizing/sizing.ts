// `loglab cluster plan`: the brokers that each design needs for a daily volume.

import { resolve } from "node:path";
import { z } from "zod";
import { shellCommand } from "../../../../results/format.ts";
import type { PhaseSummary } from "../../../../results/phase-summary.ts";
import { loadRun } from "../../../../results/run-folder.ts";
import type { Run } from "../../../../results/run.ts";
import { type Entry, errorAt, originOf } from "../../../../workloads/format/entry.ts";
import { validate } from "../../../../workloads/format/expand.ts";
import * as fields from "../../../../workloads/format/fields.ts";
import { applyOverrides, parseOverride } from "../../../../workloads/format/overrides.ts";
import { InputError } from "../../../../workloads/input-error.ts";
import { parseDecimal } from "../../../../workloads/quantity-text.ts";
import type { Finished, Watch } from "../../experiment.ts";
import { bestCosts, type RecordCosts, runForCosts } from "./costs.ts";
import {
  type Assumptions,
  DEFAULT_ASSUMPTIONS,
  type Demand,
  project,
  type Projection,
} from "./projection.ts";

const DEFAULT_VALUE_BYTES = 100;

const NOTE =
  "A projection, not a measurement: it multiplies the costs of a small run, and takes them to " +
  "stay the same at any size.";

export interface SizingOptions {
  demand: Demand;
  /** The run folder that has the costs. Null for a new run, into `out`. */
  stored: string | null;
  out: string | null;
  /** Each `key=value` changes an assumption. */
  set: readonly string[];
}

/** `--json` prints this as it is. */
export interface Sizing {
  kind: "projection";
  note: string;
  demand: Demand;
  assumptions: Assumptions;
  /** Where the costs come from. */
  basis: { folder: string; workload: string; phase: string; device: string };
  designs: (Projection & { perRecord: RecordCosts })[];
  warnings: string[];
}

/** Also gives the run that has the costs. `sizing` is null if no trial of a new one finished. */
export async function sizeCluster(
  { demand, stored, out, set }: SizingOptions,
  watch: Watch,
): Promise<Finished & { sizing: Sizing | null }> {
  if (stored !== null && out !== null) {
    throw new InputError("--out is the folder of a new run, and --run makes none. Drop one.");
  }
  const { assumptions, valueBytes } = readAssumptions(set, stored !== null);
  const command = shellCommand(["loglab", "cluster", "plan", "--set", `valueBytes=${valueBytes}`]);
  const { run, folder } =
    stored === null
      ? await runForCosts(valueBytes, { out, command }, watch)
      : { run: loadRun(stored), folder: resolve(stored) };
  const found = bestCosts(run);
  if (found === null && stored === null) return { run, folder, sizing: null };
  if (found === null) {
    throw new InputError(
      `--run ${stored}: no phase of it measures an engine's appends and their bytes on disk. ` +
        'Name a run such as that of "loglab run append", or leave --run out.',
    );
  }
  const { summary, costs } = found;
  const sizing: Sizing = {
    kind: "projection",
    note: NOTE,
    demand,
    assumptions,
    basis: {
      folder,
      workload: summary.workload.baseName,
      phase: summary.phase.name,
      device: summary.workload.device.name,
    },
    designs: costs.map((each) => ({ ...project(each, demand, assumptions), perRecord: each })),
    warnings: doubtsAbout(run, summary, costs.length),
  };
  return { run, folder, sizing };
}

/** What is doubtful in the run is doubtful in its projection. */
function doubtsAbout(run: Run, summary: PhaseSummary, projected: number): string[] {
  const doubts = run.warnings
    .filter(({ workload }) => workload === null || workload === summary.workload.name)
    .filter(({ phase }) => phase === null || phase === summary.phase.name)
    .filter(({ kind }) => kind !== "few-samples")
    .map(({ kind, engines, message }) => {
      if (kind === "single-trial") return "The append rates are from one trial each.";
      return engines.length > 0 ? `${engines.join(", ")}: ${message}` : message;
    });
  if (summary.isSimulated) {
    doubts.push(
      "The append rates are simulated. They leave out the network and the protocol, and so are too high.",
    );
  }
  if (summary.phase.load !== "flat-out") {
    doubts.push("The phase did not run flat out, so how fast a broker can append is left out.");
  }
  const planned = run.engines.filter(
    ({ id, isBaseline }) => !isBaseline && Object.hasOwn(summary.workload.engineOptions, id),
  );
  if (projected < planned.length) {
    doubts.push(`Only ${projected} of ${planned.length} engines have costs in this phase.`);
  }
  return doubts;
}

const { bandwidth, bytes, count, countFromZero, field, positiveShare } = fields;

/** What `--set` may change. */
const schema = z
  .object({
    disk: bytes(),
    diskBandwidth: bandwidth,
    network: bandwidth,
    memory: bytes(),
    threads: count(),
    utilization: positiveShare,
    peak: field(parseDecimal).refine((ratio) => ratio >= 1, "must be at least 1, the mean."),
    groups: countFromZero,
    valueBytes: bytes(2 ** 20),
  })
  .partial();

/** `valueBytes` is for the run that finds the costs, and so is refused where one `hasRun`. */
export function readAssumptions(set: readonly string[], hasRun: boolean) {
  const root: Entry = { origin: { kind: "flag", place: "--set" }, value: new Map() };
  applyOverrides(schema, root, set.map(parseOverride));
  const given = validate(schema, root);
  if (hasRun && given.valueBytes !== undefined) {
    const message = "with --run, messages are as large as that run's. Drop one of the two.";
    throw errorAt(originOf(root, ["valueBytes"]), message);
  }
  const usual = DEFAULT_ASSUMPTIONS;
  const assumptions: Assumptions = {
    diskBytes: given.disk ?? usual.diskBytes,
    diskBytesPerSecond: given.diskBandwidth ?? usual.diskBytesPerSecond,
    networkBytesPerSecond: given.network ?? usual.networkBytesPerSecond,
    memoryBytes: given.memory ?? usual.memoryBytes,
    threads: given.threads ?? usual.threads,
    utilization: given.utilization ?? usual.utilization,
    peak: given.peak ?? usual.peak,
    groups: given.groups ?? usual.groups,
  };
  return { assumptions, valueBytes: given.valueBytes ?? DEFAULT_VALUE_BYTES };
}
