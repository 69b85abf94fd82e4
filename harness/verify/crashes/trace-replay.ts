// Replays another program's system calls on a disk in memory, which then knows what a power cut could
// take. This is the method of the ALICE study (Pillai and others, OSDI 2014).

import { dirname, relative } from "node:path";
import type { DiskFile } from "../../../engines/disk/disk.ts";
import { MemoryDisk } from "../../../engines/disk/memory-disk.ts";
import { systemCode } from "../../../engines/errors.ts";
import { plural } from "../../../workloads/quantity-text.ts";
import { filesUnder } from "../../devices/simulated-disk.ts";
import type { FileCall } from "../../trial/observers/strace.ts";

/** The trace does not show all that the engine did, so it can prove nothing. */
export class Untraceable extends Error {}

/** Files by their paths from the traced folder, which begin with a slash. */
export type Snapshot = ReadonlyMap<string, Buffer>;

interface Entry {
  text: string;
  /** The operation that made the call, from 1. */
  step: number;
  /** What must be synced to make it last: the file for data, and the directory for a name. */
  owner: { path: string; isDirectory: boolean } | null;
  remark?: string;
}

const SHOWN_CALLS = 14;

export class TraceReplay {
  readonly disk: MemoryDisk;
  /** The files that can change without any call. */
  readonly mapped = new Set<string>();
  readonly #root: string;
  readonly #entries: Entry[] = [];

  constructor(root: string, random: () => number) {
    this.#root = root;
    this.disk = new MemoryDisk(random);
  }

  /** Returns what it did in words, or null if it changed nothing. */
  apply(call: FileCall, step: number): string | null {
    if (call.kind === "unseen") throw new Untraceable(`it uses ${call.means}`);
    // What holds the traced folder is durable already.
    if (`${this.inside(call.path)}/`.startsWith("/../")) return null;
    try {
      const entry = this.#apply(call, this.inside(call.path));
      if (entry !== null) this.#entries.push({ ...entry, step });
      return entry?.text ?? null;
    } catch (error) {
      if (typeof systemCode(error) !== "string") throw error;
      throw new Untraceable(
        `${this.#name(this.inside(call.path))} was made in a way that the trace does not show`,
      );
    }
  }

  /** Brings a mapped file up to date, as if by a write that nothing has synced. */
  catchUp(path: string, snapshot: Snapshot): void {
    if (!snapshot.has(path) || this.disk.stat(path) === null) return;
    // Its length is changed by calls, and may have been since.
    const whole = readFile(this.disk, path);
    const wanted = snapshot.get(path)!.subarray(0, whole.length);
    const known = whole.subarray(0, wanted.length);
    if (wanted.equals(known)) return;
    const differs = (byte: number, at: number) => byte !== known[at];
    const [first, last] = [wanted.findIndex(differs), wanted.findLastIndex(differs)];
    this.#withFile(path, (file) => file.write(wanted, first, last + 1 - first, first));
  }

  /** A replay that does not end with the real files has missed something. */
  checkAgainst(snapshot: Snapshot): void {
    const paths = new Set([
      ...snapshot.keys(),
      ...filesUnder(this.disk, "/").map(({ path }) => path),
    ]);
    for (const path of paths) {
      if (this.disk.stat(path) !== null && snapshot.get(path)?.equals(readFile(this.disk, path)))
        continue;
      throw new Untraceable(
        `its system calls do not account for ${this.#name(path)}, as with a relay, a container or a link`,
      );
    }
  }

  /** The latest calls, and the earliest that no sync has covered yet, with a remark on each of those. */
  describe(): string[] {
    const lines = this.#entries.map(({ text, step, owner, remark }) => {
      const missing = owner && `${owner.isDirectory ? "its directory" : "the file"} is not synced`;
      const remarks = [remark, missing].filter(Boolean).join("; ");
      return { text: `${step}. ${text}${remarks && `  <- ${remarks}`}`, isOwed: remarks !== "" };
    });
    const earlier = lines.slice(0, -SHOWN_CALLS);
    const owed = earlier.filter(({ isOwed }) => isOwed).slice(0, SHOWN_CALLS / 2);
    const gap =
      earlier.length > owed.length
        ? [`(${plural(earlier.length - owed.length, "other call")})`]
        : [];
    return [
      ...owed.map(({ text }) => text),
      ...gap,
      ...lines.slice(-SHOWN_CALLS).map(({ text }) => text),
    ];
  }

  inside(path: string): string {
    return `/${relative(this.#root, path)}`;
  }

  #apply(call: Exclude<FileCall, { kind: "unseen" }>, path: string): Omit<Entry, "step"> | null {
    const { disk } = this;
    const name = this.#name(path);
    const ofData = (text: string) => ({ text, owner: { path, isDirectory: false } });
    const ofName = (text: string) => ({ text, owner: { path: dirname(path), isDirectory: true } });
    switch (call.kind) {
      case "map":
        this.mapped.add(path);
        return null;
      case "create":
        if (disk.stat(path) !== null) return null;
        disk.open(path, "create").close();
        return ofName(`create ${name}`);
      case "makeDirectory":
        disk.makeDirectory(path);
        return ofName(`mkdir ${name}`);
      case "remove":
      case "removeDirectory":
        disk[call.kind](path);
        this.#settle(path);
        return ofName(`remove ${name}`);
      case "rename":
        return {
          ...ofName(`rename ${name} to ${this.#name(this.inside(call.to))}`),
          ...this.#rename(path, this.inside(call.to)),
        };
      case "write": {
        const { bytes, length } = call;
        if (bytes === null) throw new Untraceable(`it copies into ${name} within the kernel`);
        const position = call.position ?? disk.stat(path)?.sizeBytes ?? 0;
        this.#withFile(path, (file) => file.write(bytes, 0, length, position));
        return ofData(`write ${plural(length, "byte")} at ${position} of ${name}`);
      }
      case "truncate":
      case "allocate": {
        const before = disk.stat(path)?.sizeBytes ?? 0;
        const sizeBytes = Math.max(call.sizeBytes, call.kind === "allocate" ? before : 0);
        this.#withFile(path, (file) => file.truncate(sizeBytes));
        return sizeBytes === before ? null : ofData(`set the length of ${name} to ${sizeBytes}`);
      }
      case "sync":
        this.#sync(path);
        return { text: `sync ${name}`, owner: null };
      case "syncAll":
        this.#syncTree("/");
        return { text: "sync the file system", owner: null };
    }
  }

  #rename(path: string, to: string): Pick<Entry, "remark"> {
    this.disk.rename(path, to);
    this.#settle(to);
    if (this.mapped.delete(path)) this.mapped.add(to);
    const unsynced = this.#entries.filter(({ owner }) => owner?.path === path);
    for (const { owner } of unsynced) owner!.path = to;
    return unsynced.length > 0 ? { remark: "renamed before its data was synced" } : {};
  }

  #sync(path: string): void {
    if (this.disk.stat(path)?.kind === "directory") this.disk.syncDirectory(path);
    else this.#withFile(path, (file) => file.sync());
    this.#settle(path);
  }

  #syncTree(path: string): void {
    this.#sync(path);
    if (this.disk.stat(path)!.kind !== "directory") return;
    for (const name of this.disk.list(path)) this.#syncTree(`${path.replace(/\/$/, "")}/${name}`);
  }

  #settle(path: string): void {
    for (const entry of this.#entries) if (entry.owner?.path === path) entry.owner = null;
  }

  #withFile(path: string, use: (file: DiskFile) => unknown): void {
    const file = this.disk.open(path, "write");
    use(file);
    file.close();
  }

  #name(path: string): string {
    return path === "/" ? "the directory that holds the store" : path.slice(1);
  }
}

export function readFile(disk: MemoryDisk, path: string): Buffer {
  const file = disk.open(path, "read");
  const bytes = Buffer.alloc(file.size());
  file.read(bytes, 0, bytes.length, 0);
  file.close();
  return bytes;
}
