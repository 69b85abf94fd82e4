import { execFileSync } from "node:child_process";

export const TINY = ["--workload", "append", "--set", "records=2k"];
/** One pair, and no pass under Valgrind. */
export const COUNTS_ONLY = ["--fail-over", "throughput=off,instructions=off"];
/** One trial with no warm-up, and nothing that a busy machine could change. */
export const SIMULATED = [...TINY, "--device", "hdd"];

/** A module around one of our engines. `change` is code that may alter `engine`. */
export function engineSource(change = "") {
  return `import { openEngine } from "loglab";
export default async (options) => {
  const inner = await openEngine("segmented-log", options);
  const engine = { partition: (...name) => inner.partition(...name), sync: () => inner.sync(), close: () => inner.close() };
  ${change}
  return engine;
};`;
}

export const SYNCS_ON_CLOSING = engineSource(
  "engine.close = () => { options.disk.syncDirectory(options.dir); inner.close(); };",
);

export function git(cwd, ...words) {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
  return execFileSync("git", [...identity, ...words], {
    cwd,
    encoding: "utf8",
    stdio: "pipe",
    maxBuffer: Infinity,
  });
}

export function regressions({ stdout }) {
  return JSON.parse(stdout)
    .changes.filter(({ verdict }) => verdict === "regressed")
    .map(({ phase, metric, base, head }) => [phase, metric, head - base]);
}
