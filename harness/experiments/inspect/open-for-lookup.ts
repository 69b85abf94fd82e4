// Opens a subject with the code that serves real reads, on a disk that keeps every write in memory.

import type { KafkaPartition } from "../../../engines/adapters/kafka-files/open-kafka-partition.ts";
import { PartitionView } from "../../../engines/adapters/kafka-files/partition-view.ts";
import type { Awaitable, Partition, PartitionName } from "../../../engines/contract.ts";
import type { EngineDefinition } from "../../../engines/definition.ts";
import type { Disk } from "../../../engines/disk/disk.ts";
import { type FileRead, OverlayDisk } from "../../../engines/disk/overlay-disk.ts";
import type { StepListener } from "../../../engines/inspect/inspection.ts";
import { openDefinition } from "../../../engines/open-definition.ts";
import type { OptionValue } from "../../../engines/options.ts";
import { logWatcher } from "../../../engines/inspect/log-steps.ts";
import { Folder } from "../../../engines/shared/store/folder.ts";
import { nameText } from "../../../engines/shared/store/arguments.ts";
import type { Store } from "../../../engines/shared/store/store.ts";
import type { KafkaSubject, StoreSubject, Subject } from "./subject.ts";

export type Readable = Pick<Partition, "startOffset" | "endOffset" | "read" | "offsetForTime"> & {
  warnings?: readonly string[];
};

export interface Opened {
  names: readonly PartitionName[];
  partition(name: PartitionName): Awaitable<Readable>;
  close(): Awaitable<void>;
}

interface Listeners {
  onRead: (read: FileRead) => void;
  onStep: StepListener;
}

export function openForLookup(
  lower: Disk,
  subject: Subject,
  options: Record<string, OptionValue>,
  { onRead, onStep }: Listeners,
): Awaitable<Opened> {
  const disk = new OverlayDisk(lower, onRead);
  if (subject.kind === "kafka") return openKafka(subject, disk, onStep);
  // From the disk below, since these reads are no part of opening.
  const folder = new Folder(lower, subject.dir);
  try {
    return openStore(
      subject,
      disk,
      { ...subject.inspector.storedOptions(folder), ...options },
      onStep,
    );
  } finally {
    folder.closeAll();
  }
}

async function openStore(
  { dir, definition, inspector }: StoreSubject,
  disk: OverlayDisk,
  options: Record<string, OptionValue>,
  onStep: StepListener,
): Promise<Opened> {
  let store!: Store;
  const open: EngineDefinition["open"] = (given, resolved) => {
    store = given;
    return definition.open(given, resolved);
  };
  const engine = openDefinition({ ...definition, open }, { ...options, dir, disk });
  inspector.watch(store, engine, onStep);
  return {
    names: (await engine.partitions?.()) ?? [],
    partition: ({ topic, index }) => engine.partition(topic, index),
    // Closing would flush into the overlay for nothing.
    close: () => store.abandon(),
  };
}

function openKafka({ partitions }: KafkaSubject, disk: OverlayDisk, onStep: StepListener): Opened {
  let current: KafkaPartition | null = null;
  return {
    names: partitions,
    partition(name) {
      current?.close();
      const { path } = partitions.find((each) => nameText(each) === nameText(name))!;
      current = new PartitionView(path, disk, logWatcher(onStep));
      return current;
    },
    close: () => current?.close(),
  };
}
