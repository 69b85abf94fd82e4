import type { RunOptions } from "../experiments/plan.ts";
import { parseRunOptions } from "../experiments/run.ts";
import { type Flag, single } from "./flag-values.ts";

export interface RunFlags {
  workload?: string[] | undefined;
  replay?: string[] | undefined;
  device?: string[] | undefined;
  cache?: Flag;
  engine?: string[] | undefined;
  set?: string[] | undefined;
  duration?: Flag;
  repeat?: Flag;
  seed?: Flag;
  dataDir?: Flag;
  out?: Flag;
  timeout?: Flag;
  json?: boolean | undefined;
}

export type RunSettings = RunOptions & { json: boolean };

export function readRunFlags(
  commandName: string,
  flags: RunFlags,
  defaultWorkloads = ["tour"],
): RunSettings {
  const isNamed = flags.workload?.length || flags.replay?.length;
  const options = parseRunOptions(commandName, {
    workloads: isNamed ? flags.workload : defaultWorkloads,
    replays: flags.replay,
    engines: flags.engine,
    devices: flags.device,
    set: flags.set,
    cache: single("--cache", flags.cache),
    duration: single("--duration", flags.duration),
    repeat: single("--repeat", flags.repeat),
    seed: single("--seed", flags.seed),
    dataDir: single("--data-dir", flags.dataDir),
    out: single("--out", flags.out),
    timeout: single("--timeout", flags.timeout),
  });
  return { ...options, json: flags.json ?? false };
}
