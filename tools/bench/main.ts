// `npm run bench`: our engines against their targets, in one interleaved run. It prints Markdown,
// which drops into the manual.

import { availableParallelism } from "node:os";
import yargs from "yargs";
import { hideBin } from "yargs/helpers";
import { checkSingleFlags, number, text, trialFlags } from "../../harness/cli/commands/flags.ts";
import { exitWith } from "../../harness/cli/exit-with.ts";
import { exitCodeOf, printLine, terminalWatch } from "../../harness/cli/present.ts";
import { readRunFlags } from "../../harness/cli/run-flags.ts";
import { PEERS } from "../../harness/experiments/claims/catalog/shared.ts";
import { testClaims } from "../../harness/experiments/claims/run-claims.ts";
import { REAL } from "../../harness/experiments/devices.ts";
import { writeReport } from "../../harness/experiments/experiment.ts";
import { findPeer } from "../../harness/trial/designs.ts";
import { targetsTable } from "../../report/claims/article.ts";
import { markdownTable } from "../../report/writers/markdown.ts";
import { InputError } from "../../workloads/input-error.ts";
import { parseCount } from "../../workloads/quantity-text.ts";
import { targets } from "./targets.ts";

const { repeat, seed, timeout, out } = trialFlags;
const parser = yargs(hideBin(process.argv))
  .usage("npm run bench -- [TARGET..]\n\nWith no target named, all are tested.")
  .options({
    records: { ...text, default: "1M", describe: "The targets are for the default" },
    repeat: { ...repeat, default: "5", describe: "Trials for each engine" },
    ...{ seed, timeout, out, "data-dir": trialFlags["data-dir"] },
  })
  .strictOptions()
  .check(checkSingleFlags)
  .fail((message) => {
    throw new InputError(message);
  });

await exitWith(async () => {
  const flags = parser.parseSync();
  const records = number("--records", flags.records, parseCount, 1)!;
  const options = {
    ...readRunFlags("run", flags),
    ids: flags._.map(String),
    devices: [REAL],
    isQuick: false,
    amqpUrl: null,
  };
  const finished = await testClaims(
    targets(records, availableParallelism()),
    (ids) => ["npm", "run", "bench", "--", ...ids, "--records", String(records)],
    options,
    terminalWatch(tellOfMissingPeers),
  );
  const { claims, machine, engines } = finished.run;
  const { cpu, cores, fileSystem, node } = machine;
  const peers = engines.filter(({ design }) => PEERS.includes(design));
  const versions = new Set(peers.map(({ design, version }) => `${design} ${version}`));
  const facts = [`${cpu}, ${cores} cores, ${fileSystem}, Node ${node}`, ...versions];
  console.log(`${markdownTable(targetsTable(claims!))}\n`);
  printLine(facts.join("; "));
  console.error(`Report: ${await writeReport(finished)}`);
  return exitCodeOf(finished.run);
});

function tellOfMissingPeers(): void {
  for (const name of PEERS) {
    const peer = findPeer(name)!;
    if (peer.installedVersion() !== null) continue;
    console.error(`Leaving out ${name}. To install it: ${peer.installCommand}`);
  }
}
