// Works out which trials some claims need. Each claim is examined without data, and the numbers that
// it asks for name their experiments and engines.

import { findPeer } from "../../trial/designs.ts";
import type { DeviceChoice } from "../devices.ts";
import type { Claim, Note } from "./claim.ts";
import { Evidence, NO_DATA } from "./evidence.ts";
import { type Arm, type Experiment, Setting, workloadName } from "./experiment.ts";
import { isShownOn } from "./judge.ts";
import type { Quantity } from "./quantity.ts";
import { whyNotApplicable } from "./verdict.ts";

/** On the real disk. A verdict rests on the first kind; the second is only drawn beside it. */
const TRIALS = {
  full: { deciding: 4, beside: 2 },
  coarse: { deciding: 3, beside: 2 },
  quick: { deciding: 2, beside: 0 },
};

export interface Wish {
  claims: readonly Claim[];
  devices: readonly DeviceChoice[];
  isQuick: boolean;
  hasBroker: boolean;
  repeat: number | null;
}

/** One experiment on one device. */
export interface Need<Kind extends Experiment = Experiment> {
  experiment: Kind;
  device: DeviceChoice;
  setting: Setting;
  /** By engine. */
  trials: Map<string, number>;
}

export function needsOf({ claims, devices, isQuick, hasBroker, repeat }: Wish): Need[] {
  const needs = new Map<string, Need>();
  const simulator = devices.find(({ profile }) => profile !== null);
  const settingOn = ({ profile }: DeviceChoice) =>
    new Setting({ isQuick, hasBroker, isSimulated: profile !== null });
  for (const claim of claims) {
    for (const asked of devices) {
      for (const { role, ...arm } of armsOf(claim, settingOn(asked))) {
        const { experiment, engine } = arm;
        const wantsCounts = experiment.wants === "counts";
        const device = wantsCounts && asked.profile === null ? (simulator ?? asked) : asked;
        const setting = settingOn(device);
        const usual = TRIALS[isQuick ? "quick" : experiment.isCoarse ? "coarse" : "full"][role];
        const trials = setting.isSimulated || wantsCounts ? 1 : usual && (repeat ?? usual);
        if (trials === 0 || !canRun(arm, setting)) continue;
        const name = workloadName(experiment, device.name);
        const need = needs.get(name) ?? {
          experiment,
          device,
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

function armsOf(claim: Claim, setting: Setting) {
  const { parts, notes = [], charts } = claim.examine(new Evidence(setting, () => NO_DATA));
  const valuesOf = (some: Note[]) =>
    some.filter((each) => whyNotApplicable(each, setting) === null).map(({ value }) => value);
  const drawn = charts
    .filter((chart) => isShownOn(chart, setting.isSimulated))
    .flatMap(({ series }) => series.flatMap(({ values }) => values));
  const inRole = (role: "deciding" | "beside", values: (Quantity | null)[]) =>
    values.flatMap((value) => value?.questions ?? []).map((question) => ({ ...question, role }));
  return [
    ...inRole("deciding", valuesOf(parts)),
    ...inRole("beside", [...valuesOf(notes), ...drawn]),
  ];
}

function canRun(
  { experiment: { wants }, engine }: Arm,
  { isSimulated, hasBroker }: Setting,
): boolean {
  if (wants === "broker") return hasBroker && !isSimulated;
  if (wants === (isSimulated ? "processor" : "simulation")) return false;
  const peer = findPeer(engine.split(":")[0]!);
  return (
    peer === undefined || (!isSimulated && wants !== "counts" && peer.installedVersion() !== null)
  );
}
