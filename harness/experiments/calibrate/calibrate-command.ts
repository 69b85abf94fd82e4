import * as fs from "node:fs";
import { dirname, parse, resolve } from "node:path";
import { InputError } from "../../../workloads/input-error.ts";
import { bytesText } from "../../../workloads/quantity-text.ts";
import { EXIT } from "../../cli/exit-codes.ts";
import { type Flag, single } from "../../cli/flag-values.ts";
import { interruptionSignal } from "../../cli/present.ts";
import { printable } from "../../../report/writers/terminal.ts";
import { freeBytesIn } from "../../trial/kernel.ts";
import { clearLeftovers, withStoresFolder } from "../../trial/stores-folder.ts";
import { profileText } from "../../devices/load-profile.ts";
import { calibrate, PROBE_SIZES } from "./calibrate.ts";
import { describeCalibration } from "./article.ts";

const NEEDED_BYTES = 2 * PROBE_SIZES.fileBytes;

interface CalibrateFlags {
  dataDir?: Flag;
  out?: Flag;
  force?: boolean;
  json?: boolean;
}

/** Returns the exit code. */
export async function calibrateCommand(flags: CalibrateFlags): Promise<number> {
  const out = single("--out", flags.out) ?? unusedName();
  const dataDir = single("--data-dir", flags.dataDir) ?? ".";
  checkOut(out, flags.force === true);
  checkFolder(`--data-dir ${dataDir}`, dataDir);
  clearLeftovers([dataDir]);
  if (freeBytesIn(dataDir) < NEEDED_BYTES) {
    throw new InputError(
      `--data-dir ${dataDir}: calibrating needs ${bytesText(NEEDED_BYTES)}, and ` +
        `${bytesText(freeBytesIn(dataDir))} is free. Make room, or name another folder.`,
    );
  }

  const signal = interruptionSignal();
  console.error(
    printable(`Calibrating the disk of ${resolve(dataDir)}. This takes a minute or two.`),
  );
  try {
    const name = printable(parse(out).name).trim().slice(0, 100) || "calibrated";
    const calibration = await withStoresFolder(dataDir, (dir) =>
      calibrate(name, dir, signal, (activity) => console.error(`  ${activity}`)),
    );
    const path = resolve(out);
    // Shown first, so that a file that cannot be written does not take the results with it.
    if (flags.json) console.log(JSON.stringify({ path, ...calibration }, null, 2));
    else console.log(describeCalibration(calibration, path));
    const text = profileText(calibration.profile, /\.json$/i.test(out) ? "json" : "yaml");
    fs.writeFileSync(path, text, { flag: flags.force ? "w" : "wx" });
    return EXIT.done;
  } catch (error) {
    if (!signal.aborted) throw error;
    console.error("Interrupted. No profile was written, and the probes' files are removed.");
    return EXIT.couldNotFinish;
  }
}

function unusedName(): string {
  for (let attempt = 1; ; attempt++) {
    const name = attempt === 1 ? "calibrated.yaml" : `calibrated-${attempt}.yaml`;
    if (!isTaken(name)) return name;
  }
}

/** A link to nothing also takes up its name. */
function isTaken(path: string): boolean {
  return fs.lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}

function checkOut(out: string, mayOverwrite: boolean): void {
  checkFolder(`--out ${out}`, dirname(out));
  if (out.endsWith("/") || fs.statSync(out, { throwIfNoEntry: false })?.isDirectory()) {
    throw new InputError(`--out ${out}: this is a folder. Name a file, such as my-disk.yaml.`);
  }
  if (isTaken(out) && !mayOverwrite) {
    throw new InputError(`--out ${out}: the file exists. Name a new one, or add --force.`);
  }
}

function checkFolder(place: string, folder: string): void {
  if (!fs.existsSync(folder) || !fs.statSync(folder).isDirectory()) {
    throw new InputError(`${place}: there is no folder ${folder}. Create it, or name another.`);
  }
  try {
    fs.accessSync(folder, fs.constants.W_OK);
  } catch {
    throw new InputError(`${place}: ${folder} cannot be written to. Name another folder.`);
  }
}
