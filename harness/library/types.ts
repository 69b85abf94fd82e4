// What programs see of a run. Written by hand and importing nothing, because it is kept for ever.

export interface RunOptions {
  /** `real`, a simulated device such as `hdd`, or a profile's path. */
  devices?: readonly string[];
  /** Multiplies the stores, as `--scale` does. Not in a sweep. */
  scale?: number;
  /** Trials for each engine. */
  repeat?: number;
  seed?: number;
  /** A folder on the disk under test. */
  dataDir?: string;
  /** The run folder, new or empty. By default a new one under `results/runs/`. */
  out?: string;
  /** Stops the run as Ctrl-C would. The call then rejects with the signal's reason. */
  signal?: AbortSignal;
}

export interface WorkloadOptions extends RunOptions {
  /** Each as for `--engine`, such as `btree:pageBytes=16KiB`. */
  engines?: readonly string[];
  /** Changes to the workload, as for `--set`: `{ records: "100k", "phases.scan.cache": "cold" }`. */
  set?: Readonly<Record<string, string | number | boolean | object>>;
  /** Makes the run a sweep, as for `--vary`: `{ batch: [1, 10, 100] }`. */
  vary?: Readonly<Record<string, readonly (string | number | boolean)[]>>;
  /** The page cache of a simulated device, in bytes or as in `16MiB`. */
  cache?: string | number;
}

export interface ClaimOptions extends RunOptions {
  /** Smaller experiments, as with `--quick`. */
  quick?: boolean;
}

export interface RunResults {
  /** The run folder, as an absolute path. */
  folder: string;
  /** False if the run was stopped, a trial failed, or shards are missing. */
  isComplete: boolean;
  readings: Reading[];
  warnings: RunWarning[];
  /** One for each claim and device. Empty unless the run tested claims. */
  verdicts: ClaimVerdict[];
  /** The report's figures, in its order. */
  figures(): Promise<Figure[]>;
}

/** One number, from all the trials of one engine. */
export interface Reading {
  workload: string;
  /** The point of a sweep, with sizes in bytes and times in milliseconds. */
  parameters: Record<string, string | number | boolean>;
  engine: string;
  device: string;
  phase: string;
  /** Null for a figure of the whole phase. */
  operation: string | null;
  metric: string;
  value: number;
  unit: string;
  /** At 95%. Null for a single trial, and for a percentile. */
  interval: { low: number; high: number } | null;
  source: "measured" | "counted" | "simulated";
}

/** A reason not to take some numbers at face value, or why they are missing. */
export interface RunWarning {
  kind: string;
  message: string;
  advice: string;
  /** From here on as in a `Reading`, but null or empty where it is about all of them. */
  workload: string | null;
  parameters: Reading["parameters"];
  device: string | null;
  phase: string | null;
  engines: string[];
}

type Verdict = "holds" | "fails" | "inconclusive" | "not-applicable";

export interface ClaimVerdict {
  id: string;
  device: string;
  statement: string;
  verdict: Verdict;
  /** `sentence` gives the numbers that decided the part. */
  parts: { statement: string; verdict: Verdict; sentence: string }[];
}

export interface Figure {
  /** Unique in the run, and the name of its files in `loglab report --format`. */
  name: string;
  title: string;
  /** Ends with the machine, the device and the seed. */
  caption: string;
  toSvg(): Promise<string>;
}

/** Why a run gave no results. Programs branch on `code`; the message is the command's own. */
export class RunError extends Error {
  override readonly name = "RunError";
  /** The command's exit codes 2, 1 and 3. */
  readonly code: "INVALID" | "WRONG_ANSWER" | "UNFINISHED";
  /** Where the trials that did finish are kept, for `openRun`. Null if there is no such folder. */
  readonly folder: string | null;

  constructor(code: RunError["code"], message: string, folder: string | null = null) {
    super(message);
    this.code = code;
    this.folder = folder;
  }
}
