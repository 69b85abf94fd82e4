// A second opinion on the probes. fio bypasses the page cache, which they go through.

import { execFile } from "node:child_process";
import { basename, dirname } from "node:path";
import { promisify } from "node:util";
import { z } from "zod";
import { systemCode } from "../../../engines/errors.ts";
import { endWithUs } from "../../trial/children.ts";
import type { FigureName, Figures } from "../../devices/profile.ts";
import { READER_THREADS } from "./disk-under-test.ts";

export interface CrossCheck {
  /** Why there are no rows, or null if fio ran. */
  skipped: string | null;
  rows: { what: string; unitOf: FigureName; ours: number; fio: number }[];
}

const direction = z.object({ bw_bytes: z.number(), iops: z.number().positive() });
const anyDirection = direction.extend({ iops: z.number() });
const outputSchema = z.object({
  jobs: z.tuple([z.object({ read: anyDirection, write: anyDirection })]),
});

interface Job {
  what: string;
  unitOf: FigureName;
  flags: string[];
  ours(figures: Figures): number;
  theirs(result: z.infer<typeof direction>): number;
}

const queueEngine = process.platform === "linux" ? "libaio" : "posixaio";
const queued = (depth: number): string[] => [`--ioengine=${queueEngine}`, `--iodepth=${depth}`];

const JOBS: Job[] = [
  {
    what: "Sequential reads",
    unitOf: "readBytesPerSecond",
    flags: ["--rw=read", "--bs=1m", ...queued(2)],
    ours: (figures) => figures.readBytesPerSecond,
    theirs: (result) => result.bw_bytes,
  },
  {
    what: "Sequential writes",
    unitOf: "writeBytesPerSecond",
    flags: ["--rw=write", "--bs=1m", "--fdatasync=32", ...queued(READER_THREADS)],
    ours: (figures) => figures.writeBytesPerSecond,
    theirs: (result) => result.bw_bytes,
  },
  {
    what: "One random read",
    unitOf: "readLatencyMs",
    flags: ["--rw=randread", "--bs=4k", "--ioengine=psync"],
    ours: (figures) => figures.readLatencyMs,
    theirs: (result) => 1000 / result.iops,
  },
  {
    what: "One random write, synced",
    unitOf: "writeLatencyMs",
    flags: ["--rw=randwrite", "--bs=4k", "--ioengine=psync", "--fdatasync=1"],
    ours: (figures) => figures.writeLatencyMs + figures.flushMs,
    theirs: (result) => 1000 / result.iops,
  },
  {
    what: "Queued random reads a second",
    unitOf: "readIops",
    flags: ["--rw=randread", "--bs=4k", ...queued(READER_THREADS)],
    ours: (figures) => figures.readIops,
    theirs: (result) => result.iops,
  },
  {
    what: "Queued random writes a second",
    unitOf: "writeIops",
    flags: ["--rw=randwrite", "--bs=4k", "--fdatasync=4096", ...queued(READER_THREADS)],
    ours: (figures) => figures.writeIops,
    theirs: (result) => result.iops,
  },
];

/** Runs fio with some flags, and gives what it printed. */
export type RunFio = (flags: string[]) => Promise<string>;

export async function crossCheck(figures: Figures, runFio: RunFio): Promise<CrossCheck> {
  const rows: CrossCheck["rows"] = [];
  try {
    for (const job of JOBS) {
      const output = await runFio(job.flags);
      // Its notes, if any, come before the JSON.
      const [{ read, write }] = outputSchema.parse(
        JSON.parse(output.slice(output.indexOf("{"))),
      ).jobs;
      const fio = job.theirs(direction.parse(read.iops > 0 ? read : write));
      rows.push({ what: job.what, unitOf: job.unitOf, ours: job.ours(figures), fio });
    }
    return { skipped: null, rows };
  } catch (error) {
    return { skipped: whyFailed(error), rows: [] };
  }
}

/** The file must exist. A name without its folder spares it fio's reading of colons as separators. */
export function fioOn(path: string, signal: AbortSignal): RunFio {
  const common = ["--name=check", `--filename=${basename(path)}`, "--direct=1", "--thread"];
  const timing = ["--time_based", "--runtime=1500ms", "--output-format=json"];
  const options = { cwd: dirname(path), signal, timeout: 60_000, killSignal: "SIGKILL" } as const;
  return async (flags) => {
    const running = promisify(execFile)("fio", [...common, ...timing, ...flags], options);
    endWithUs(running.child);
    return (await running).stdout;
  };
}

function whyFailed(error: unknown): string {
  if (systemCode(error) === "ENOENT") return "fio is not installed";
  const { stderr = "" } = error as { stderr?: string };
  return `fio failed: ${stderr.trim().split("\n")[0] || "it gave no result that loglab can read"}`;
}
