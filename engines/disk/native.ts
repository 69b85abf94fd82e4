// The system calls that Node lacks, reached through the optional package koffi.

import { createRequire } from "node:module";

export interface NativeCalls {
  /** Takes an exclusive flock. False if another descriptor holds it. */
  tryLock(descriptor: number): boolean;
  /** Asks the kernel to drop a file's clean pages. Null where there is no such call (macOS). */
  dropCachedPages: ((descriptor: number) => void) | null;
  /**
   * Reads as much as the page cache holds from `position` on, and returns how much that was. Null if the
   * call fails for another reason, as on a file system that lacks it. Only Linux has such a call.
   */
  readCached: ((descriptor: number, target: Uint8Array, position: number) => number | null) | null;
  /** Sends part of a file to a socket within the kernel, and returns how much. Null except on Linux. */
  sendFile: ((socket: number, file: number, position: number, length: number) => number) | null;
  /** Lets go of the pages behind a shared mapping. It stays valid, and finds them again when touched. */
  releaseMappedPages(address: bigint, lengthBytes: number): void;
  /** Maps a range of a file for reading. `position` is a multiple of the page size. */
  map(descriptor: number, position: number, lengthBytes: number): Mapping;
}

export interface Mapping {
  buffer: ArrayBuffer;
  /** Any use of the memory afterwards kills the process. */
  unmap(): void;
}

const LOCK_EXCLUSIVE = 2;
const LOCK_WITHOUT_WAITING = 4;
const POSIX_FADV_DONTNEED = 4;
const RWF_NOWAIT = 8;
const MADV_DONTNEED = 4;
const PROTECTION_READ = 1;
const MAP_SHARED = 1;
const MAP_FAILED = 2n ** 64n - 1n;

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
  const buffers = koffi.pointer(koffi.struct({ base: "void *", length: "size_t" }));
  const preadv2 = isLinux
    ? libc.func("preadv2", "intptr_t", ["int", buffers, "int", "int64_t", "int"])
    : null;
  const mmap = libc.func(
    "void *mmap(void *at, size_t length, int protection, int flags, int descriptor, int64_t position)",
  );
  const munmap = libc.func("int munmap(void *at, size_t length)");
  const madvise = libc.func("int madvise(uintptr_t at, size_t length, int advice)");
  const sendfile = isLinux
    ? libc.func("intptr_t sendfile(int to, int from, int64_t *position, size_t length)")
    : null;
  return {
    sendFile:
      sendfile &&
      ((socket, file, position, length) => {
        const bytesSent = sendfile(socket, file, [position], length) as number;
        if (bytesSent < 0) throw new Error(`sendfile failed with errno ${koffi.errno()}`);
        return bytesSent;
      }),
    releaseMappedPages: (address, lengthBytes) => void madvise(address, lengthBytes, MADV_DONTNEED),
    map(descriptor, position, lengthBytes) {
      const at: unknown = mmap(
        null,
        lengthBytes,
        PROTECTION_READ,
        MAP_SHARED,
        descriptor,
        position,
      );
      const errno = koffi.errno();
      if (koffi.address(at) === MAP_FAILED) throw new Error(`mmap failed with errno ${errno}`);
      return { buffer: koffi.view(at, lengthBytes), unmap: () => void munmap(at, lengthBytes) };
    },
    tryLock(descriptor) {
      if (flock(descriptor, LOCK_EXCLUSIVE | LOCK_WITHOUT_WAITING) === 0) return true;
      const errno = koffi.errno();
      if (errno === koffi.os.errno.EAGAIN) return false;
      throw new Error(`flock failed with errno ${errno}`);
    },
    readCached:
      preadv2 &&
      ((descriptor, target, position) => {
        const buffer = { base: target, length: target.length };
        const bytesRead = preadv2(descriptor, buffer, 1, position, RWF_NOWAIT) as number;
        if (bytesRead >= 0) return bytesRead;
        return koffi.errno() === koffi.os.errno.EAGAIN ? 0 : null;
      }),
    dropCachedPages:
      advise &&
      ((descriptor) => {
        advise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
      }),
  };
}
