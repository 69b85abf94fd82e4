// Where a run happened, which its numbers mean nothing without.

import { execFileSync } from "node:child_process";
import { readFileSync, realpathSync } from "node:fs";
import * as os from "node:os";
import { nativeCalls } from "../../engines/disk/native.ts";
import { hasHardwareCrc } from "../../engines/shared/records/crc32c.ts";
import type { Machine, Warning } from "../../results/run.ts";
import { runWarning } from "../../results/warnings.ts";

const FULL_SYNC_FILE_SYSTEMS = ["apfs", "hfs"];

export function describeMachine(dataDir: string): Machine {
  return {
    cpu: os.cpus()[0]?.model.trim() ?? os.arch(),
    cores: os.availableParallelism(),
    memoryBytes: os.totalmem(),
    kernel: `${os.type()} ${os.release()}`,
    fileSystem: fileSystemAt(dataDir),
    node: process.version,
  };
}

export function machineWarnings({ fileSystem, kernel }: Machine): Warning[] {
  const warnings: Warning[] = [];
  if (fileSystem === "tmpfs" || fileSystem === "ramfs")
    warnings.push(runWarning("memory-file-system"));
  // Node asks for F_FULLFSYNC, and does not tell when it has had to settle for less.
  if (kernel.startsWith("Darwin") && !FULL_SYNC_FILE_SYSTEMS.includes(fileSystem))
    warnings.push(runWarning("partial-sync"));
  if (!hasHardwareCrc) warnings.push(runWarning("software-checksums"));
  if (nativeCalls() === null) warnings.push(runWarning("no-native-calls"));
  return warnings;
}

/** Null outside a git repository. A line added to a history is no change to the code. */
export function currentCommit(): string | null {
  const hash = output("git", ["rev-parse", "--verify", "HEAD"])?.trim();
  if (hash === undefined) return null;
  const code = [":/", ":(top,glob,exclude)**/*history*.jsonl"];
  const changes = output("git", ["status", "--porcelain", "--untracked-files=no", "--", ...code]);
  return changes === "" ? hash : `${hash}-dirty`;
}

function fileSystemAt(path: string): string {
  return fileSystemOf(realpathSync(path), askSystem("/proc/mounts", "mount", []) ?? "");
}

/** Reads Linux's `/proc/mounts`, or what macOS's `mount` prints. */
export function fileSystemOf(path: string, table: string): string {
  let best = { mountPoint: "", type: "unknown" };
  for (const line of table.split("\n")) {
    const [, escaped, type] =
      /^.+? on (\/.*) \((\w+)/.exec(line) ?? /^\S+ (\/\S*) (\S+)/.exec(line) ?? [];
    if (escaped === undefined || type === undefined) continue;
    const mountPoint = escaped.replaceAll("\\040", " ").replace(/\/?$/, "/");
    // Of two mounts at one point, the later hides the earlier.
    if (`${path}/`.startsWith(mountPoint) && mountPoint.length >= best.mountPoint.length) {
      best = { mountPoint, type };
    }
  }
  return best.type;
}

/** Linux has a file where macOS has a program. */
function askSystem(file: string, program: string, args: string[]): string | null {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return output(program, args);
  }
}

function output(program: string, args: string[]): string | null {
  try {
    return execFileSync(program, args, { encoding: "utf8", stdio: "pipe", timeout: 10_000 });
  } catch {
    return null;
  }
}
