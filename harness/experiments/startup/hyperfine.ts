import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { shellCommand } from "../../../results/format.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { complaintIn } from "../../trial/supervised.ts";

/** The first with `--shell=none`. */
const OLDEST_VERSION = "1.13";
const HOW_TO_INSTALL =
  'Install it with "apt install hyperfine", "brew install hyperfine" or "cargo install hyperfine"; ' +
  "see https://github.com/sharkdp/hyperfine#installation";

export function requireHyperfine(): void {
  const { stdout } = spawnSync("hyperfine", ["--version"], { encoding: "utf8", timeout: 10_000 });
  const version = /^hyperfine (\d+\.\d+)/.exec(stdout ?? "")?.[1];
  if (version === undefined) {
    throw new InputError(`startup needs hyperfine, which is not on the PATH. ${HOW_TO_INSTALL}`);
  }
  if (version.localeCompare(OLDEST_VERSION, "en", { numeric: true }) < 0) {
    throw new InputError(
      `startup needs hyperfine ${OLDEST_VERSION} or later, not ${version}. ${HOW_TO_INSTALL}`,
    );
  }
}

/**
 * Runs a program once, and returns its milliseconds from start to exit. No shell takes part:
 * hyperfine splits the quoted words itself, and with no parameters it leaves braces and commas alone.
 */
export function timeOnce(
  words: readonly string[],
  environment: Record<string, string>,
  exportPath: string,
): number {
  const flags = ["--shell=none", "--runs=1", "--show-output", "--export-json", exportPath];
  const { status, stderr, error } = spawnSync("hyperfine", [...flags, "--", shellCommand(words)], {
    env: { ...process.env, ...environment },
    stdio: ["ignore", "ignore", "pipe"],
    encoding: "utf8",
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  if (status !== 0) throw new Error(`under hyperfine: ${error?.message ?? reasonIn(stderr)}`);
  const exported = JSON.parse(readFileSync(exportPath, "utf8")) as { results: { mean: number }[] };
  return 1000 * exported.results[0]!.mean;
}

/** The program's own error if it left one, or else hyperfine's, less its advice on flags that are not ours. */
function reasonIn(stderr: string): string {
  const line = complaintIn(stderr) ?? "it gave no reason";
  return line.replace(/^Error: |\. Use the .*/g, "");
}
