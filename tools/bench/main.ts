// `npm run bench`: our engines against their targets, in one interleaved run.

import yargs from "yargs";
import { hideBin } from "yargs/helpers";
import { loadWorkload } from "../../workloads/load.ts";
import { parseCount } from "../../workloads/quantity-text.ts";
import { conduct, emptyRun } from "../../harness/experiments/experiment.ts";
import { exitCodeOf, terminalWatch } from "../../harness/cli/present.ts";
import { text, trialFlags } from "../../harness/cli/commands/flags.ts";
import { number } from "../../harness/cli/flag-values.ts";
import { shellCommand } from "../../results/format.ts";
import { exitWith } from "../../harness/cli/exit-with.ts";
import { readRunFlags } from "../../harness/cli/run-flags.ts";
import { findPeer } from "../../harness/trial/designs.ts";
import { REAL } from "../../harness/experiments/devices.ts";
import { type EngineChoice, parseEngineChoices } from "../../harness/trial/engine-choice.ts";
import { checkPlaces, makeRunFolder } from "../../harness/experiments/folders.ts";
import { type Cell, planCells } from "../../harness/experiments/plan.ts";
import { roundByRound, scheduleTrials } from "../../harness/experiments/schedule.ts";
import { races } from "./races.ts";
import { scoreTable } from "./score.ts";
import { targets } from "./targets.ts";

const words = hideBin(process.argv);
const { repeat, seed, timeout, out } = trialFlags;
const flags = yargs(words)
  .scriptName("npm run bench --")
  .options({
    race: {
      ...text,
      array: true,
      choices: races(1).map(({ name }) => name),
      describe: "Only these",
    },
    records: { ...text, default: "1M", describe: "The targets are for the default" },
    ...{ repeat, seed, timeout, out, "data-dir": trialFlags["data-dir"] },
  })
  .strict()
  .parseSync();

await exitWith(async () => {
  const settings = {
    ...readRunFlags("run", flags),
    command: shellCommand(["npm", "run", "bench", "--", ...words]),
  };
  const places = checkPlaces(settings.out, settings.dataDir);
  const cells = races(number("--records", flags.records, parseCount, 1)!)
    .filter(({ name }) => flags.race?.includes(name) ?? true)
    .map(
      ({ name, engines, set }): Cell => ({
        name,
        loaded: loadWorkload("append", { set }),
        engines: parseEngineChoices(engines).filter(isInstalled),
        device: { name: REAL, profile: null },
        pageCacheBytes: null,
        parameters: {},
      }),
    );
  const plan = await planCells(cells, {
    ...settings,
    dataDir: places.existingDataDir,
    freeBytes: places.freeBytes,
  });
  const run = emptyRun(plan, settings, places);
  const folder = makeRunFolder(places, new Date(run.startedAt));
  await conduct(
    { ...settings, run, folder, places, slots: roundByRound(scheduleTrials(plan)) },
    terminalWatch(),
  );

  const { cpu, cores, fileSystem, node } = run.machine;
  const peers = run.engines.filter(({ id, design, version }) => version && id === design);
  const versions = peers.map(({ id, version }) => `${id} ${version}`);
  console.log(`${scoreTable(run, targets(cores))}\n`);
  console.log([`${cpu}, ${cores} cores, ${fileSystem}, Node ${node}`, ...versions].join("; "));
  console.log(`For the charts: ${shellCommand(["loglab", "report", folder])}`);
  return exitCodeOf(run);
});

function isInstalled({ id, design }: EngineChoice): boolean {
  const peer = findPeer(design);
  if (peer === undefined || peer.installedVersion() !== null) return true;
  console.error(`Leaving out ${id}. To install it: ${peer.installCommand}`);
  return false;
}
