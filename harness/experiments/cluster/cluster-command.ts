import { describeTopics } from "../../../report/cluster/describe-topics.ts";
import {
  READINGS,
  clusterTrials,
  clusterWarnings,
  eventLines,
  findingOf,
} from "../../../report/cluster/outcomes.ts";
import type { Run } from "../../../results/run.ts";
import { saveReport, saveRun } from "../../../results/run-folder.ts";
import { parseCount } from "../../../workloads/quantity-text.ts";
import { conduct, emptyRun } from "../experiment.ts";
import { exitCodeOf, terminalWatch } from "../../cli/present.ts";
import { type Flag, number, single } from "../../cli/flag-values.ts";
import { shellCommand } from "../../../results/format.ts";
import { runJson } from "../../cli/run-json.ts";
import { printable, table } from "../../../report/writers/terminal.ts";
import { checkPlaces, makeRunFolder } from "../folders.ts";
import { loadScenario } from "./load-scenario.ts";
import { planCluster } from "./plan-cluster.ts";

const DEFAULT_SCENARIOS = ["acks-all", "acks-1"];

interface ClusterFlags {
  scenario?: string[] | undefined;
  engine?: string[] | undefined;
  device?: string[] | undefined;
  set?: string[] | undefined;
  seed: Flag;
  out?: Flag;
  json?: boolean | undefined;
}

/** Returns the exit code. Lost records are a result of the scenario, and not a failure. */
export async function clusterCommand(flags: ClusterFlags): Promise<number> {
  const { engine: engines = [], device: devices = [], set = [], json = false } = flags;
  const sources = flags.scenario?.length ? flags.scenario : DEFAULT_SCENARIOS;
  const seed = number("--seed", flags.seed, parseCount, 0)!;
  const places = checkPlaces(single("--out", flags.out), null);
  const scenarios = sources.map((source) => loadScenario(source, set));
  const plan = await planCluster({ scenarios, engines, devices });
  const given = { "--engine": engines, "--device": devices, "--set": set, "--seed": [`${seed}`] };
  const words = Object.entries(given).flatMap(([flag, values]) =>
    values.flatMap((value) => [flag, value]),
  );
  const command = shellCommand(["loglab", "cluster", ...sources, ...words]);
  const run = { ...emptyRun(plan, { command, seed }, places), cluster: plan.cluster };
  const folder = makeRunFolder(places, new Date(run.startedAt));
  // No process is started, so there is none to time out.
  await conduct({ run, folder, slots: plan.slots, places, timeoutMs: Infinity }, terminalWatch());
  run.warnings = clusterWarnings(run);
  saveRun(folder, run);

  const { renderReport } = await import("../../../report/render.ts");
  const report = saveReport(folder, await renderReport(run));
  if (json) {
    console.log(JSON.stringify({ ...runJson(run, folder, report), ...plan.cluster }, null, 2));
  } else {
    console.log(`${describeClusterRun(run)}\n\nReport: ${report}`);
  }
  return exitCodeOf(run);
}

function describeClusterRun(run: Run): string {
  const trials = clusterTrials(run);
  const blocks = trials.flatMap(({ title, workload, engine, story }) => [
    section(`Scenario ${[title, workload.description].filter(Boolean).join(": ")}`, [
      ...workload.summary,
      `Each broker runs ${engine.label} on a simulated ${workload.device.name}`,
    ]),
    ...(story === undefined
      ? []
      : [
          `Before\n${describeTopics(story.before, story.minInSync)}`,
          section("What happened", eventLines(story)),
          `After\n${describeTopics(story.after, story.minInSync)}`,
        ]),
  ]);
  const rows = trials.map((trial) => [trial.title, ...READINGS.map(({ read }) => read(trial))]);
  const heads = ["", ...READINGS.map(({ head }) => head)];
  if (rows.length > 0)
    blocks.push(`Simulated results\n${table([heads, ...rows], { numbersFrom: 1 })}`);
  const findings = trials.map((trial) => `- ${trial.title}: ${findingOf(trial)}`);
  const warnings = run.warnings.map(
    ({ workload, message, advice }) => `- ${workload}: ${message} ${advice}`,
  );
  const failures = run.trials.flatMap(({ workload, engine, reason }) =>
    reason === null ? [] : `- ${workload}, ${engine}: ${reason}`,
  );
  blocks.push(
    section("What was found", findings),
    section("Warnings", warnings),
    section("Failed trials", failures),
  );
  return `\n${blocks.filter(Boolean).join("\n\n")}`;
}

/** Empty without lines. */
function section(title: string, lines: readonly string[]): string {
  if (lines.length === 0) return "";
  return [title, ...lines.map((line) => `  ${line}`)].map(printable).join("\n");
}
