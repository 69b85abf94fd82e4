import type { RunOptions } from "../experiments/plan.ts";
import { parseRunOptions, type WrittenOptions } from "../experiments/run.ts";

export type RunFlags = Omit<WrittenOptions, "workloads" | "replays" | "engines" | "devices"> & {
  [Name in "workload" | "replay" | "engine" | "device"]?: string[] | undefined;
} & { json?: boolean | undefined };

export function readRunFlags(
  commandName: string,
  flags: RunFlags,
  defaultWorkloads = ["tour"],
): RunOptions & { json: boolean } {
  const { workload, replay: replays, engine: engines, device: devices, json = false } = flags;
  const workloads = workload?.length || replays?.length ? workload : defaultWorkloads;
  const written = { ...flags, workloads, replays, engines, devices };
  return { ...parseRunOptions(commandName, written), json };
}
