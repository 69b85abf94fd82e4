// The second step of `npm run build`: bundles what runs in a browser.

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { build } from "rolldown";
import { type BundleName, bundlePath } from "../../report/bundles.ts";

async function script(input: string): Promise<string> {
  const { output } = await build({
    input,
    platform: "browser",
    write: false,
    output: { format: "iife", minify: true },
  });
  return output[0].code;
}

function write(name: BundleName, text: string): void {
  mkdirSync(dirname(bundlePath(name)), { recursive: true });
  writeFileSync(bundlePath(name), text);
}

write("report.js", await script("report/page/main.ts"));
