// The trials that claims need, as the workloads and slots of an ordinary run. Each claim is examined
// without data, and the numbers that it asks for name their benchmarks and engines.

import type { Run, RunWorkload } from "../../../results/run.ts";
import { defineWorkload } from "../../../workloads/load.ts";
import { describeProfile } from "../../devices/load-profile.ts";
import { findPeer } from "../../trial/designs.ts";
import { parseEngineChoices } from "../../trial/engine-choice.ts";
import { type Cell, hashOf, planCells, type PlanRequest } from "../plan.ts";
import type { DeviceChoice } from "../devices.ts";
import { type AnySlot, roundByRound, scheduleTrials } from "../schedule.ts";
import { brokerEngine, CLASSIC, STREAM } from "./broker.ts";
import type { Claim, Note } from "./claim.ts";
import { evidenceOf, NO_DATA } from "./evidence.ts";
import {
  type Arm,
  type Conditions,
  type CustomBenchmark,
  type Benchmark,
  serverOf,
  type Setting,
  settingOf,
  type WorkloadBenchmark,
  workloadName,
} from "./benchmark.ts";
import { controlsOf, isShownOn, whyNotApplicable } from "./judge.ts";
import type { Quantity } from "./quantity.ts";

/**
 * On the real disk, unless a benchmark has its own number for an engine that decides. Those beside are
 * only noted or drawn.
 */
const TRIALS = {
  full: { deciding: 5, control: 3, beside: 2 },
  quick: { deciding: 2, control: 0, beside: 0 },
};

type Role = keyof typeof TRIALS.full;

export interface ClaimsRequest extends Omit<Conditions, "isSimulated" | "isSpinning"> {
  devices: readonly DeviceChoice[];
  repeat: number | null;
}

/** One benchmark on one device. */
export interface Need<Kind extends Benchmark = Benchmark> {
  benchmark: Kind;
  device: DeviceChoice;
  setting: Setting;
  /** By engine. */
  trials: Map<string, number>;
}

export function needsOf(
  claims: readonly Claim[],
  { devices, repeat, ...conditions }: ClaimsRequest,
): Need[] {
  const needs = new Map<string, Need>();
  const simulator = devices.find(({ profile }) => profile !== null);
  const settingOn = (device: DeviceChoice) => settingOf({ ...conditions, ...kindOf(device) });
  for (const claim of claims) {
    for (const asked of devices) {
      for (const { role, ...arm } of armsOf(claim, settingOn(asked))) {
        const { benchmark, engine } = arm;
        const wantsCounts = benchmark.wants === "counts";
        const canMove = wantsCounts && asked.profile === null && serverOf(arm) === null;
        const device = canMove ? (simulator ?? asked) : asked;
        const setting = settingOn(device);
        const usual = usualTrials(arm, role, setting);
        const trials = setting.isSimulated || wantsCounts ? 1 : usual && (repeat ?? usual);
        if (trials === 0 || !canRun(arm, setting)) continue;
        const name = workloadName(benchmark, device.name);
        const need = needs.get(name) ?? {
          benchmark,
          device: {
            ...device,
            profile: device.profile && (benchmark.changeDevice?.(device.profile) ?? device.profile),
          },
          setting,
          trials: new Map<string, number>(),
        };
        need.trials.set(engine, Math.max(trials, need.trials.get(engine) ?? 0));
        needs.set(name, need);
      }
    }
  }
  return [...needs.values()];
}

export function kindOf({ profile }: DeviceChoice): Pick<Conditions, "isSimulated" | "isSpinning"> {
  return { isSimulated: profile !== null, isSpinning: profile?.figures.turnMs !== undefined };
}

function usualTrials(arm: Arm, role: Role, { isQuick }: Setting): number {
  // The user's broker was named to be used.
  if (isQuick) return TRIALS.quick[serverOf(arm) === null ? role : "deciding"];
  return role === "deciding" ? (arm.benchmark.trials ?? TRIALS.full.deciding) : TRIALS.full[role];
}

function armsOf(claim: Claim, setting: Setting) {
  const { parts, notes = [], charts } = claim.examine(evidenceOf(setting, () => NO_DATA));
  const applies = (each: Note) => whyNotApplicable(each, setting) === null;
  const valuesOf = (some: Note[]) => some.filter(applies).map(({ value }) => value);
  const causes = parts.filter(applies).flatMap((part) => controlsOf(part, setting));
  const drawn = charts
    .filter((chart) => isShownOn(chart, setting.isSimulated))
    .flatMap(({ series }) => series.flatMap(({ values }) => values));
  const inRole = (role: Role, values: (Quantity | null)[]) =>
    values.flatMap((value) => value?.queries ?? []).map((query) => ({ ...query, role }));
  return [
    ...inRole("deciding", valuesOf(parts)),
    ...inRole(
      "control",
      causes.map(({ control }) => control),
    ),
    ...inRole("beside", [...valuesOf(notes), ...drawn]),
  ];
}

function canRun(arm: Arm, { isSimulated, servers }: Setting): boolean {
  const { benchmark, engine } = arm;
  if (benchmark.wants === (isSimulated ? "machine" : "simulation")) return false;
  const server = serverOf(arm);
  if (server !== null) return !isSimulated && servers.includes(server);
  const peer = findPeer(engine.split(":")[0]!);
  if (peer === undefined) return true;
  return !isSimulated && benchmark.wants !== "counts" && peer.installedVersion() !== null;
}

type Limits = Pick<PlanRequest, "repeat" | "timeoutMs" | "dataDir" | "freeBytes">;

interface ClaimsPlan extends Pick<Run, "engines" | "workloads"> {
  slots: AnySlot[];
}

export async function planClaims(
  needs: Need[],
  limits: Limits,
  brokerUrl: string | null,
): Promise<ClaimsPlan> {
  const having = <Kind extends Need["benchmark"]>(key: keyof Kind) =>
    needs.filter((need): need is Need<Kind> => key in need.benchmark);
  const slots = roundByRound([
    ...having<CustomBenchmark>("perform").flatMap(customSlots),
    ...(await workloadSlots(having<WorkloadBenchmark>("workload"), limits, brokerUrl)),
  ]);
  const isSimulated = ({ workload }: AnySlot) => Number(workload.device.simulation !== null);
  return {
    engines: [...new Map(slots.map(({ engine }) => [engine.id, engine])).values()],
    workloads: [...new Set(slots.map(({ workload }) => workload))],
    // Simulations come last and together, so that they can share the cores.
    slots: slots.toSorted((left, right) => isSimulated(left) - isSimulated(right)),
  };
}

async function workloadSlots(
  needs: Need<WorkloadBenchmark>[],
  limits: Limits,
  brokerUrl: string | null,
): Promise<AnySlot[]> {
  const { engines, workloads } = await planCells(
    needs.map((need) => cellOf(need, brokerUrl)),
    limits,
  );
  return workloads.flatMap((workload, index) => {
    const { trials } = needs[index]!;
    workload.repeat = Math.max(...trials.values());
    return scheduleTrials({ engines, workloads: [workload] }).filter(
      ({ engine, number }) => number <= trials.get(engine.id)!,
    );
  });
}

function cellOf(
  { benchmark, device, setting, trials }: Need<WorkloadBenchmark>,
  brokerUrl: string | null,
): Cell {
  const ids = [...trials.keys()];
  return {
    name: workloadName(benchmark, device.name),
    loaded: defineWorkload(benchmark.name, benchmark.workload(setting)),
    engines: ids.flatMap((id) =>
      id === CLASSIC || id === STREAM ? brokerEngine(brokerUrl, id) : parseEngineChoices([id]),
    ),
    device,
    pageCacheBytes: null,
    parameters: {},
  };
}

function customSlots({ benchmark, device, setting, trials }: Need<CustomBenchmark>): AnySlot[] {
  const { summary, phases, task } = benchmark.describe(setting);
  const { name, profile } = device;
  const simulation = profile && {
    profile,
    summary: describeProfile(profile),
    memoryBytes: 0,
    pageCacheBytes: {},
    modelError: profile.figures.modelError.value,
  };
  const workload: RunWorkload = {
    name: workloadName(benchmark, name),
    baseName: benchmark.name,
    device: { name, simulation },
    parameters: {},
    workers: 1,
    repeat: Math.max(...trials.values()),
    description: "",
    fingerprint: hashOf(task),
    summary,
    scaled: [],
    phases: phases.map((phase) => ({
      name: phase,
      load: "flat-out",
      rate: null,
      cache: "as-is",
      drains: false,
    })),
    resolved: task,
    engineOptions: Object.fromEntries(Array.from(trials.keys(), (engine) => [engine, {}])),
  };
  return [...trials].flatMap(([engine, count]) =>
    Array.from({ length: count }, (_, round) => ({
      workload,
      engine: benchmark.engines.find(({ id }) => id === engine)!,
      number: round + 1,
      perform: (context, supervision) =>
        benchmark.perform({ ...context, task, engine, profile }, supervision),
    })),
  );
}
