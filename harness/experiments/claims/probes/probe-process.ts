// The program that runs one trial of a probe.

import { sendToRun, serveTask } from "../../../trial/supervised.ts";
import type { CustomTrial } from "../benchmark.ts";
import { type KeysTask, probeKeys } from "./keys.ts";
import { type MappingTask, probeMapping } from "./mapping.ts";
import { probeReads, type ReadsTask } from "./reads.ts";
import { probeSockets, type SocketsTask } from "./sockets.ts";
import { probeWrites, type WritesTask } from "./writes.ts";

const announce = (activity: string) => sendToRun({ activity });

await serveTask(
  (
    trial: CustomTrial & { task: KeysTask | MappingTask | ReadsTask | SocketsTask | WritesTask },
  ) => {
    const { task } = trial;
    switch (task.probe) {
      case "keys":
        return probeKeys(task, trial, announce);
      case "mapping":
        return probeMapping(task, trial, announce);
      case "reads":
        return probeReads(task, trial, announce);
      case "sockets":
        return probeSockets(task, trial, announce);
      case "writes":
        return probeWrites(task, trial, announce);
    }
  },
);
