// `npm run bench:gate`: how often the gate is right about regressions in the example engines, with
// busy processes beside it.

import { spawn, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { median } from "simple-statistics";
import yargs from "yargs";
import { hideBin } from "yargs/helpers";
import { endWithUs } from "../../harness/trial/children.ts";
import { headline, percent } from "../../report/comparison/wording.ts";
import type { Comparison } from "../../results/comparison/comparison.ts";
import { buildExample, type Language, LANGUAGES, plantsFor } from "./plants.ts";

const LOGLAB = fileURLToPath(new URL("../../harness/cli/main.js", import.meta.url));
const CASES = Object.keys(plantsFor(0));

const flags = yargs(hideBin(process.argv))
  .usage("npm run bench:gate")
  .options({
    language: { array: true, choices: LANGUAGES, default: [...LANGUAGES] },
    case: { array: true, choices: CASES, default: CASES },
    rounds: {
      type: "number",
      describe: "By default 40 of identical code, and 10 of each other case",
    },
    busy: { type: "number", default: 4, describe: "Processes that keep a core busy" },
  })
  .strict()
  .parseSync();

function compare(base: string, head: string, ...words: string[]) {
  const startedAt = performance.now();
  const { stdout, stderr } = spawnSync(
    process.execPath,
    [LOGLAB, "compare", base, head, "--json", ...words],
    {
      encoding: "utf8",
      maxBuffer: 2 ** 28,
    },
  );
  if (stdout === "") throw new Error(stderr);
  return { ...(JSON.parse(stdout) as Comparison), seconds: (performance.now() - startedAt) / 1000 };
}

function measure(folder: string, language: Language, name: string): string[] {
  const base = buildExample(folder, "base", language, []);
  const { changes: plain = [] } =
    name === "p99" ? compare(base, base, "--fail-over", "instructions=off", "--budget", "40s") : {};
  const p99 = plain.find(
    ({ phase, metric }) => phase === "append" && metric === "latency_p99",
  )?.base;
  const plant = plantsFor(p99 ?? 0)[name]!;
  const head = buildExample(folder, "head", language, plant[language]);
  const rounds = Array.from(
    { length: flags.rounds ?? (name === "identical" ? 40 : 10) },
    (_, round) => {
      const result = compare(base, head, "--seed", String(round + 1));
      const caught = result.changes.find(
        ({ metric, verdict }) => verdict === "regressed" && plant.metrics.includes(metric),
      );
      const seen = result.changes.find(
        ({ phase, metric }) => phase === "append" && metric === plant.metrics[0],
      );
      console.error(
        `${language}, ${name}${seen?.change ? ` (${percent(seen.change)})` : ""}: ${headline(result)}, after ${result.pairs} pairs and ${Math.round(result.seconds)} s`,
      );
      return { ...result, change: caught?.change };
    },
  );
  const count = (verdict: string) =>
    String(rounds.filter((each) => each.verdict === verdict).length);
  const changes = rounds.flatMap(({ change }) => change ?? []);
  const longest = Math.max(...rounds.map(({ seconds }) => seconds));
  return [
    ...[
      language,
      name,
      String(rounds.length),
      count("regressed"),
      String(changes.length),
      count("passed"),
    ],
    ...[changes.length > 0 ? percent(median(changes)) : "", `${Math.round(longest)} s`],
  ];
}

const folder = mkdtempSync(join(tmpdir(), "loglab-gate-"));
for (let started = 0; started < flags.busy; started++) {
  const busy = spawn("/bin/sh", ["-c", "while :; do :; done"], { stdio: "ignore" });
  endWithUs(busy);
  busy.unref();
}
try {
  console.log(
    "| Engine | Head | Rounds | Alarms | On the plant | Passed | Change seen | Longest |",
  );
  for (const language of flags.language) {
    for (const name of flags.case)
      console.log(`| ${measure(folder, language, name).join(" | ")} |`);
  }
} finally {
  rmSync(folder, { recursive: true, force: true });
}
