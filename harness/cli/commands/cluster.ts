import type { Options } from "yargs";
import { parseCount, parseDuration } from "../../../workloads/quantity-text.ts";
import { EXIT } from "../exit-codes.ts";
import { defineCommand, json, number, text, texts, trialFlags, words } from "./flags.ts";

const DEFAULT_SCENARIOS = ["acks-all", "acks-1"];
const MOST_REPLICAS = 100;

const plan = defineCommand({
  usage: "plan",
  summary: "Project the brokers that each design needs for a daily volume",
  flags: (command) =>
    command.hide("scenario").options({
      "messages-per-day": { ...text, default: "200e9", describe: "The mean volume" },
      retention: { ...text, default: "7d", describe: "How long a message is kept" },
      replicas: { ...text, default: "3", describe: "Copies of each message" },
      run: {
        ...text,
        describe: "Take the costs from this run folder; by default from a new run",
      },
      set: {
        ...texts,
        describe:
          "key=value, to change an assumption: disk, diskBandwidth, memory, network, " +
          "threads, utilization, peak, groups, or valueBytes of the new run; may repeat",
      },
      out: { ...text, describe: "The new run's folder; by default one under results/runs" },
      json,
    }),
  examples: [
    [
      "loglab cluster plan --messages-per-day 200e9 --retention 7d --replicas 3",
      "From a short run on this disk",
    ],
    ["loglab cluster plan --run my-run --set disk=48TB", "From a stored run, on larger brokers"],
  ],
  async run(flags) {
    const { exitCodeOf, print, printJson, tell, terminalWatch } = await import("../present.ts");
    const { sizeCluster } = await import("../../experiments/cluster/sizing/sizing.ts");
    const { sizingBlocks } = await import("../../experiments/cluster/sizing/article.ts");
    const options = {
      demand: {
        messagesPerDay: number("--messages-per-day", flags.messagesPerDay, parseCount, 1)!,
        retentionMs: number("--retention", flags.retention, parseDuration, 1)!,
        replicas: number("--replicas", flags.replicas, parseCount, 1, MOST_REPLICAS)!,
      },
      stored: flags.run ?? null,
      out: flags.out ?? null,
      set: flags.set ?? [],
    };
    const { run, folder, sizing } = await sizeCluster(options, terminalWatch());
    if (sizing === null) {
      tell(`loglab: no trial finished, so there is nothing to project. See ${folder}.`);
    } else if (flags.json) printJson(sizing);
    else print(sizingBlocks(sizing));
    return options.stored === null ? exitCodeOf(run) : EXIT.done;
  },
});

/** yargs would hand each flag down to `plan` as well. */
function own<const Flag extends Options>(flag: Flag): Flag {
  return { ...flag, global: false };
}

export const cluster = defineCommand({
  usage: "cluster [scenario..]",
  summary: "Simulate replicated brokers that fail, or project a cluster's size",
  flags: (command) =>
    command
      .command(plan)
      .positional("scenario", {
        ...words,
        describe: "acks-all and acks-1 (the default), blackout, too-few-replicas, or a file",
      })
      .options({
        engine: own({
          ...texts,
          describe: "What brokers run: segmented-log (the default), hash-index, btree or lsm",
        }),
        device: own({ ...texts, describe: "nvme (the default), hdd, sata-ssd, cloud or a file" }),
        set: own({ ...trialFlags.set, describe: "key=value, to change a scenario; may repeat" }),
        seed: own({
          ...trialFlags.seed,
          describe: "Decides each batch's partition and each delay",
        }),
        real: own({
          type: "boolean",
          describe: "Also run each scenario on real Kafka brokers, and show both",
        }),
        out: own(trialFlags.out),
        json: own(json),
      }),
  examples: [
    ["loglab cluster", "A broker dies, with acks=all and with acks=1"],
    ["loglab cluster --real", "The same on three real brokers, beside the model"],
    ["loglab cluster blackout --set sync=batch --device hdd", "What surviving a blackout costs"],
    ["loglab cluster my-scenario.yaml --engine segmented-log,btree", "Your own failures"],
    ["loglab cluster plan --messages-per-day 200e9", "How many brokers each design needs"],
  ],
  async run(flags) {
    const { readRunFlags } = await import("../run-flags.ts");
    const { exitCodeOf, printJson, printLine, runJson, terminalWatch } = await import(
      "../present.ts"
    );
    const { writeReport } = await import("../../experiments/experiment.ts");
    const { runCluster } = await import("../../experiments/cluster/cluster.ts");
    const { clusterSummary } = await import("../../../report/cluster/article.ts");
    const { renderTerminal } = await import("../../../report/writers/terminal.ts");
    const given = { ...flags, workload: flags.scenario, timeout: trialFlags.timeout.default };
    const settings = readRunFlags("cluster", given, DEFAULT_SCENARIOS);
    const options = { ...settings, scenarios: settings.workloads, devices: flags.device ?? [] };
    const { run, folder } = await runCluster(
      { ...options, real: flags.real ?? false },
      terminalWatch(),
    );
    if (!flags.json) console.log(`\n${renderTerminal(clusterSummary(run))}\n`);
    const report = await writeReport({ run, folder });
    if (flags.json) printJson({ ...runJson(run, folder, report), ...run.cluster });
    else printLine(`Report: ${report}`);
    return exitCodeOf(run);
  },
});
