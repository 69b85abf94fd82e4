import { single } from "../flag-values.ts";
import { defineCommand, text, trialFlags } from "./flags.ts";

const { device, repeat, seed, out, timeout, json } = trialFlags;

export const claims = defineCommand({
  usage: "claims [id..]",
  summary: "Test the reasons given for Kafka's design, and write them up as an article",
  flags: (command) =>
    command
      .positional("id", {
        type: "string",
        array: true,
        describe: 'Only these; "loglab list" has them all',
      })
      .options({
        device: {
          ...device,
          describe: "real,hdd by default; also sata-ssd, nvme, cloud or a file",
        },
        quick: { type: "boolean", describe: "Smaller stores and fewer trials" },
        amqp: {
          ...text,
          describe: "amqp://user:password@host: also test the queue claims on this RabbitMQ",
        },
        repeat: { ...repeat, describe: "Trials on the real disk; more settle more claims" },
        ...{ seed, "data-dir": trialFlags["data-dir"], out, timeout, json },
      }),
  examples: [
    ["loglab claims", "All of them, on this disk and on a simulated hard disk"],
    ["loglab claims --quick", "A first look"],
    ["loglab claims sequential-writes --device hdd,nvme", "One claim, on two devices"],
    ["loglab claims mmap --repeat 12", "Settle one that was inconclusive"],
  ],
  async run(flags) {
    const { readRunFlags } = await import("../run-flags.ts");
    const { exitCodeOf, terminalWatch } = await import("../present.ts");
    const { writeReport } = await import("../../experiments/experiment.ts");
    const { runClaims } = await import("../../experiments/claims/run-claims.ts");
    const { claimsJson, describeClaims } = await import("../../experiments/claims/claims-text.ts");
    const ids = flags.id ?? [];
    const options = {
      ...readRunFlags("claims", flags),
      ids,
      devices: flags.device ?? [],
      isQuick: flags.quick ?? false,
      amqpUrl: single("--amqp", flags.amqp),
    };
    const { run, folder } = await runClaims(options, terminalWatch());
    const report = await writeReport({ run, folder });
    if (flags.json) {
      console.log(JSON.stringify(claimsJson(run.claims!, ids.length > 0, folder), null, 2));
    } else console.log(describeClaims(run, run.claims!));
    (flags.json ? console.error : console.log)(`Report: ${report}`);
    return exitCodeOf(run);
  },
});
