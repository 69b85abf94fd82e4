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
import { TableFiles } from "./inspect-tables.ts";
import { readManifest } from "./manifest.ts";
import { watchLsm } from "./search-steps.ts";

const LOG_KIND = "write-ahead-log";

export const lsmInspector: Inspector = {
  inspect: (folder, scope) => inspectLog(partsOf(folder), scope),
  // Tables describe themselves, so a store opens with any sizes and either kind of compaction.
  storedOptions: (folder) => granularityOf(partsOf(folder)),
  watch: watchLsm,
};

function partsOf(folder: Folder): StorePart[] {
  const manifest = attempt(() => readManifest(folder));
  if (manifest === null) return [];
  if (isDamage(manifest)) {
    return [lostPart(manifest, "tables"), new LogFiles(folder, LOG_KIND, null)];
  }
  return [new TableFiles(folder, manifest), new LogFiles(folder, LOG_KIND, manifest.logPoint)];
}
