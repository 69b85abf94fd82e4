// Starting a private server: finding its program and free ports, and waiting until it answers.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { accessSync, closeSync, constants, openSync, readFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { EngineError, messageOf } from "../../errors.ts";
import { killChild } from "../plug-ins/process-tree.ts";

const START_DEADLINE_MS = 120_000;
const RETRY_MS = 50;
const QUOTED_LINES = 8;
/** Packages put servers here, which an ordinary user's PATH may lack. */
const SYSTEM_FOLDERS = ["/usr/sbin", "/usr/local/sbin"];

/** The path of the first of these programs that is installed. */
export function findProgram(...names: string[]): string | null {
  const folders = [...(process.env.PATH ?? "").split(delimiter), ...SYSTEM_FOLDERS].filter(Boolean);
  const paths = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  return paths.find(isExecutable) ?? null;
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Different ports on loopback, on which nothing listens just now. */
export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

export interface ProcessRequest {
  /** For messages. Its output goes to `dir/NAME.out`. */
  name: string;
  program: string;
  /** Anyone on the machine can read these, so a password belongs in a file. */
  args: readonly string[];
  dir: string;
  /** In place of our own environment. */
  env?: NodeJS.ProcessEnv;
}

export interface ServerProcess {
  pid: number;
  /** Tries `ask` until it resolves. If the process exits first or takes too long, it is killed and quoted. */
  untilAnswers(ask: () => Promise<unknown>, heartbeat: () => void): Promise<void>;
  /** For a step that prepares a server's files. Rejects unless it exits with 0. */
  untilDone(heartbeat: () => void): Promise<void>;
  /** SIGKILL, for it and all that it started. Resolves when it has gone. */
  kill: () => Promise<void>;
}

/** It stays in our process group, so that whatever ends the trial ends it too. */
export async function startProcess(request: ProcessRequest): Promise<ServerProcess> {
  const { name, program, args, dir, env } = request;
  // A file, since a pipe would stall the server whenever we are too busy to read.
  const outputPath = join(dir, `${name}.out`);
  const output = openSync(outputPath, "a");
  const child = spawn(program, args, { cwd: dir, env, stdio: ["ignore", output, output] });
  closeSync(output);
  await once(child, "spawn");
  const exited = once(child, "exit");
  const ending = () => child.signalCode ?? child.exitCode;
  const kill = async () => {
    killChild(child);
    await exited;
  };
  const failure = async (problem: string) => {
    await kill();
    const lines = readFileSync(outputPath, "utf8").trim().split("\n").slice(-QUOTED_LINES);
    return new EngineError("IO", `${name} ${problem}. Its last output: ${lines.join(" | ")}`);
  };
  const deadline = performance.now() + START_DEADLINE_MS;
  const tooLate = `within ${START_DEADLINE_MS / 1000} s`;

  return {
    pid: child.pid!,
    kill,
    async untilAnswers(ask, heartbeat) {
      for (; ending() === null; await sleep(RETRY_MS)) {
        heartbeat();
        try {
          await ask();
          return;
        } catch (error) {
          if (performance.now() < deadline) continue;
          throw await failure(`did not answer ${tooLate} (${messageOf(error)})`);
        }
      }
      throw await failure(`exited with ${ending()} before it answered`);
    },
    async untilDone(heartbeat) {
      for (; ending() === null; await sleep(RETRY_MS)) {
        heartbeat();
        if (performance.now() > deadline) throw await failure(`did not finish ${tooLate}`);
      }
      if (ending() !== 0) throw await failure(`exited with ${ending()}`);
    },
  };
}
