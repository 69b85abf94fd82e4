// `npm run reference`: runs the claims and the tour, and rewrites results/reference and the manual's scoreboard.

import { readFileSync, writeFileSync } from "node:fs";
import { loadRun } from "../../results/run-folder.ts";
import { runClaims, runWorkload } from "../../harness/library/api.ts";
import { exitWith } from "../../harness/cli/exit-with.ts";
import {
  MEASUREMENTS,
  REFERENCE,
  referenceFiles,
  withScoreboard,
  writeReference,
} from "./reference.ts";

await exitWith(async () => {
  console.error("Running the claims and the tour, for about ten minutes. Leave the machine alone.");
  const claims = loadRun((await runClaims()).folder);
  const tour = loadRun((await runWorkload("tour")).folder);
  // All of it is made before any of the old is removed.
  const files = await referenceFiles(claims, tour);
  const page = withScoreboard(readFileSync(MEASUREMENTS, "utf8"), claims);
  writeReference(files);
  writeFileSync(MEASUREMENTS, page);
  console.log(`Rewrote ${REFERENCE} and the scoreboard in ${MEASUREMENTS}.`);
});
