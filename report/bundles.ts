// What the build has bundled for browsers.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

export type BundleName = "report.js" | "lab.html";

/** By the package's own name, which works from the sources and from the build alike. */
export function bundlePath(name: BundleName): string {
  const manifest = createRequire(import.meta.url).resolve("loglab/package.json");
  return join(dirname(manifest), "dist", "bundles", name);
}

export function readBundle(name: BundleName): string {
  return readFileSync(bundlePath(name), "utf8");
}
