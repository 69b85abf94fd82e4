import { resolve } from "node:path";
import type { PhaseSummary } from "../../../../results/phase-summary.ts";
import type { Run } from "../../../../results/run.ts";
import { loadRun } from "../../../../results/run-folder.ts";
import { InputError } from "../../../../workloads/input-error.ts";
import { parseCount, parseDuration } from "../../../../workloads/quantity-text.ts";
import { exitCodeOf } from "../../../cli/present.ts";
import { EXIT } from "../../../cli/exit-codes.ts";
import { type Flag, number, single } from "../../../cli/flag-values.ts";
import { shellCommand } from "../../../../results/format.ts";
import { readAssumptions } from "./assumptions.ts";
import { bestCosts } from "./costs.ts";
import { runForCosts } from "./costs-run.ts";
import { describeSizing, type Sizing } from "./plan-text.ts";
import { project } from "./projection.ts";

const MOST_REPLICAS = 100;

const NOTE =
  "A projection, not a measurement: it multiplies the costs of a small run, and takes them to " +
  "stay the same at any size.";

interface PlanFlags {
  messagesPerDay: Flag;
  retention: Flag;
  replicas: Flag;
  run?: Flag;
  set?: string[] | undefined;
  out?: Flag;
  json?: boolean | undefined;
}

/** Returns the exit code. */
export async function planCommand(flags: PlanFlags): Promise<number> {
  const demand = {
    messagesPerDay: number("--messages-per-day", flags.messagesPerDay, parseCount, 1)!,
    retentionMs: number("--retention", flags.retention, parseDuration, 1)!,
    replicas: number("--replicas", flags.replicas, parseCount, 1, MOST_REPLICAS)!,
  };
  const [stored, out] = [single("--run", flags.run), single("--out", flags.out)];
  if (stored !== null && out !== null) {
    throw new InputError("--out is the folder of a new run, and --run makes none. Drop one.");
  }
  const { assumptions, valueBytes } = readAssumptions(flags.set ?? [], stored !== null);
  const command = shellCommand(["loglab", "cluster", "plan", "--set", `valueBytes=${valueBytes}`]);
  const { run, folder } =
    stored === null
      ? await runForCosts(valueBytes, out, command)
      : { run: loadRun(stored), folder: resolve(stored) };
  const exitCode = stored === null ? exitCodeOf(run) : EXIT.done;
  const found = bestCosts(run);
  if (found === null && stored === null) {
    console.error(`loglab: no trial finished, so there is nothing to project. See ${folder}.`);
    return exitCode;
  }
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
  console.log(flags.json ? JSON.stringify(sizing, null, 2) : describeSizing(sizing));
  return exitCode;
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
    doubts.push("The append rates are simulated. They leave out CPU time, and so are too high.");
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
