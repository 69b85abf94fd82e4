// Scenarios as the workloads and trials of an ordinary run.

import { ENGINES } from "../../../engines/registry.ts";
import { systemCode } from "../../../engines/errors.ts";
import { CLUSTER_PHASE, type ClusterStory } from "../../../results/cluster.ts";
import type { Run, RunEngine, RunWorkload } from "../../../results/run.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { defineWorkload } from "../../../workloads/load.ts";
import { timeText } from "../../../workloads/quantity-text.ts";
import { hashOf } from "../describe-workload.ts";
import { DEFAULT_PAGE_CACHE_BYTES, parseDeviceChoices, planDevice } from "../devices.ts";
import { type EngineChoice, parseEngineChoices, uniqueNamer } from "../../trial/engine-choice.ts";
import { optionsFor } from "../engine-options.ts";
import type { CustomSlot, SlotOutcome } from "../schedule.ts";
import type { Supervision } from "../../trial/supervise.ts";
import { describeEngine } from "../terms.ts";
import { describeScenario } from "./describe-scenario.ts";
import { measure, violationIn } from "./measure.ts";
import { simulate } from "./model/simulate.ts";
import type { Hardware } from "./model/world.ts";
import type { Scenario } from "./scenario.ts";

interface ClusterRequest {
  scenarios: readonly Scenario[];
  /** As `--engine` and `--device` take them. By default `segmented-log` on `nvme`. */
  engines?: readonly string[];
  devices?: readonly string[];
}

interface ClusterPlan {
  engines: RunEngine[];
  workloads: RunWorkload[];
  /** They run in this process, and touch no file. */
  slots: CustomSlot[];
  /** Gains each trial's story as it ends. */
  cluster: NonNullable<Run["cluster"]>;
}

/** Bad input throws an `InputError`. */
export async function planCluster(request: ClusterRequest): Promise<ClusterPlan> {
  const choices = parseEngineChoices(request.engines?.length ? request.engines : ["segmented-log"]);
  const devices = parseDeviceChoices(request.devices?.length ? request.devices : ["nvme"]);
  choices.forEach(checkIsOurs);
  if (devices.some(({ profile }) => profile === null)) {
    throw new InputError("--device real: a cluster runs on simulated devices only, such as nvme.");
  }
  // A scenario sets no engine options, so any workload that sets none gives the same.
  const plain = defineWorkload("cluster", { phases: [{ name: "any", produce: 1 }] });
  const engineOptions: RunWorkload["engineOptions"] = {};
  for (const choice of choices) engineOptions[choice.id] = await optionsFor(choice, plain);

  const unique = uniqueNamer();
  const scenarios = request.scenarios.map((each) => ({ ...each, name: unique(each.name) }));
  const cells = scenarios.flatMap((scenario) =>
    devices.map((choice) => {
      const device = planDevice(choice, DEFAULT_PAGE_CACHE_BYTES, plain.workload, engineOptions);
      const name = devices.length > 1 ? `${scenario.name} on ${device.name}` : scenario.name;
      return { ...describeForRun(scenario), name, device, engineOptions };
    }),
  );
  const probed = { usesDisk: true, failure: null };
  const engines = choices.map((choice) => describeEngine(choice, probed, cells));
  const cluster: ClusterPlan["cluster"] = { stories: [] };
  const slots = cells.flatMap((workload) =>
    engines.map((engine): CustomSlot => {
      const { resolved: scenario, device } = workload;
      const hardware: Hardware = {
        design: engine.design,
        options: engineOptions[engine.id]!,
        profile: device.simulation!.profile,
        pageCacheBytes: device.simulation!.pageCacheBytes[engine.id]!,
      };
      const keep = (story: ClusterStory) =>
        cluster.stories.push({ workload: workload.name, engine: engine.id, ...story });
      return {
        workload,
        engine,
        number: 1,
        perform: ({ seed }, supervision) =>
          runScenario(scenario, hardware, seed, supervision, keep),
      };
    }),
  );
  return { engines, workloads: cells, slots, cluster };
}

export async function runScenario(
  scenario: Scenario,
  hardware: Hardware,
  seed: number,
  { signal, onActivity }: Supervision,
  keep: (story: ClusterStory) => void,
): Promise<SlotOutcome> {
  try {
    const outcome = await simulate(scenario, hardware, seed, (nowMs) => {
      signal.throwIfAborted();
      onActivity(`${scenario.name}, at ${timeText(Math.round(nowMs))}`);
    });
    const reason = violationIn(scenario, outcome);
    if (reason !== null) return { status: "failed", reason, isFinding: true };
    keep(outcome.story);
    return { status: "ok", phases: [measure(scenario, outcome)] };
  } catch (error) {
    return { status: "failed", reason: String(error), isFinding: systemCode(error) === "CORRUPT" };
  }
}

function checkIsOurs({ id, design }: EngineChoice): void {
  const names = ENGINES.map(({ name }) => name);
  if (names.includes(design)) return;
  throw new InputError(`--engine ${id}: a simulated broker runs one of ${names.join(", ")}.`);
}

function describeForRun(scenario: Scenario) {
  const { name, description, ...work } = scenario;
  const phase = { load: "fixed-rate", rate: scenario.rate, cache: "as-is", drains: false } as const;
  return {
    baseName: name,
    description,
    fingerprint: hashOf(work),
    summary: describeScenario(scenario),
    scaled: [],
    parameters: {},
    workers: 1,
    repeat: 1,
    phases: [{ name: CLUSTER_PHASE, ...phase }],
    resolved: scenario,
  };
}
