// A file that says which process is using a folder, so that another can tell whether it still is.
// The two may be in different containers, or on different hosts that share a disk.

import * as fs from "node:fs";
import { hostname } from "node:os";
import { basename, dirname } from "node:path";
import { z } from "zod";
import { nativeCalls } from "../../engines/disk/native.ts";
import { systemCode } from "../../engines/errors.ts";
import { bootId, fileSystemAt } from "../experiments/machine.ts";

/** Only one kernel at a time can have these mounted. */
const LOCAL_FILE_SYSTEMS = /^(ext\d|xfs|btrfs|zfs|f2fs|apfs|hfs|overlay)$/;

const ownerSchema = z.object({
  /** The name that the folder had. Under another it is somebody's copy. */
  folder: z.string(),
  host: z.string(),
  /** Containers share it, and hosts never do. */
  boot: z.string().nullable(),
  pidNamespace: z.string().nullable(),
  pid: z.number().int().positive(),
  /** The device on which the process holds a lock on this file. Null if it could take none. */
  lockedOn: z.number().nullable(),
});

type Owner = z.infer<typeof ownerSchema>;

interface OwnerState {
  /** `gone` needs proof, so a process that is merely suspended is never taken for dead. */
  life: "alive" | "gone" | "unknown";
  folder: string;
  host: string;
}

/** Throws EEXIST if the file is there. The function that it returns unlocks and removes it. */
export function takeOwnership(path: string): () => void {
  const descriptor = fs.openSync(path, "wx");
  const giveUp = () => {
    fs.closeSync(descriptor);
    fs.rmSync(path, { force: true });
  };
  try {
    const owner: Owner = {
      folder: basename(dirname(path)),
      host: hostname(),
      boot: bootId(),
      pidNamespace: pidNamespace(),
      pid: process.pid,
      lockedOn: tryLock(descriptor) ? fs.fstatSync(descriptor).dev : null,
    };
    fs.writeFileSync(descriptor, JSON.stringify(owner));
    fs.fsyncSync(descriptor);
  } catch (error) {
    giveUp();
    throw error;
  }
  return giveUp;
}

/** Null if there is no such file, or it is not one of these, or not yet. */
export function ownerOf(path: string): OwnerState | null {
  let descriptor: number | undefined;
  try {
    // NFS locks only what is open for writing.
    descriptor = fs.openSync(path, fs.constants.O_RDWR | fs.constants.O_NOFOLLOW);
    if (!fs.fstatSync(descriptor).isFile()) return null;
    const owner = ownerSchema.parse(JSON.parse(fs.readFileSync(descriptor, "utf8")));
    return { life: lifeOf(owner, path, descriptor), folder: owner.folder, host: owner.host };
  } catch {
    return null;
  } finally {
    if (descriptor !== undefined) fs.closeSync(descriptor);
  }
}

function lifeOf(owner: Owner, path: string, descriptor: number): OwnerState["life"] {
  const isFree = tryLock(descriptor);
  if (isFree === false) return "alive";
  if (owner.boot === null || bootId() === null) return "unknown";
  // A free lock says nothing of another kernel, since a network file system may keep locks to itself.
  if (owner.boot !== bootId()) {
    const hasRestarted = owner.host === hostname() && LOCAL_FILE_SYSTEMS.test(fileSystemAt(path));
    return hasRestarted ? "gone" : "unknown";
  }
  if (isFree && owner.lockedOn === fs.fstatSync(descriptor).dev) return "gone";
  if (owner.pidNamespace !== pidNamespace()) return "unknown";
  return isRunning(owner.pid) ? "alive" : "gone";
}

/** Null without koffi, or on a file system that has no locks. */
function tryLock(descriptor: number): boolean | null {
  try {
    return nativeCalls()?.tryLock(descriptor) ?? null;
  } catch {
    return null;
  }
}

function pidNamespace(): string | null {
  const path = "/proc/self/ns/pid";
  return fs.existsSync(path) ? fs.readlinkSync(path) : null;
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return systemCode(error) !== "ESRCH";
  }
}
