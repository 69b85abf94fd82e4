import { InputError } from "../../../workloads/input-error.ts";
import { parseCount } from "../../../workloads/quantity-text.ts";
import { defineCommand, number, text, texts, trialFlags, words } from "./flags.ts";

const { engine, seed, out, timeout, json } = trialFlags;

export const startup = defineCommand({
  usage: "startup [name..]",
  summary: "Time opening a store and recovering from a crash, with hyperfine",
  flags: (command) =>
    command
      .positional("name", {
        ...words,
        describe: "Any part of warm-open, cold-open or recovery; by default all",
      })
      .options({
        engine,
        records: {
          ...texts,
          default: ["10k,250k"],
          defaultDescription: '"10k,250k"',
          describe: "The sizes of the stores",
        },
        repeat: { ...text, default: "5", describe: "Timed runs of each engine at each size" },
        seed: { ...seed, describe: "Decides every record" },
        "data-dir": trialFlags["data-dir"],
        out,
        timeout,
        json,
      }),
  examples: [
    ["loglab startup", "The four designs, on a small store and a large one"],
    ["loglab startup recovery --records 100k,2M", "How recovery grows with the store"],
    ["loglab startup open --engine btree,lmdb,./my-engine.ts", "Beside others' engines"],
  ],
  async run(flags) {
    const { readRunFlags } = await import("../run-flags.ts");
    const { present, showPlan, terminalWatch } = await import("../present.ts");
    const { PARTITIONS, runStartup } = await import("../../experiments/startup/startup.ts");
    const names = flags.name ?? [];
    const { json, repeat, ...settings } = readRunFlags(
      "startup",
      { ...flags, workload: names },
      [],
    );
    const sizes = readSizes(flags.records, PARTITIONS);
    const command = `${settings.command} --records ${sizes.join(",")}`;
    const options = { ...settings, names, repeat: repeat!, sizes, command };
    const watch = terminalWatch((experiment) => showPlan(experiment, json));
    return present(await runStartup(options, watch), json);
  },
});

/** A comma list, which may also be given by repeating the flag. Ascending, and each once. */
export function readSizes(lists: string[], partitions: number): number[] {
  const sizes = lists
    .flatMap((list) => list.split(","))
    .map((text) => {
      const size = number("--records", text.trim(), parseCount, 1)!;
      if (size >= partitions) return size;
      throw new InputError(`--records ${text}: each of ${partitions} partitions needs a record.`);
    });
  return [...new Set(sizes)].sort((left, right) => left - right);
}
