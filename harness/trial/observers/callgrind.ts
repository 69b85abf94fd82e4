// Counts a process's instructions, by function, with Valgrind's tool callgrind. The count does not
// depend on what else the machine is doing.

import { execFile, spawnSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";

/** Instructions by the name of the function in which they ran. */
export type Profile = Map<string, number>;

/**
 * With these, V8 does the same work on every run. The optimizer is off, since the moment at which it
 * sets in would move by chance with any change of the code.
 */
export const PREDICTABLE_NODE = [
  ...["--predictable", "--single-threaded", "--hash-seed=1", "--random-seed=1"],
  ...["--no-opt", "--no-maglev", "--no-sparkplug", "--no-flush-bytecode"],
  ...["--no-incremental-marking", "--min-semi-space-size=64", "--max-semi-space-size=64"],
  // The addresses of compiled functions, for their names.
  ...["--perf-basic-prof", "--no-logfile-per-isolate", "--logfile=/dev/null"],
];

/**
 * For the process to set once it has loaded its modules, which Valgrind runs much sooner interpreted.
 * Each function then gets machine code of its own, and so a name in the profile.
 */
export const COMPILE_EVERY_FUNCTION = ["--sparkplug", "--always-sparkplug"];

/** A collection falls into one phase or the next by chance too. */
const COLLECTOR = "v8::internal::Heap::CollectGarbage(*";

let obstacle: string | null | undefined;

/** Null if instructions can be counted here. Otherwise why not, and what to do. */
export function whyNoValgrind(): string | null {
  if (obstacle !== undefined) return obstacle;
  const isMissing = spawnSync("valgrind", ["--version"]).status !== 0;
  return (obstacle = isMissing
    ? 'Valgrind is not installed; on Linux, "apt install valgrind" gets it'
    : null);
}

/** Its files go into `folder`. It counts nothing until it is told to, which makes the start quick. */
export class Callgrind {
  readonly #folder: string;
  /** By process. */
  readonly #dumps = new Map<number, number>();

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** To put before a command. */
  get words(): string[] {
    // Valgrind would read a percent sign in the folder's name as a pattern.
    const path = join(this.#folder.replaceAll("%", "%%"), "profile.%p");
    return [
      ...["valgrind", "-q", "--tool=callgrind", "--trace-children=yes", "--instr-atstart=no"],
      ...[`--toggle-collect=${COLLECTOR}`, "--collect-atstart=yes", "--separate-recs=1"],
      ...["--compress-strings=no", "--compress-pos=no", "--dump-line=no"],
      ...[`--callgrind-out-file=${path}`, this.#channel],
    ];
  }

  /** The process must be waiting, both now and at `end`. */
  async begin(pid: number): Promise<void> {
    await this.#tell(pid, this.#dumps.has(pid) ? ["zero"] : ["instrumentation", "on"]);
    this.#dumps.set(pid, this.#dumps.get(pid) ?? 0);
  }

  /** What has run since `begin`. */
  async end(pid: number): Promise<Profile> {
    await this.#tell(pid, ["dump"]);
    const number = this.#dumps.get(pid)! + 1;
    this.#dumps.set(pid, number);
    const dump = readFileSync(join(this.#folder, `profile.${pid}.${number}`), "utf8");
    return profileOf(dump, compiledFunctions(pid));
  }

  /** V8 leaves its list of functions in a place of its own choosing. */
  clear(pid: number): void {
    rmSync(perfMapPath(pid), { force: true });
  }

  get #channel(): string {
    return `--vgdb-prefix=${join(this.#folder, "vgdb")}`;
  }

  async #tell(pid: number, command: string[]): Promise<void> {
    const words = [this.#channel, `--pid=${pid}`, "--max-invoke-ms=1", ...command];
    await promisify(execFile)("vgdb", words, { timeout: 60_000 });
  }
}

interface CompiledFunction {
  start: number;
  end: number;
  name: string;
}

/** `compiled` names the functions that callgrind knows only by their addresses. */
export function profileOf(dump: string, compiled: readonly CompiledFunction[]): Profile {
  const profile: Profile = new Map();
  let [current, isOfCallee] = ["", false];
  for (const line of dump.split("\n")) {
    if (line.startsWith("fn=")) {
      const name = line.slice("fn=".length);
      const address = name.startsWith("0x") ? parseInt(name, 16) : null;
      const holds = ({ start, end }: CompiledFunction) => start <= address! && address! < end;
      current = address === null ? name : (compiled.findLast(holds)?.name ?? UNNAMED);
    } else if (/^\d/.test(line) && !isOfCallee) {
      profile.set(current, (profile.get(current) ?? 0) + Number(line.split(" ")[1] ?? 0));
    }
    // The cost on the line after a call is that of the function called, which has lines of its own.
    isOfCallee = line.startsWith("calls=");
  }
  return profile;
}

const UNNAMED = "code without symbols";

function perfMapPath(pid: number): string {
  return `/tmp/perf-${pid}.map`;
}

/** A name has no file or line, so that it is the same in another version of the code. */
function compiledFunctions(pid: number): CompiledFunction[] {
  let text = "";
  try {
    text = readFileSync(perfMapPath(pid), "utf8");
  } catch {
    // Only Node writes one.
  }
  const entries = text.matchAll(/^(?:0x)?([\da-f]+) ([\da-f]+) JS:\W?(\S*)/gm);
  return Array.from(entries, ([, address, size, name]) => {
    const start = parseInt(address!, 16);
    return { start, end: start + parseInt(size!, 16), name: name || "(anonymous)" };
  });
}

/** A JVM compiles on threads of its own, by the clock, so its counts never repeat. */
export function runsOnJvm(pid: number): boolean {
  try {
    return readFileSync(`/proc/${pid}/maps`, "utf8").includes("/libjvm.so");
  } catch {
    return false;
  }
}
