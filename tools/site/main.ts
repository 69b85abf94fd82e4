// `npm run site`: builds the static site into ./site.

import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import { EXIT } from "../../harness/cli/exit-codes.ts";
import { InputError } from "../../workloads/input-error.ts";
import { siteFiles } from "./site.ts";
import { checkReplaceable, writeSite } from "./site-folder.ts";

const root = dirname(createRequire(import.meta.url).resolve("loglab/package.json"));
const folder = resolve("site");

try {
  if (process.argv.length > 2) {
    throw new InputError("npm run site takes no arguments. It writes the folder ./site.");
  }
  checkReplaceable(folder);
  const files = await siteFiles(root);
  writeSite(folder, files);
  console.log(`Site: ${join(folder, "index.html")} (${files.size} files)`);
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  console.error(error.message);
  process.exitCode = EXIT.badInput;
}
