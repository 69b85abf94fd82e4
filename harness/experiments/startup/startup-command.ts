import { InputError } from "../../../workloads/input-error.ts";
import { parseCount, parseDuration } from "../../../workloads/quantity-text.ts";
import { conduct, emptyRun } from "../experiment.ts";
import { present, showPlan, terminalWatch } from "../../cli/present.ts";
import { type Flag, number, single } from "../../cli/flag-values.ts";
import { shellCommand } from "../../../results/format.ts";
import { chooseByName, readSuiteFlags, type SuiteFlags } from "../micro/suite.ts";
import { checkPlaces, makeRunFolder } from "../folders.ts";
import { requireHyperfine } from "./hyperfine.ts";
import { PARTITIONS, planStartup, SCENARIOS } from "./plan.ts";

/** Node's timers end here. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

interface StartupFlags extends SuiteFlags {
  engine?: string[] | undefined;
  records: Flag;
  dataDir?: Flag;
  timeout: Flag;
}

/** Returns the exit code. */
export async function startupCommand(flags: StartupFlags): Promise<number> {
  const { names, repeat, seed, out, json, words } = readSuiteFlags(flags);
  const scenarios = chooseByName(SCENARIOS, names);
  const sizes = readSizes(flags.records);
  const engines = flags.engine ?? [];
  const timeout = number("--timeout", flags.timeout, parseDuration, 1)!;
  const timeoutMs = Math.min(LONGEST_TIMEOUT_MS, timeout);
  const dataDir = single("--data-dir", flags.dataDir);
  const places = checkPlaces(out, dataDir);
  requireHyperfine();
  const request = { scenarios, engines, sizes, repeat, timeoutMs, places };
  const { slots, ...plan } = await planStartup(request);
  const command = shellCommand([
    ...["loglab", "startup"].concat(names),
    ...engines.flatMap((engine) => ["--engine", engine]),
    ...(dataDir === null ? [] : ["--data-dir", dataDir]),
    ...["--records", sizes.join(",")].concat(words),
  ]);
  const run = emptyRun(plan, { command, seed }, places);
  const folder = makeRunFolder(places, new Date(run.startedAt));
  return present(
    await conduct(
      { run, folder, places, slots, timeoutMs },
      terminalWatch((each) => showPlan(each, json)),
    ),
    json,
  );
}

/** A comma list, which may also be given by repeating the flag. Ascending, and each once. */
export function readSizes(flag: Flag): number[] {
  const sizes = [flag ?? []]
    .flat()
    .flatMap((list) => list.split(","))
    .map((text) => {
      const size = number("--records", text.trim(), parseCount, 1)!;
      if (size >= PARTITIONS) return size;
      throw new InputError(`--records ${text}: each of ${PARTITIONS} partitions needs a record.`);
    });
  return [...new Set(sizes)].sort((left, right) => left - right);
}
