// `npm run reference`: runs the claims and the tour, and rewrites results/reference and the manual's scoreboard.
// Given the folders of such runs, it takes those.

import { readFileSync, writeFileSync } from "node:fs";
import { loadRun } from "../../results/run-folder.ts";
import { withTrialWarnings } from "../../results/warnings.ts";
import { runClaims, runWorkload } from "../../harness/library/api.ts";
import { withVerdictsRenewed } from "../../harness/experiments/claims/judge.ts";
import { exitWith } from "../../harness/cli/exit-with.ts";
import {
  MEASUREMENTS,
  REFERENCE,
  referenceFiles,
  withScoreboard,
  writeReference,
} from "./reference.ts";

await exitWith(async () => {
  const [claimsFolder, tourFolder] = process.argv.slice(2);
  if (tourFolder === undefined) console.error("This takes 40 minutes. Leave the machine alone.");
  const stored = withTrialWarnings(loadRun(claimsFolder ?? (await runClaims()).folder));
  // Its trials are judged by today's claims, whose wording may be newer.
  const claims = {
    ...withVerdictsRenewed({ ...stored, status: "running" }),
    status: stored.status,
  };
  const tour = loadRun(tourFolder ?? (await runWorkload("tour")).folder);
  // All of it is made before any of the old is removed.
  const files = await referenceFiles(claims, tour);
  const page = withScoreboard(readFileSync(MEASUREMENTS, "utf8"), claims);
  writeReference(files);
  writeFileSync(MEASUREMENTS, page);
  console.log(`Rewrote ${REFERENCE} and the scoreboard in ${MEASUREMENTS}.`);
});
