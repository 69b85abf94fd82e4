// The second step of `npm run build`: bundles the script of report pages, and the lab as one file.

import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { build, type BuildOptions } from "rolldown";
import { builtInProfiles } from "../../harness/devices/load-profile.ts";
import { type BundleName, bundlePath } from "../../report/bundles.ts";
import { Html, html } from "../../report/writers/markup.ts";

const STAND_INS = resolve("lab/node-stand-ins.ts");

/** The browser itself refuses any request. */
const POLICY =
  "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'; worker-src blob:";

/** The packages whose code has gone into a script. */
const packages = new Set<string>();

async function script(input: string, options: BuildOptions = {}): Promise<string> {
  const { output } = await build({
    input,
    platform: "browser",
    write: false,
    // Our modules and the libraries only define things, so one that is not used can be left out.
    treeshake: { moduleSideEffects: false },
    // Such as an import of Node's that nothing stands in for.
    onLog: (level, log, report) => report(level === "warn" ? "error" : level, log),
    ...options,
    output: { format: "iife", minify: true },
  });
  for (const id of output[0].moduleIds) {
    const folder = /^.*\/node_modules\/[^/]+/.exec(id)?.[0];
    if (folder !== undefined) packages.add(folder);
  }
  return output[0].code;
}

function workerScript(): Promise<string> {
  const resolveId = (source: string) =>
    /^node:(?!path$)|\/real-disk\.ts$/.test(source) ? STAND_INS : null;
  return script("lab/worker.ts", {
    resolve: { alias: { "node:path": "pathe" } },
    plugins: [{ name: "stand-ins", resolveId }],
    transform: {
      define: { PROFILES: JSON.stringify(builtInProfiles()), "import.meta.url": '""' },
      inject: { Buffer: ["buffer", "Buffer"] },
    },
  });
}

async function labPage(): Promise<string> {
  const define = { WORKER: JSON.stringify(await workerScript()) };
  const code = await script("lab/page/main.tsx", { transform: { define } });
  const licences = [".", ...[...packages].sort()].map((folder) => {
    const name = readdirSync(folder).find((each) => /^licen[sc]e/i.test(each))!;
    return `${folder === "." ? "loglab" : basename(folder)}\n\n${readFileSync(join(folder, name), "utf8")}`;
  });
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="generator" content="loglab lab">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>loglab: four ways to store a log, live</title>
<style>${new Html(readFileSync("lab/page/lab.css", "utf8"))}</style>
</head>
<body>
<noscript>The lab runs its engines in JavaScript, which is turned off.</noscript>
<div id="lab"></div>
<script>${new Html(code)}</script>
<template id="licences">${licences.join("\n\n")}</template>
</body>
</html>
`.markup;
}

function write(name: BundleName, text: string): void {
  mkdirSync(dirname(bundlePath(name)), { recursive: true });
  writeFileSync(bundlePath(name), text);
}

write("lab.html", await labPage());
write("report.js", await script("report/page/main.ts", { treeshake: true }));
