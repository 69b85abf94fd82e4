import type { Claims } from "../../../results/claims.ts";
import { defineCommand, scale, text, trialFlags, words } from "./flags.ts";

const { device, repeat, seed, out, timeout, json } = trialFlags;

export const claims = defineCommand({
  usage: "claims [id..]",
  summary: "Test the reasons given for Kafka's design, and write them up as an article",
  flags: (command) =>
    command
      .positional("id", { ...words, describe: 'Only these; "loglab list" has them all' })
      .options({
        device: {
          ...device,
          describe: "real,hdd by default; also sata-ssd, nvme, cloud or a file",
        },
        quick: {
          type: "boolean",
          describe: "A first look: smaller stores, fewer trials and no servers",
        },
        scale,
        amqp: {
          ...text,
          describe: "amqp://user:password@host: use this RabbitMQ, and not a private one",
        },
        repeat: { ...repeat, describe: "Trials on the real disk; more settle more claims" },
        ...{ seed, "data-dir": trialFlags["data-dir"], out, timeout, json },
      }),
  examples: [
    ["loglab claims", "All of them, on this disk and on a simulated hard disk"],
    ["loglab claims --quick", "A first look"],
    ["loglab claims sequential-writes --device hdd,nvme", "One claim, on two devices"],
    ["loglab claims --device hdd --scale 4", "Do the verdicts stand with four times the data?"],
    ["loglab claims mmap --repeat 12", "Settle one that was inconclusive"],
  ],
  async run(flags) {
    const { readRunFlags } = await import("../run-flags.ts");
    const { exitCodeOf, print, printJson, printLine, terminalWatch } = await import(
      "../present.ts"
    );
    const { writeReport } = await import("../../experiments/experiment.ts");
    const { runClaims } = await import("../../experiments/claims/run-claims.ts");
    const ids = flags.id ?? [];
    const options = {
      ...readRunFlags("claims", flags),
      ids,
      devices: flags.device ?? [],
      isQuick: flags.quick ?? false,
      amqpUrl: flags.amqp ?? null,
    };
    const { run, folder } = await runClaims(options, terminalWatch());
    // First, so that a report that cannot be written does not take the verdicts with it.
    if (flags.json) printJson(claimsJson(run.claims!, ids.length > 0, folder));
    else {
      const { claimsSummary } = await import("../../../report/claims/article.ts");
      print(claimsSummary(run, run.claims!));
    }
    printLine(`Report: ${await writeReport({ run, folder })}`, flags);
    return exitCodeOf(run);
  },
});

/** One entry for each claim and device. The log's losses are no claims, and come only if they were named. */
function claimsJson({ results }: Claims, wereNamed: boolean, folder: string) {
  return results
    .filter(({ kind }) => wereNamed || kind === "claim")
    .flatMap(({ id, statement, command, findings }) =>
      findings.map(({ device, verdict, parts, notes, causes }) => ({
        id,
        device,
        verdict,
        statement,
        parts,
        notes,
        causes,
        command,
        folder,
      })),
    );
}
