import { resolve } from "node:path";
import { renderReport } from "../../report/render.ts";
import { loadRun, RunFolderError, saveReport } from "../../results/run-folder.ts";
import { InputError } from "../../workloads/input-error.ts";

export async function reportCommand(folder: string): Promise<void> {
  try {
    const html = await renderReport(loadRun(folder));
    console.log(`Report: ${saveReport(resolve(folder), html)}`);
  } catch (error) {
    throw error instanceof RunFolderError ? new InputError(error.message) : error;
  }
}
