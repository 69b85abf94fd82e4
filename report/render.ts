// A run as one HTML file that needs neither a network nor JavaScript.

import type { Run } from "../results/run.ts";
import { styleEngines } from "./engine-style.ts";
import { findingsByWorkload } from "./findings.ts";
import { METHOD_SECTION, repeatSection, warningsSection } from "./page/closing.ts";
import { html } from "./page/html.ts";
import { findingsSection, header, reportTitle } from "./page/opening.ts";
import { scripts } from "./page/scripts.ts";
import { STYLES } from "./page/styles.ts";
import { workloadSection } from "./page/workload.ts";
import { sweepSection } from "./sweep/section.ts";
import { topicsOf } from "./sweep/topics.ts";

/** The browser itself refuses any request. Vega compiles its expressions, hence the `eval`. */
const POLICY =
  "default-src 'none'; img-src data:; style-src 'unsafe-inline'; " +
  "script-src 'unsafe-inline' 'unsafe-eval'";

export async function renderReport(run: Run): Promise<string> {
  const engines = styleEngines(run.engines);
  const found = findingsByWorkload(run);
  const workloads = await Promise.all(
    run.sweep
      ? [sweepSection(run, topicsOf(run), engines)]
      : found.map((workload, index) => workloadSection(workload, index + 1, engines)),
  );
  const hasFigures = run.trials.some(({ status }) => status === "ok");
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>loglab: ${reportTitle(run)}</title>
${STYLES}
</head>
<body>
${header(run, engines)}
<main>
${findingsSection(run, found, engines)}
${workloads}
${warningsSection(run)}
${repeatSection(run)}
${METHOD_SECTION}
</main>
${hasFigures && (await scripts())}
</body>
</html>
`.markup;
}
