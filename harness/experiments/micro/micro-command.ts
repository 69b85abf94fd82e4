import { InputError } from "../../../workloads/input-error.ts";
import { parseDuration } from "../../../workloads/quantity-text.ts";
import { conduct, emptyRun } from "../experiment.ts";
import { present, showPlan, terminalWatch } from "../../cli/present.ts";
import { type Flag, number, single } from "../../cli/flag-values.ts";
import { shellCommand } from "../../../results/format.ts";
import { checkPlaces, makeRunFolder } from "../folders.ts";
import { planMicro } from "./plan.ts";
import { BENCHMARKS } from "./registry.ts";
import { chooseByName, readSuiteFlags, type SuiteFlags } from "./suite.ts";

/** tinybench keeps every round's time, which for the shortest rounds is some 50,000 a second. */
const LONGEST_DURATION_MS = 60_000;
const TIMEOUT_MS = 2 * LONGEST_DURATION_MS;

/** Returns the exit code. */
export async function microCommand(flags: SuiteFlags & { duration: Flag }): Promise<number> {
  const { names, repeat, seed, out, json, words } = readSuiteFlags(flags);
  const durationMs = readDuration(flags.duration);
  const { slots, ...plan } = planMicro(chooseByName(BENCHMARKS, names), repeat, durationMs);
  const places = checkPlaces(out, null);
  const duration = ["--duration", single("--duration", flags.duration)!];
  const command = shellCommand(["loglab", "micro", ...names, ...duration, ...words]);
  const run = emptyRun(plan, { command, seed }, places);
  // Nothing here touches a file system.
  run.warnings = run.warnings.filter(({ kind }) => kind === "software-checksums");
  const folder = makeRunFolder(places, new Date(run.startedAt));
  return present(
    await conduct(
      { run, folder, places, slots, timeoutMs: TIMEOUT_MS },
      terminalWatch((each) => showPlan(each, json)),
    ),
    json,
  );
}

function readDuration(flag: Flag): number {
  const durationMs = number("--duration", flag, parseDuration, 1)!;
  if (durationMs <= LONGEST_DURATION_MS) return durationMs;
  throw new InputError(
    `--duration ${String(flag)}: it must be at most 1m. For a narrower interval, raise --repeat.`,
  );
}
