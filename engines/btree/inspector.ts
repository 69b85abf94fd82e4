import { attempt, isDamage } from "../damage.ts";
import type { Inspector } from "../inspection.ts";
import { LogFiles } from "../shared/ordered/inspect-frames.ts";
import {
  granularityOf,
  inspectLog,
  lostPart,
  type StorePart,
} from "../shared/ordered/inspect-log.ts";
import type { Folder } from "../shared/store/folder.ts";
import { TreeFiles } from "./inspect-pages.ts";
import { lastCheckpoint } from "./open-tree.ts";
import { watchBTree } from "./page-steps.ts";

export const btreeInspector: Inspector = {
  inspect: (folder, scope) => inspectLog(partsOf(folder), scope),

  storedOptions(folder) {
    const checkpoint = lastCheckpoint(folder);
    if (checkpoint === null) return {};
    return { pageBytes: checkpoint.pageBytes, ...granularityOf(partsOf(folder)) };
  },
  watch: watchBTree,
};

function partsOf(folder: Folder): StorePart[] {
  const checkpoint = attempt(() => lastCheckpoint(folder));
  if (checkpoint === null) return [];
  if (isDamage(checkpoint)) {
    return [lostPart(checkpoint, "pages"), new LogFiles(folder, "redo-log", null)];
  }
  return [new TreeFiles(folder, checkpoint), new LogFiles(folder, "redo-log", checkpoint.logPoint)];
}
