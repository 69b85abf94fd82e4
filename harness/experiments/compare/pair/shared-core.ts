// Two cores of one machine seldom run at one speed, and a process tends to stay where it is. Sides
// that take turns can share a core, and with it whatever else slows that core.

import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import type { Random } from "../../../../workloads/random.ts";

const STATUS_FILE = "/proc/self/status";

/** One of those that this process may use. Null where the kernel does not say. */
export function drawCore(random: Random): number | null {
  const cores = existsSync(STATUS_FILE) ? allowedCores(readFileSync(STATUS_FILE, "utf8")) : [];
  return cores[random.below(cores.length)] ?? null;
}

export function allowedCores(status: string): number[] {
  const ranges = /^Cpus_allowed_list:\s*(\S+)/m.exec(status)?.[1]?.split(",") ?? [];
  return ranges.flatMap((range) => {
    const [first = 0, last = first] = range.split("-").map(Number);
    return Array.from({ length: last - first + 1 }, (_, at) => first + at);
  });
}

/** V8's own threads stay free. Without `taskset` nothing happens, and the timings are only noisier. */
export function pinMainThread(pid: number, core: number): void {
  spawnSync("taskset", ["-c", "-p", String(core), String(pid)], { stdio: "ignore" });
}
