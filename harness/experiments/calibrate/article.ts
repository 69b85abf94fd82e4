import { plural } from "../../../workloads/quantity-text.ts";
import { shellCommand } from "../../../results/format.ts";
import { printable, table } from "../../../report/writers/terminal.ts";
import { FIGURE_NAMES, figureText } from "../../devices/load-profile.ts";
import type { Calibration } from "./calibrate.ts";
import type { CrossCheck } from "./fio.ts";
import type { Validation } from "./validate.ts";

export function describeCalibration(calibration: Calibration, path: string): string {
  const { profile, crossCheck, validation, warnings } = calibration;
  const figures = FIGURE_NAMES.flatMap((name) => {
    const figure = profile.figures[name];
    return figure === undefined ? [] : [[name, figure.basis, figureText(name, figure.value)]];
  });
  const command = shellCommand(["loglab", "run", "--device", path]);
  return [
    `${printable(profile.description)}\n${table(figures, { numbersFrom: 2 })}`,
    describeCrossCheck(crossCheck),
    describeValidation(validation),
    ...warnings.map(({ message, advice }) => `Warning: ${message} ${advice}`),
    `${printable(`Profile: ${path}`)}\n${printable(`Use it with: ${command}`)}`,
  ].join("\n\n");
}

function describeCrossCheck({ skipped, rows }: CrossCheck): string {
  if (skipped !== null) return printable(`No cross-check: ${skipped}.`);
  const cells = rows.map(({ what, unitOf, ours, fio }) => [
    what,
    figureText(unitOf, ours),
    figureText(unitOf, fio),
    signedPercent(ours / fio - 1),
  ]);
  const drawn = table([["", "loglab", "fio", "difference"], ...cells], { numbersFrom: 1 });
  return `Cross-check against fio, which bypasses the page cache\n${drawn}`;
}

function describeValidation({ rounds, predictions, medianError }: Validation): string {
  const cells = predictions.map(({ engine, workload, measuredMs, predictedMs, error }) => [
    engine,
    workload,
    `${measuredMs.toFixed(1)} ms`,
    `${predictedMs.toFixed(1)} ms`,
    error === null ? "no I/O" : signedPercent(error),
  ]);
  const heading = ["engine", "workload", "measured", "simulated", "error"];
  return [
    `Time in I/O on workloads that the profile was not fitted on (the middle of ${plural(rounds, "round")})`,
    table([heading, ...cells], { numbersFrom: 2 }),
    `Median error: ${Math.round(100 * medianError)}%`,
  ].join("\n");
}

function signedPercent(share: number): string {
  const percent = Math.round(100 * share);
  return `${percent > 0 ? "+" : ""}${percent}%`;
}
