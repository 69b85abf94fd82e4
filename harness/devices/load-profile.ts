import { blame, type Entry, errorAt } from "../../workloads/format/entry.ts";
import { builtInPath } from "../../workloads/format/file-kind.ts";
import { countText } from "../../workloads/quantity-text.ts";
import { FIGURE_NAMES, figureText } from "./figure-text.ts";
import { type DeviceProfile, type FigureName, type SomeFigures, valuesOf } from "./profile.ts";
import { PROFILE_FILES, readProfileFile } from "./profile-file.ts";

const SPINDLE_FIGURES: FigureName[] = ["turnMs", "shortestSeekMs"];

/** Takes a built-in profile's name or a path. Bad input throws an `InputError`. */
export function loadProfile(nameOrPath: string): DeviceProfile {
  const file = readProfileFile(nameOrPath);
  const base = file.base === undefined ? {} : readProfileFile(file.base).figures;
  const figures = { ...hostFigures(), ...base, ...file.figures };
  const isSpinning = SPINDLE_FIGURES.some((name) => name in figures);
  const needed = FIGURE_NAMES.filter((name) => isSpinning || !SPINDLE_FIGURES.includes(name));
  const missing = needed.filter((name) => !(name in figures));
  if (missing.length > 0) {
    throw errorAt(
      file.root.origin,
      `the profile lacks ${missing.join(", ")}. Add what is missing, or take it from a ` +
        `built-in profile with a line such as "base: ${isSpinning ? "hdd" : "nvme"}".`,
    );
  }
  const profile = {
    name: file.name,
    description: file.description,
    figures: Object.fromEntries(needed.map((name) => [name, figures[name]])),
  } as DeviceProfile;
  checkConsistency(profile, file.root);
  return profile;
}

export function listProfiles(): { name: string; description: string }[] {
  const { names } = PROFILE_FILES.builtIn;
  return names.map((name) => ({ name, description: loadProfile(name).description }));
}

/** The figures of the processor and the operating system, which a profile may leave out. */
export function hostFigures(): SomeFigures {
  return readProfileFile(builtInPath(PROFILE_FILES, "host")).figures;
}

/** A few lines for a report. */
export function describeProfile(profile: DeviceProfile): string[] {
  const values = valuesOf(profile);
  const show = (name: FigureName): string => figureText(name, values[name]!);
  const direction = (kind: "read" | "write"): string =>
    `${show(`${kind}BytesPerSecond`)} in sequence; at random ${show(`${kind}LatencyMs`)} each, ` +
    `or ${countText(values[`${kind}Iops`])} a second when queued.`;
  const namesWith = (basis: string): string =>
    FIGURE_NAMES.filter((name) => profile.figures[name]?.basis === basis).join(", ");
  const [measured, assumed] = [namesWith("measured"), namesWith("assumed")];
  return [
    profile.description === "" ? profile.name : `${profile.name}: ${profile.description}`,
    `Reads: ${direction("read")}`,
    `Writes: ${direction("write")}`,
    `Syncs: the data, a journal commit of ${show("journalCommitMs")} if the file grew, ` +
      `and a flush of ${show("flushMs")}.`,
    ...(measured === "" ? [] : [`Measured: ${measured}.`]),
    assumed === "" ? "No figure is assumed." : `Assumed: ${assumed}.`,
  ];
}

/** Refuses figures that the model could not all honour. */
function checkConsistency(profile: DeviceProfile, root: Entry): void {
  const values = valuesOf(profile);
  const refuse = (names: FigureName[], problem: string): never => {
    const given = names.map((name) => `${name} is ${figureText(name, values[name]!)}`).join(", ");
    const paths = names.map((name) => [name]);
    throw errorAt(blame(root, paths), `${problem} (${given}). Change one.`);
  };
  if (values.backgroundDirtyShare > values.dirtyLimitShare) {
    refuse(["backgroundDirtyShare", "dirtyLimitShare"], "write-back must start below the limit");
  }
  const { turnMs, shortestSeekMs = 0 } = values;
  for (const latency of ["readLatencyMs", "writeLatencyMs"] as const) {
    if (turnMs !== undefined && values[latency] < turnMs / 2 + shortestSeekMs) {
      refuse(
        [latency, ...SPINDLE_FIGURES],
        "a random request takes at least half a turn and the shortest seek",
      );
    }
  }
}
