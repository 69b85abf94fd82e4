// Runs the built program, as a user would. `npm test` builds it first.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";

export const PROGRAM = fileURLToPath(new URL("../../dist/harness/cli/main.js", import.meta.url));

/** `shellFirst` runs in a shell before it, and it gets `signal` when standard error matches `stopAt`. */
export async function loglab(cwd, args, { shellFirst = ":", stopAt, signal = "SIGINT" } = {}) {
  const { NODE_EXTRA_CA_CERTS: _, ...env } = process.env;
  const command = ["-c", `${shellFirst}; exec "$@"`, "bash", process.execPath, PROGRAM, ...args];
  const child = spawn("bash", command, { cwd, env });
  const result = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => {
    result.stdout += text;
  });
  child.stderr.setEncoding("utf8").on("data", (text) => {
    result.stderr += text;
    // Only once: a second signal could find Node on its way out, with its handlers gone.
    if (!child.killed && stopAt?.test(result.stderr)) child.kill(signal);
  });
  const [code] = await once(child, "close");
  return { ...result, code };
}
