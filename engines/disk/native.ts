// The system calls that Node lacks, reached through the optional package koffi.

import { createRequire } from "node:module";

export interface NativeCalls {
  /** Takes an exclusive flock. False if another descriptor holds it. */
  tryLock(descriptor: number): boolean;
  /** Asks the kernel to drop a file's clean pages. Null where there is no such call (macOS). */
  dropCachedPages: ((descriptor: number) => void) | null;
}

const LOCK_EXCLUSIVE = 2;
const LOCK_WITHOUT_WAITING = 4;
const POSIX_FADV_DONTNEED = 4;

let loaded: NativeCalls | null | undefined;

/** Null where koffi is not installed or has no build for this platform. */
export function nativeCalls(): NativeCalls | null {
  if (loaded === undefined) {
    try {
      loaded = bindLibc();
    } catch {
      loaded = null;
    }
  }
  return loaded;
}

function bindLibc(): NativeCalls {
  const koffi = createRequire(import.meta.url)("koffi") as typeof import("koffi");
  const isLinux = process.platform === "linux";
  const libc = koffi.load(isLinux ? "libc.so.6" : "libSystem.B.dylib");
  const flock = libc.func("int flock(int descriptor, int operation)");
  const advise = isLinux
    ? libc.func("int posix_fadvise(int descriptor, int64_t start, int64_t length, int advice)")
    : null;
  return {
    tryLock(descriptor) {
      if (flock(descriptor, LOCK_EXCLUSIVE | LOCK_WITHOUT_WAITING) === 0) return true;
      const errno = koffi.errno();
      if (errno === koffi.os.errno.EAGAIN) return false;
      throw new Error(`flock failed with errno ${errno}`);
    },
    dropCachedPages:
      advise &&
      ((descriptor) => {
        advise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
      }),
  };
}
