// Where a run happened, which its numbers mean nothing without.

import { execFileSync } from "node:child_process";
import { readFileSync, realpathSync, statSync } from "node:fs";
import * as os from "node:os";
import { nativeCalls } from "../../engines/disk/native.ts";
import { hasHardwareCrc } from "../../engines/shared/records/crc32c.ts";
import { formatBytes } from "../../results/format.ts";
import type { Machine, Warning } from "../../results/run.ts";
import { runWarning } from "../../results/warnings.ts";

const SECTOR_BYTES = 512;
const FULL_SYNC_FILE_SYSTEMS = ["apfs", "hfs"];

export function describeMachine(dataDir: string): Machine {
  return {
    cpu: os.cpus()[0]?.model.trim() ?? os.arch(),
    cores: os.availableParallelism(),
    memoryBytes: os.totalmem(),
    kernel: `${os.type()} ${os.release()}`,
    fileSystem: fileSystemAt(dataDir),
    node: process.version,
    ...diskAt(dataDir),
    isVirtual: /^flags\b.*\bhypervisor\b/m.test(systemFile("/proc/cpuinfo") ?? ""),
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

/** Where Linux describes the disk under a path. A partition's description is its parent's. */
export function diskFolders(path: string): string[] {
  const { dev } = statSync(path, { bigint: true });
  const device = `${(dev >> 8n) & 0xfffn}:${(dev & 0xffn) | ((dev >> 12n) & 0xfff00n)}`;
  return [`/sys/dev/block/${device}`, `/sys/dev/block/${device}/..`, `/sys/class/bdi/${device}`];
}

/** Null where there is no such file. */
export function systemFile(path: string): string | null {
  try {
    return readFileSync(path, "utf8").trim();
  } catch {
    return null;
  }
}

/** The kernel's flag for a spinning disk is left out, since most virtual disks set it. */
function diskAt(path: string): Pick<Machine, "disk"> {
  const fact = (file: string) =>
    diskFolders(path)
      .map((folder) => systemFile(`${folder}/${file}`))
      .find(Boolean);
  const name = /^DEVNAME=(.+)$/m.exec(fact("uevent") ?? "")?.[1];
  if (name === undefined) return {};
  const model = fact("device/model") ?? /^DRIVER=(.+)$/m.exec(fact("device/uevent") ?? "")?.[1];
  const sizeBytes = Number(fact("size")) * SECTOR_BYTES;
  return { disk: [name, model, formatBytes(sizeBytes)].filter(Boolean).join(", ") };
}

function fileSystemAt(path: string): string {
  // Linux has a file where macOS has a program.
  return fileSystemOf(realpathSync(path), systemFile("/proc/mounts") ?? output("mount", []) ?? "");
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

function output(program: string, args: string[]): string | null {
  try {
    return execFileSync(program, args, { encoding: "utf8", stdio: "pipe", timeout: 10_000 });
  } catch {
    return null;
  }
}
