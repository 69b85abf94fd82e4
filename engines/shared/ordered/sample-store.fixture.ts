// Small stores that use every structure of either tree, and the means to look into them.

import { Random } from "../../../workloads/random.ts";
import { seededDisk } from "../../disk/memory-disk.fixture.ts";
import { INSPECTORS } from "../../inspect/inspectors.ts";
import { resolveOptions } from "../../options.ts";
import { Folder } from "../store/folder.ts";
import { Store } from "../store/store.ts";

export const DIR = "/store";
const PARTITION_COUNT = 3;

/** With the definition's tiny sizes, unless `options` says otherwise. */
export function openTiny(definition, disk, options = {}) {
  const given = { ...definition.tinyOptions, ...options };
  const resolved = resolveOptions(definition.name, definition.options, given);
  const store = new Store(disk, DIR, definition, () => {});
  return { store, engine: definition.open(store, resolved) };
}

/** An open store. `records` holds all that each partition was given, by offset. */
export function sampleStore(definition, options = {}, batches = 60, disk = seededDisk()) {
  const { store, engine } = openTiny(definition, disk, options);
  const random = new Random(1);
  const records = Array.from({ length: PARTITION_COUNT }, () => []);
  for (let turn = 0; turn < batches; turn++) {
    const index = turn % PARTITION_COUNT;
    const partition = engine.partition("events", index);
    const batch = Array.from({ length: 1 + random.below(4) }, (_, place) => ({
      offset: partition.endOffset + place,
      timestamp: 1000 + 10 * turn + place,
      key: place === 1 ? Uint8Array.of(turn) : null,
      value: new Uint8Array(random.below(12) === 0 ? 400 : random.below(40)).fill(turn),
      headers: place === 2 ? [{ key: "trace", value: Uint8Array.of(1, 2) }] : [],
    }));
    partition.append(batch);
    records[index].push(...batch);
    if (turn % 20 === 19) partition.deleteBefore(partition.endOffset >> 2);
  }
  return { disk, store, engine, records };
}

export function closedSample(definition, options = {}, batches = 60) {
  const sample = sampleStore(definition, options, batches);
  sample.engine.close();
  return sample;
}

export function inspect(definition, disk, detail = "summary", partition = null) {
  const folder = new Folder(disk, DIR);
  const observations = [...INSPECTORS.get(definition.name).inspect(folder, { detail, partition })];
  folder.closeAll();
  const ofType = (wanted) => observations.filter(({ type }) => type === wanted);
  return {
    items: ofType("item"),
    damage: ofType("damage"),
    notes: ofType("note").map(({ text }) => text),
    factsOf: (wanted) =>
      observations.filter(({ kind }) => kind === wanted).map(({ facts }) => facts),
  };
}

export function readEverything(engine) {
  return engine.partitions().map(({ topic, index }) => {
    const partition = engine.partition(topic, index);
    partition.offsetForTime(0);
    return partition.read(partition.startOffset, { maxBytes: Infinity });
  });
}

/** The steps that a lookup reports. */
export function stepsOf(definition, { store, engine }, lookUp) {
  const steps = [];
  INSPECTORS.get(definition.name).watch(store, engine, (step) => steps.push(step));
  lookUp();
  store.watcher = null;
  return steps;
}

export function chosenIn({ entries }) {
  return entries.shown.find(({ role }) => role === "chosen");
}

/** Lets `change` edit a whole file in place, or return new bytes for it. */
export function rewrite(disk, name, change) {
  const folder = new Folder(disk, DIR);
  const bytes = folder.readAll(name);
  folder.replace(name, change(bytes) ?? bytes);
}
