// `npm run reference:processor`: calibrates this machine, and rewrites the measured part of the profile
// that all devices take their host's figures from. Given a profile's file, it takes them from that.

import { readFileSync, writeFileSync } from "node:fs";
import { parseDocument } from "yaml";
import { exitWith } from "../../harness/cli/exit-with.ts";
import { figureText, loadProfile, writtenCosts } from "../../harness/devices/load-profile.ts";
import { calibrationArticle } from "../../harness/experiments/calibrate/article.ts";
import { calibrate } from "../../harness/experiments/calibrate/calibrate.ts";
import { interruptionSignal } from "../../harness/experiments/experiment.ts";
import { renderTerminal } from "../../report/writers/terminal.ts";

const HOST = "harness/devices/profiles/host.yaml";

/** The processor's prices are fitted on top of the first four, so those must go with them. */
const MEASURED = [
  "callMs",
  "writeCallMs",
  "readCopyBytesPerSecond",
  "writeCopyBytesPerSecond",
  "modelError",
] as const;

async function calibrateHere() {
  const watch = { signal: interruptionSignal(), onStart() {}, onActivity: console.error };
  const calibration = await calibrate({ name: "host", dataDir: ".", rounds: 3 }, watch);
  console.log(renderTerminal(calibrationArticle(calibration, HOST)));
  return calibration.profile;
}

await exitWith(async () => {
  const [given] = process.argv.slice(2);
  const profile = given === undefined ? await calibrateHere() : loadProfile(given);
  const host = parseDocument(readFileSync(HOST, "utf8"));
  for (const name of MEASURED) {
    const { value, note } = profile.figures[name];
    host.set(name, host.createNode({ value: figureText(name, value), measured: note }));
  }
  host.set("processor", host.createNode(writtenCosts(profile)));
  writeFileSync(HOST, host.toString({ lineWidth: 0 }));
});
