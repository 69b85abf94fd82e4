import { InputError } from "../../../workloads/input-error.ts";
import { defineCommand, text, trialFlags, words } from "./flags.ts";

const { seed, out, json } = trialFlags;

export const micro = defineCommand({
  usage: "micro [name..]",
  summary: "Time the engines' smallest operations, with tinybench",
  flags: (command) =>
    command
      .positional("name", {
        ...words,
        describe:
          "Any part of index-search, checksum, encode, decode, page-search, bloom-probe or empty-call; by default all",
      })
      .options({
        duration: { ...text, default: "100ms", describe: "How long a trial times each size" },
        repeat: { ...text, default: "5", describe: "Trials of each, every one in a fresh process" },
        seed: { ...seed, describe: "Decides every input" },
        out,
        json,
      }),
  examples: [
    ["loglab micro", "All of them"],
    ["loglab micro checksum", "From what size native code is quicker"],
    ["loglab micro search --repeat 10 --duration 500ms", "Both searches, more precisely"],
  ],
  async run(flags) {
    const { readRunFlags } = await import("../run-flags.ts");
    const { present, showPlan, terminalWatch } = await import("../present.ts");
    const { LONGEST_DURATION_MS, runMicro } = await import("../../experiments/micro/micro.ts");
    const names = flags.name ?? [];
    const given = { ...flags, workload: names, timeout: trialFlags.timeout.default };
    const { json, repeat, durationMs, ...settings } = readRunFlags("micro", given, []);
    if (durationMs! > LONGEST_DURATION_MS) {
      throw new InputError(
        `--duration ${flags.duration}: it must be at most 1m. For a narrower interval, raise --repeat.`,
      );
    }
    const options = { ...settings, names, repeat: repeat!, durationMs: durationMs! };
    const watch = terminalWatch((experiment) => showPlan(experiment, json));
    return present(await runMicro(options, watch), json);
  },
});
