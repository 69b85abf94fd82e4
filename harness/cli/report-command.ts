import { resolve } from "node:path";
import { renderReport } from "../../report/render.ts";
import { loadRun, RunFolderError, saveReport } from "../../results/run-folder.ts";
import { InputError } from "../../workloads/input-error.ts";
import { EXIT } from "./exit-codes.ts";

export async function reportCommand(folder: string): Promise<number> {
  try {
    const html = await renderReport(loadRun(folder));
    console.log(`Report: ${saveReport(resolve(folder), html)}`);
    return EXIT.done;
  } catch (error) {
    throw error instanceof RunFolderError ? new InputError(error.message) : error;
  }
}
