// `npm run reference:servers`: races all six real systems, and rewrites their part of results/reference.

import { exitWith } from "../../harness/cli/exit-with.ts";
import { runWorkload } from "../../harness/library/api.ts";
import { loadRun } from "../../results/run-folder.ts";
import { REFERENCE, serverFiles, writeReference } from "./reference.ts";

const WORKLOAD = "tools/reference/servers.yaml";
const ENGINES = ["segmented-log", "kafka-log", "kafka", "mysql", "redis", "activemq", "rabbitmq"];

await exitWith(async () => {
  console.error("Running the servers, for about ten minutes. Leave the machine alone.");
  const { folder } = await runWorkload(WORKLOAD, { engines: ENGINES, repeat: 3 });
  writeReference(await serverFiles(loadRun(folder)));
  console.log(`Rewrote the servers in ${REFERENCE}, from ${folder}.`);
});
