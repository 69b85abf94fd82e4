// What a process and all its descendants do to one folder, as strace reports it.
//
//   28873 pwrite64(3</store/log>, "\x68\x69", 2, 512) = 2   ──▶   { kind: "write", path: "/store/log", … }
//
// strace writes a call's line before it lets the process go on. So while a traced process waits for
// us, the file holds every call that it has finished.

import { spawnSync } from "node:child_process";
import { closeSync, openSync, readSync } from "node:fs";
import { dirname, resolve } from "node:path";

export type FileCall =
  | { kind: "create" | "remove" | "makeDirectory" | "removeDirectory"; path: string }
  /** A null `position` is the end of the file. `bytes` are null unless the trace has the data. */
  | { kind: "write"; path: string; position: number | null; length: number; bytes: Buffer | null }
  | { kind: "truncate" | "allocate"; path: string; sizeBytes: number }
  | { kind: "rename"; path: string; to: string }
  /** Of a file or a directory. `syncAll` has the folder itself as its path. */
  | { kind: "sync" | "syncAll"; path: string }
  /** From now on, the file can change without any call. */
  | { kind: "map"; path: string }
  /** A way of doing I/O that no trace shows. */
  | { kind: "unseen"; means: string };

/** A `?` passes over a call that this kind of processor lacks. */
const CALLS =
  "?open,?creat,openat,?openat2,write,pwrite64,writev,pwritev,pwritev2,sendfile,splice,copy_file_range," +
  "fsync,fdatasync,msync,syncfs,sync,mmap,dup,?dup2,dup3,fcntl,io_submit,?io_uring_setup,epoll_create1";
/** Replaying a trace also needs every change of a name, a length or a position. */
const CALLS_FOR_REPLAY =
  "read,readv,lseek,ftruncate,truncate,fallocate,?rename,renameat,renameat2," +
  "?unlink,unlinkat,?mkdir,mkdirat,?rmdir";
const LONGEST_WRITE_BYTES = 2 ** 26;

const LINE = /^(\d+) +(\w+)\((.*)\) += (\w+)(?:<(.*)>)?/;
/** A descriptor with its path. In hexadecimal, no path or data can be taken for punctuation. */
const DESCRIPTOR = /^(\w+)<([^>]*)>(\(deleted\))?$/;
const QUOTED = /"([^"]*)"/g;

/** The words to put before a command, so that its calls go to `tracePath`. */
export function straceWords(tracePath: string, { keepsData }: { keepsData: boolean }): string[] {
  const data = keepsData
    ? ["-s", String(LONGEST_WRITE_BYTES), "-e", "raw=read,readv"]
    : ["-s", "0"];
  const calls = keepsData ? `${CALLS},${CALLS_FOR_REPLAY}` : CALLS;
  return [
    ...["strace", "-f", "--seccomp-bpf", "-qq", "-y", "-xx", "-o", tracePath, ...data],
    ...["-e", "signal=none", "-e", "status=successful", "-e", `trace=${calls}`],
  ];
}

let obstacle: string | null | undefined;

/** Null if processes can be traced here. Otherwise why not, and what to do. */
export function whyNoStrace(): string | null {
  if (obstacle !== undefined) return obstacle;
  const [program, ...words] = straceWords("/dev/null", { keepsData: true });
  const { error, status, stderr } = spawnSync(program!, [...words, "/bin/sh", "-c", ":"]);
  if (error) return (obstacle = 'strace is not installed; on Linux, "apt install strace" gets it');
  if (status === 0) return (obstacle = null);
  const complaint = stderr.toString().trim().split("\n")[0];
  return (obstacle = `strace cannot trace here (${complaint}); it needs version 5.3 or later, and in a container the capability SYS_PTRACE`);
}

/** A file that was opened for writing. Copies of its descriptor share this. */
interface OpenFile {
  position: number;
  appends: boolean;
  syncsWrites: boolean;
  /** Those that have used it. Another process may have the same number for something else. */
  threads: Set<string>;
}

/** Reads a trace while it grows. `root` must be free of symbolic links. */
export class Trace {
  readonly #tracePath: string;
  readonly #root: string;
  readonly #files = new Map<number, OpenFile>();
  readonly #mappings: { start: number; end: number; path: string }[] = [];
  readonly #lastCalls = new Map<string, string>();
  #cwd = "/";
  #readBytes = 0;
  #unfinishedLine = "";

  constructor(tracePath: string, root: string) {
    this.#tracePath = tracePath;
    this.#root = root;
  }

  /** The calls since the last time that it was asked. */
  newCalls(): FileCall[] {
    const calls: FileCall[] = [];
    const chunk = Buffer.allocUnsafe(2 ** 22);
    const descriptor = openSync(this.#tracePath, "r");
    for (let length; (length = readSync(descriptor, chunk, 0, chunk.length, this.#readBytes)); ) {
      this.#readBytes += length;
      const lines = (this.#unfinishedLine + chunk.toString("latin1", 0, length)).split("\n");
      this.#unfinishedLine = lines.pop()!;
      for (const line of lines) calls.push(...this.callsIn(line));
    }
    closeSync(descriptor);
    return calls;
  }

  callsIn(line: string): FileCall[] {
    const [, thread = "", name = "", text = "", returned = "", opened] = LINE.exec(line) ?? [];
    const before = this.#lastCalls.get(thread);
    this.#lastCalls.set(thread, name);
    // Node's event loop makes a ring for its own polling, straight after its epoll.
    if (name === "io_uring_setup" && before !== "epoll_create1") {
      return [{ kind: "unseen", means: "io_uring" }];
    }
    if (name === "io_submit") return [{ kind: "unseen", means: "asynchronous I/O (io_submit)" }];
    const call = { thread, name, text, words: text.replace(/\[.*\]/, "[]").split(", ") };
    const result = Number(returned);
    if (/^(open|creat)/.test(name)) return this.#open(call, result, decoded(opened ?? ""));
    if (/write|^(sendfile|splice|copy_file_range)/.test(name)) return this.#write(call, result);
    return [...this.#onDescriptor(call, result), ...this.#onName(call)];
  }

  #open({ thread, name, text, words }: Call, descriptor: number, path: string): FileCall[] {
    if (words[0]!.startsWith("AT_FDCWD<")) this.#cwd = decoded(DESCRIPTOR.exec(words[0]!)![2]!);
    const has = (flag: RegExp) => flag.test(name === "creat" ? "O_WRONLY|O_CREAT|O_TRUNC" : text);
    if (!this.#holds(path)) return [];
    if (has(/O_(WRONLY|RDWR)/)) {
      const flags = { appends: has(/O_APPEND/), syncsWrites: has(/O_D?SYNC/) };
      this.#files.set(descriptor, { ...flags, position: 0, threads: new Set([thread]) });
    }
    return [
      ...(has(/O_CREAT/) ? [{ kind: "create", path } as const] : []),
      ...(has(/O_TRUNC/) ? [{ kind: "truncate", path, sizeBytes: 0 } as const] : []),
    ];
  }

  #write({ thread, name, text, words }: Call, length: number): FileCall[] {
    const { path, file } = this.#target(words[/^(splice|copy)/.test(name) ? 2 : 0]!);
    if (path === null) return [];
    const given = name.startsWith("pwrite") ? Number(words[3]) : -1;
    const position = file?.appends ? null : given >= 0 ? given : (file?.position ?? null);
    if (file && given < 0) file.position += length;
    file?.threads.add(thread);
    const data = Array.from(text.matchAll(QUOTED), ([, part]) => bytesOf(part!));
    const bytes = Buffer.concat(data).subarray(0, length);
    const isSynced = file?.syncsWrites || /RWF_D?SYNC/.test(words[4] ?? "");
    return [
      { kind: "write", path, position, length, bytes: bytes.length === length ? bytes : null },
      ...(isSynced ? [{ kind: "sync", path } as const] : []),
    ];
  }

  #onDescriptor({ thread, name, text, words }: Call, result: number): FileCall[] {
    if (name === "sync") return [{ kind: "syncAll", path: this.#root }];
    if (name === "read" || name === "readv") {
      const read = this.#files.get(Number(words[0]));
      if (read?.threads.has(thread)) read.position += result;
      return [];
    }
    if (name === "msync") {
      const address = Number(words[0]);
      const mapping = this.#mappings.findLast(
        ({ start, end }) => start <= address && address < end,
      );
      return mapping && /MS_SYNC/.test(text) ? [{ kind: "sync", path: mapping.path }] : [];
    }
    const { path, file, above } = this.#target(words[name === "mmap" ? 4 : 0]!);
    if (name === "fsync" || name === "fdatasync") {
      return (path ?? above) ? [{ kind: "sync", path: path ?? above! }] : [];
    }
    if (path === null) return [];
    if (name === "syncfs") return [{ kind: "syncAll", path: this.#root }];
    if (name === "ftruncate") return [{ kind: "truncate", path, sizeBytes: Number(words[1]) }];
    if (name === "fallocate" && words[1] === "0") {
      return [{ kind: "allocate", path, sizeBytes: Number(words[2]) + Number(words[3]) }];
    }
    if (name === "mmap" && /PROT_WRITE.*MAP_SHARED/.test(text)) {
      this.#mappings.push({ start: result, end: result + Number(words[1]), path });
      return [{ kind: "map", path }];
    }
    if (file && name === "lseek") {
      file.position = result;
      file.threads.add(thread);
    }
    if (file && (name.startsWith("dup") || /F_DUPFD/.test(text))) this.#files.set(result, file);
    return [];
  }

  #onName({ name, text, words }: Call): FileCall[] {
    if (!/^(rename|unlink|mkdir|rmdir|truncate)/.test(name)) return [];
    const [path = "", to = ""] = words.flatMap((word, at) => {
      const folder = DESCRIPTOR.exec(words[at - 1] ?? "")?.[2];
      const base = folder === undefined ? this.#cwd : decoded(folder);
      return word.startsWith('"') ? resolve(base, decoded(word.slice(1, -1))) : [];
    });
    if (!this.#holds(path)) return [];
    if (name.startsWith("mkdir")) return [{ kind: "makeDirectory", path }];
    if (name === "truncate") return [{ kind: "truncate", path, sizeBytes: Number(words[1]) }];
    if (name === "rmdir" || /AT_REMOVEDIR/.test(text)) return [{ kind: "removeDirectory", path }];
    if (name.startsWith("unlink")) return [{ kind: "remove", path }];
    if (dirname(path) !== dirname(to))
      return [{ kind: "unseen", means: "a rename between directories" }];
    for (const mapping of this.#mappings) if (mapping.path === path) mapping.path = to;
    return [{ kind: "rename", path, to }];
  }

  /** `path` is null for what lies outside the folder, or has been removed. `above` holds the folder. */
  #target(word: string) {
    const [, number, hexadecimal = "", isDeleted] = DESCRIPTOR.exec(word) ?? [];
    const path = decoded(hexadecimal);
    const isOurs = !isDeleted && this.#holds(path);
    const above = path !== "" && this.#root.startsWith(path.replace(/\/?$/, "/")) ? path : null;
    return { path: isOurs ? path : null, above, file: this.#files.get(Number(number)) };
  }

  #holds(path: string): boolean {
    return `${path}/`.startsWith(`${this.#root}/`);
  }
}

interface Call {
  thread: string;
  name: string;
  /** All the arguments, and each by itself, with a list as one. */
  text: string;
  words: string[];
}

function bytesOf(escaped: string): Buffer {
  return Buffer.from(escaped.replaceAll("\\x", ""), "hex");
}

function decoded(escaped: string): string {
  return bytesOf(escaped).toString();
}
