import { resolve } from "node:path";
import { renderReport } from "../../report/render.ts";
import { loadRun, saveReport } from "../../results/run-folder.ts";
import { EXIT } from "./exit-codes.ts";

export async function reportCommand(folder: string): Promise<number> {
  const html = await renderReport(loadRun(folder));
  console.log(`Report: ${saveReport(resolve(folder), html)}`);
  return EXIT.done;
}
