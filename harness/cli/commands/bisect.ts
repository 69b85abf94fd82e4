import { EXIT } from "../exit-codes.ts";
import { defineCommand, gateFlags, json, text, texts } from "./flags.ts";

export const bisect = defineCommand({
  usage: "bisect <range>",
  summary: "Find the commit that brought a regression",
  flags: (command) =>
    command
      .positional("range", { type: "string", demandOption: true, describe: "GOOD..BAD" })
      .options({
        engine: { ...texts, describe: "A module or exec:COMMAND, as each commit has it" },
        build: { ...text, describe: "A shell command to run in each work tree" },
        ...gateFlags,
        json,
      }),
  examples: [
    ["loglab bisect main..HEAD --engine ./log.ts", "Whatever has regressed"],
    ["loglab bisect main..HEAD --build make --engine exec:./log", "A program that must be built"],
  ],
  async run(flags) {
    const { checkNoServer, EXIT_CODES, readCompareFlags, render, watch } = await import(
      "../compare.ts"
    );
    const { print, printJson } = await import("../present.ts");
    const experiment = await import("../../experiments/compare/bisect.ts");
    checkNoServer("--git", flags);
    const options = { ...readCompareFlags(flags), range: flags.range, build: flags.build ?? null };
    const watching = watch();
    const result = await experiment.bisect(options, watching);
    const { comparison, commits } = result;
    const lines = commits.map(({ hash, subject }) => `${hash.slice(0, 12)} ${subject}`);
    if (flags.json) printJson(result);
    else {
      console.log(render(comparison, "table"));
      const none = "No commit was found, since the two ends show no regression to follow.";
      const several =
        "Some commits could not be built or decided. The first bad one is one of these:";
      const opening =
        lines.length === 0 ? none : lines.length === 1 ? "The first bad commit:" : several;
      if (!watching.signal.aborted) {
        print([
          { kind: "paragraph", text: opening },
          { kind: "caveats", items: lines },
        ]);
      }
    }
    if (watching.signal.aborted) return EXIT.couldNotFinish;
    if (commits.length === 0) return EXIT_CODES[comparison.verdict];
    return commits.length === 1 ? EXIT.finding : EXIT.inconclusive;
  },
});
