// `loglab inspect`: what a store holds, with every checksum checked.

import { RealDisk } from "../../../engines/disk/real-disk.ts";
import {
  type Damage,
  type InspectScope,
  type Observation,
  unconfirmed,
} from "../../../engines/inspect/inspection.ts";
import { inspectKafka } from "../../../engines/inspect/kafka-files.ts";
import { nameText } from "../../../engines/shared/store/arguments.ts";
import { Folder } from "../../../engines/shared/store/folder.ts";
import { escapeText } from "../../../results/format.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { damageOrRefusal, findStore, type FoundStore, watchStore } from "./find-store.ts";

export interface InspectOptions {
  dir: string;
  /** Such as `events-0`. Null for all. */
  partition: string | null;
  detail: InspectScope["detail"];
}

export interface Inspection {
  /** Null if damage hides whose store it is. */
  engine: string | null;
  dir: string;
  /** The store is read as these are taken, so there may be more than memory could hold. */
  observations: Iterable<Observation>;
  /** They speak for the whole store: what the reader left untaken is checked up to the first damage. */
  findings(): Findings;
}

interface Findings {
  damageCount: number;
  firstDamage: Damage | null;
  uncheckedCount: number;
}

export function inspectStore(options: InspectOptions): Inspection {
  const findings: Findings = { damageCount: 0, firstDamage: null, uncheckedCount: 0 };
  let isWhole = false;
  function* counted(observations: Iterable<Observation>): Generator<Observation> {
    for (const each of observations) {
      if (each.type === "damage") {
        findings.damageCount++;
        findings.firstDamage ??= each;
      }
      if (each.type === "note" && each.isUnchecked) findings.uncheckedCount++;
      yield each;
    }
    isWhole = true;
  }
  const { observations, ...store } = beginInspection(options);
  return {
    ...store,
    observations: counted(observations),
    findings() {
      if (isWhole || findings.damageCount > 0) return findings;
      for (const _ of counted(beginInspection({ ...options, detail: "summary" }).observations)) {
        if (findings.damageCount > 0) break;
      }
      return findings;
    },
  };
}

function beginInspection(options: InspectOptions): Omit<Inspection, "findings"> {
  const disk = new RealDisk();
  try {
    const store = findStore(disk, options.dir, options.partition);
    const { engine, dir, partition } = store;
    const observations = observe(new Folder(disk, dir), store, { ...options, partition });
    // Kafka's inspector tells a broker's changes from damage by itself.
    if (store.kind === "kafka") return { engine, dir, observations };
    return { engine, dir, observations: doubtedOnceChanged(observations, watchStore(dir)) };
  } catch (error) {
    return { engine: null, dir: options.dir, observations: [damageOrRefusal(error)] };
  }
}

function* observe(folder: Folder, store: FoundStore, scope: InspectScope): Generator<Observation> {
  // Damage may hide a partition that is there.
  let mayHavePartition = false;
  try {
    const observations =
      store.kind === "kafka"
        ? inspectKafka(store.dir, scope)
        : store.inspector.inspect(folder, scope);
    for (const each of observations) {
      mayHavePartition ||=
        each.type === "damage" || (each.type === "item" && each.kind === "partition");
      yield each;
    }
  } catch (error) {
    yield damageOrRefusal(error);
    return;
  } finally {
    folder.closeAll();
  }
  if (scope.partition === null || mayHavePartition) return;
  const missing = `${store.dir} has no partition ${nameText(scope.partition)}`;
  throw new InputError(`${escapeText(missing)}. Leave out --partition to see those that it has.`);
}

/** Damage that was met after the store had changed proves nothing. */
function* doubtedOnceChanged(
  observations: Iterable<Observation>,
  hasChanged: () => boolean,
): Generator<Observation> {
  let last = { file: "", isDoubted: false };
  for (const each of observations) {
    // One look at the store serves for a file's many findings.
    if (each.type === "damage" && each.file !== last.file) {
      last = { file: each.file, isDoubted: hasChanged() };
    }
    yield each.type === "damage" && last.isDoubted ? unconfirmed(each) : each;
  }
}
