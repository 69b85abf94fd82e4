// Runs one of our programs in a fresh process, hears its messages, and kills it if it hangs.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { availableParallelism } from "node:os";
import { delimiter } from "node:path";
import { createInterface } from "node:readline";
import type { Duplex } from "node:stream";
import { fileURLToPath } from "node:url";
import { messageOf } from "../../engines/errors.ts";
import { killChild } from "../../engines/adapters/plug-ins/process-tree.ts";
import { escapeText } from "../../results/format.ts";
import { endWithUs, type Leftovers, NODE } from "./children.ts";
import { findServer } from "./designs.ts";
import { complaintIn, describeExit, MESSAGE_DESCRIPTOR, type Message } from "./supervised.ts";
import { withoutPassword } from "./server-url.ts";
import type {
  ErrandOutcome,
  Failure,
  ServerErrand,
  TrialOutcome,
  TrialTask,
} from "./trial-task.ts";

export const TRIAL_PROGRAM = fileURLToPath(new URL("./trial-process.js", import.meta.url));
const ERRAND_PROGRAM = fileURLToPath(new URL("./server-errand-process.js", import.meta.url));
/** Where a plug-in's `require("loglab")` looks last. */
const NODE_PATH = fileURLToPath(new URL("./modules/node-path", import.meta.url));
/** Node gives V8 four threads to compile and collect on. On a small machine they push the trial off its core. */
const HELPER_THREADS = Math.min(4, Math.max(1, availableParallelism() - 1));
const KEPT_ERROR_CHARACTERS = 8000;
/** A daemon that got away may hold standard error open for ever. */
const LAST_WORDS_MS = 1000;

export interface Supervision {
  /** A trial that gives no sign of life for this long has hung. */
  timeoutMs: number;
  /** Kills the trial. */
  signal: AbortSignal;
  onActivity: (activity: string) => void;
  leftovers?: Leftovers;
  /** Answers `askRun`. The process stands still meanwhile, which is not held against it. */
  onQuestion?: (question: unknown) => Promise<unknown>;
  /** The words that start Node, such as a tracer's and then Node's own. It ends with its outcome. */
  launcher?: readonly string[];
  onSpawn?: (pid: number) => void;
}

/** A trial that ends well has removed what it made on a user's server. After any other, we do. */
export async function superviseTrial<Outcome extends TrialOutcome = TrialOutcome>(
  task: TrialTask,
  supervision: Supervision,
  program = TRIAL_PROGRAM,
): Promise<Outcome | Failure> {
  const { timeoutMs } = supervision;
  const address = task.server?.address;
  const errand = address && ({ kind: "remove", design: task.design, address, task } as const);
  const leftovers = {
    folder: task.server && task.dir,
    removal: errand ? { errand, timeoutMs } : undefined,
  };
  const outcome = await supervise<Outcome>(program, task, { ...supervision, leftovers });
  if (outcome.status === "ok" || !errand) return outcome;
  const removal = await runErrand(errand, timeoutMs);
  if (removal.status === "failed") {
    // Said at once, since a trial that was interrupted is not kept.
    const place = `${address.host}:${address.port}`;
    const stem = findServer(task.design)!.stemOf?.(task.server!) ?? task.server!.prefix;
    const warning = `Could not remove what begins with ${stem} from ${place}: ${removal.reason}`;
    console.error(escapeText(warning));
  }
  const failure = outcome as Failure;
  return { ...failure, reason: withoutPassword(failure.reason, address) };
}

/** An interruption does not stop it. */
export async function runErrand(errand: ServerErrand, timeoutMs: number): Promise<ErrandOutcome> {
  const input = JSON.stringify(errand);
  const ended = await runChild<ErrandOutcome>([ERRAND_PROGRAM], input, { timeoutMs });
  if (ended.outcome?.status === "ok") return ended.outcome;
  const reason = withoutPassword(ended.outcome?.reason ?? ended.problem, errand.address);
  return { status: "failed", reason, isFinding: false };
}

/** Gives the outcome that the program sent for its task, or else why there is none. */
export async function supervise<Outcome>(
  program: string,
  task: object,
  supervision: Supervision,
): Promise<Outcome | Failure> {
  let activity = "starting";
  const { outcome, problem } = await runChild<Outcome>(
    [`--v8-pool-size=${HELPER_THREADS}`, program],
    JSON.stringify({ ...task, timeoutMs: supervision.timeoutMs }),
    { ...supervision, onActivity: (next) => supervision.onActivity((activity = next)) },
  );
  return (
    outcome ?? { status: "failed", reason: `${problem} (during ${activity})`, isFinding: false }
  );
}

export interface ChildOptions<Progress> extends Partial<Supervision> {
  cwd?: string | undefined;
  onProgress?: (progress: Progress) => void;
  /** Counts `timeoutMs` from the first message, for a program that sends one before an engine runs. */
  hasUntimedStart?: boolean;
}

export interface Ended<Outcome> {
  /** Absent if it did not start. */
  pid?: number | undefined;
  outcome: Outcome | null;
  killedBy: string | null;
  /** How it ended, such as "its process exited with code 1", with its last complaint. */
  problem: string;
}

/** `nodeArguments` end with the program. However it ends, it and its children are gone on return. */
export async function runChild<Outcome, Progress = never>(
  nodeArguments: readonly string[],
  input: string | Uint8Array,
  {
    timeoutMs,
    signal,
    onActivity,
    onQuestion,
    onProgress,
    hasUntimedStart,
    cwd,
    leftovers,
    launcher,
    onSpawn,
  }: ChildOptions<Progress>,
): Promise<Ended<Outcome>> {
  if (signal?.aborted) return { outcome: null, killedBy: null, problem: "it was interrupted" };
  // Loading extra certificates would slow every start.
  const { NODE_EXTRA_CA_CERTS: _, ...env } = process.env;
  env.NODE_PATH = env.NODE_PATH ? env.NODE_PATH + delimiter + NODE_PATH : NODE_PATH;
  // The flag overrides NODE_OPTIONS. Detached, so that Ctrl-C reaches only us, who then know why it ended.
  const [first = NODE, ...rest] = launcher ?? [];
  const child = spawn(first, [...rest, "--unhandled-rejections=throw", ...nodeArguments], {
    cwd,
    env,
    stdio: ["pipe", "ignore", "pipe", "pipe"],
    detached: true,
  });
  endWithUs(child, "kill", leftovers);
  if (child.pid !== undefined) onSpawn?.(child.pid);
  const kill = () => killChild(child);
  signal?.addEventListener("abort", kill);

  let hang: string | null = null;
  let isWaitingForUs = false;
  let watchdog: NodeJS.Timeout | undefined;
  const noteLife = () => {
    if (timeoutMs === undefined) return;
    watchdog?.refresh();
    watchdog ??= setTimeout(() => {
      if (isWaitingForUs) return noteLife();
      hang = `it hung: no progress for ${timeoutMs / 1000} s; see --timeout`;
      kill();
    }, timeoutMs);
  };
  if (!hasUntimedStart) noteLife();

  let errorText = "";
  child.stderr!.setEncoding("utf8").on("data", (text: string) => {
    errorText = (errorText + text).slice(-KEPT_ERROR_CHARACTERS);
  });
  child.once("exit", () => setTimeout(() => child.stderr!.destroy(), LAST_WORDS_MS).unref());

  let outcome: Outcome | null = null;
  const channel = child.stdio[MESSAGE_DESCRIPTOR] as Duplex;
  const answer = async (question: unknown) => {
    isWaitingForUs = true;
    const reply = await onQuestion?.(question);
    isWaitingForUs = false;
    if (!channel.writable) return;
    noteLife();
    channel.write(`${JSON.stringify(reply ?? null)}\n`);
  };
  // An answer may find the process gone, and then its exit says why.
  const lines = createInterface({ input: channel.on("error", () => {}) }).on("error", () => {});
  lines.on("line", (line) => {
    const message = parseMessage<Outcome>(line);
    noteLife();
    if (message === null) return;
    if ("outcome" in message) outcome ??= message.outcome;
    else if ("question" in message) void answer(message.question);
    else if ("progress" in message) onProgress?.(message.progress as Progress);
    else onActivity?.(message.activity);
    // A tracer would wait for any daemon that an engine has left.
    if (outcome !== null && launcher !== undefined) kill();
  });
  // If the process dies before it has read its task, its exit says why.
  child.stdin!.on("error", () => {}).end(input);

  try {
    const [code, killedBy] = (await once(child, "close")) as [number | null, string | null];
    const ending = killedBy === null ? describeExit(code) : `was killed by ${killedBy}`;
    const complaint = complaintIn(errorText);
    const problem = hang ?? `its process ${ending}${complaint === null ? "" : `: ${complaint}`}`;
    return { pid: child.pid, outcome, killedBy, problem };
  } catch (error) {
    const problem = `its process could not be started: ${messageOf(error)}`;
    return { outcome: null, killedBy: null, problem };
  } finally {
    clearTimeout(watchdog);
    signal?.removeEventListener("abort", kill);
  }
}

/** Null for the half line that a killed process may leave. */
function parseMessage<Outcome>(line: string): Message<Outcome> | null {
  try {
    return JSON.parse(line) as Message<Outcome>;
  } catch {
    return null;
  }
}
