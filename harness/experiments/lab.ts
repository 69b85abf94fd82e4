// `loglab lab`. The build has made the page from lab/, so this only puts it in place.

import { readBundle } from "../../report/bundles.ts";
import { writeOutputs } from "./export/write-outputs.ts";

export function writeLab(path: string, force: boolean): void {
  const isOurs = (text: string) => text.includes('<meta name="generator" content="loglab lab">');
  writeOutputs([{ path, text: readBundle("lab.html") }], { force, inputs: [], isOurs });
}
