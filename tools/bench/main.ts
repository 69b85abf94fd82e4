// `npm run bench`: our engines against their targets, in one interleaved run. It prints Markdown,
// which drops into the manual.

import { existsSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import yargs from "yargs";
import { hideBin } from "yargs/helpers";
import { KAFKA_LOG } from "../../engines/adapters/kafka-log/definition.ts";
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
import { formatBytes } from "../../results/format.ts";
import { valueIn } from "../../results/phase-summary.ts";
import type { Run } from "../../results/run.ts";
import { InputError } from "../../workloads/input-error.ts";
import { parseCount } from "../../workloads/quantity-text.ts";
import { needsKafka, targets } from "./targets.ts";

/** The smallest in use. With larger pages, the warning comes too early and never too late. */
const PAGE_BYTES = 4096;

const { repeat, seed, timeout, out } = trialFlags;
const parser = yargs(hideBin(process.argv))
  .usage("npm run bench -- [TARGET..]\n\nWith no target named, all are tested.")
  .options({
    records: { ...text, default: "1M", describe: "The targets are for the default" },
    repeat: { ...repeat, describe: "Trials for each engine. Default: 2 to 4, by target" },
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
  const hasKafka = KAFKA_LOG.missing() === null;
  const finished = await testClaims(
    targets(records, availableParallelism()).filter((each) => hasKafka || !needsKafka(each)),
    (ids) => ["npm", "run", "bench", "--", ...ids, "--records", String(records)],
    options,
    terminalWatch(tellOfMissingPeers),
  );
  const { claims, machine, engines } = finished.run;
  const { cpu, cores, fileSystem, node } = machine;
  const peers = engines.filter(({ design }) => [...PEERS, KAFKA_LOG.name].includes(design));
  const versions = new Set(peers.map(({ design, version }) => `${design} ${version}`));
  const facts = [`${cpu}, ${cores} cores, ${fileSystem}, Node ${node}`, ...versions];
  console.log(`${markdownTable(targetsTable(claims!))}\n`);
  printLine(facts.join("; "));
  warnOfWriteBack(finished.run);
  console.error(`Report: ${await writeReport(finished)}`);
  return exitCodeOf(finished.run);
});

function tellOfMissingPeers(): void {
  const lack = KAFKA_LOG.missing();
  if (lack !== null)
    console.error(`Leaving out the targets against kafka-log. Run: ${lack.command}`);
  for (const name of PEERS) {
    const peer = findPeer(name)!;
    if (peer.installedVersion() !== null) continue;
    console.error(`Leaving out ${name}. To install it: ${peer.installCommand}`);
  }
}

/** Linux begins to write dirty pages back at a threshold, and the disk then has a say in a rate. */
function warnOfWriteBack({ trials }: Run): void {
  const counters = existsSync("/proc/vmstat") ? readFileSync("/proc/vmstat", "utf8") : "";
  const pages = /^nr_dirty_background_threshold (\d+)$/m.exec(counters)?.[1];
  if (pages === undefined) {
    console.error(
      "This system does not say when write-back begins, so it may have slowed appends.",
    );
    return;
  }
  const thresholdBytes = Number(pages) * PAGE_BYTES;
  const over = trials.filter(({ phases }) =>
    phases.some((phase) => (valueIn(phase, null, "device_bytes_written") ?? 0) > thresholdBytes),
  );
  for (const name of new Set(over.map(({ engine, workload }) => `${engine} in ${workload}`))) {
    console.error(
      `Write-back may have slowed ${name}, which wrote over ${formatBytes(thresholdBytes)} in a phase.`,
    );
  }
}
