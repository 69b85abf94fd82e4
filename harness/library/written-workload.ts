// A workload that is an object reaches the command as a file.

import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { html } from "../../report/writers/markup.ts";
import { loadRun, saveReport, saveRun } from "../../results/run-folder.ts";
import { shellCommand } from "../../results/format.ts";
import type { Finished } from "./command.ts";
import { RunError } from "./run-error.ts";

const FILE = "workload.json";

export async function withWorkloadFile(
  workload: object,
  run: (path: string) => Promise<Finished>,
): Promise<Finished> {
  const text = textOf(workload);
  // The command wants an empty run folder, so the file can only move in afterwards.
  const lodging = mkdtempSync(join(tmpdir(), "loglab-workload-"));
  const path = join(lodging, FILE);
  // The caller has never seen the file, so its lines and columns would mean nothing.
  const unfiled = (message: string) =>
    message.replaceAll(path, FILE).replace(/\bworkload\.json(:\d+)*/g, "workload");
  try {
    writeFileSync(path, text);
    const { folder, notices } = await run(path);
    moveIn(folder, path, text);
    return { folder, notices: notices.map(unfiled) };
  } catch (error) {
    if (!(error instanceof RunError)) throw error;
    if (error.folder !== null) moveIn(error.folder, path, text);
    throw new RunError(error.code, unfiled(error.message), error.folder);
  } finally {
    rmSync(lodging, { recursive: true, force: true });
  }
}

function textOf(workload: object): string {
  // A file's paths start at its own folder, and an object's should start where its caller stands.
  const anchored = (key: string, value: unknown) => {
    if (typeof value === "number" && !Number.isFinite(value)) return String(value);
    return /^(payload)?file$/i.test(key) && typeof value === "string" ? resolve(value) : value;
  };
  try {
    return `${JSON.stringify(workload, anchored, 2)}\n`;
  } catch (error) {
    throw new RunError("INVALID", `workload must be plain data: ${(error as Error).message}`);
  }
}

/** Keeps the file with the run, and points the command that repeats the run at it. */
function moveIn(folder: string, path: string, text: string): void {
  const kept = join(folder, FILE);
  writeFileSync(kept, text);
  const run = loadRun(folder);
  const command = run.command.replace(shellCommand([path]), () => shellCommand([kept]));
  saveRun(folder, { ...run, command });
  const report = join(folder, "report.html");
  if (!existsSync(report)) return;
  const page = readFileSync(report, "utf8");
  saveReport(
    folder,
    page.replaceAll(html`${run.command}`.markup, () => html`${command}`.markup),
  );
}
