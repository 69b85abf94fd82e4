import { createRequire } from "node:module";

// By the package's own name, which works from the sources and from the build alike.
export const VERSION = (
  createRequire(import.meta.url)("loglab/package.json") as { version: string }
).version;
