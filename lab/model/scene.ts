// A scene is all that the lab shows: which view, its knobs, and the operations so far. Everything else
// follows from those and the seed, so a scene fits in an address:
//
//   #batch=100&keys=random&do=append*5000.sync.offset-57&enlarge=btree

import { InputError } from "../../workloads/input-error.ts";
import { countText } from "../../workloads/quantity-text.ts";

export const DESIGNS = ["segmented-log", "hash-index", "btree", "lsm"] as const;
export type Design = (typeof DESIGNS)[number];

export const DESIGN_NAMES = {
  "segmented-log": "Segmented log",
  "hash-index": "Hash index",
  btree: "B+tree",
  lsm: "LSM tree",
} as const;

export const VIEWS = ["stores", "delivery", "cluster"] as const;
export type View = (typeof VIEWS)[number];

interface Knob {
  label: string;
  choices: readonly string[];
  usual: string;
  views: readonly View[];
}

function knob(label: string, usual: string, choices: string, ...views: View[]): Knob {
  return { label, usual, choices: choices.split(" "), views };
}

export const KNOBS = {
  device: knob("Device", "hdd", "hdd sata-ssd nvme cloud", "stores"),
  batch: knob("Batch size", "10", "1 10 100 1000", "stores"),
  partitions: knob("Partitions", "1", "1 2 3 10 100", "stores"),
  interval: knob("Index interval", "4KiB", "0B 1KiB 4KiB 16KiB 64KiB", "stores"),
  segment: knob("Segment size", "32KiB", "8KiB 32KiB 256KiB 4MiB 1GiB", "stores"),
  cache: knob("Engine's cache", "256KiB", "64KiB 256KiB 1MiB 4MiB 64MiB", "stores"),
  pageCache: knob("Page cache", "1MiB", "256KiB 1MiB 16MiB 256MiB", "stores"),
  sync: knob("Sync", "never", "never 1000 batch", "stores"),
  keys: knob("Keys", "ordered", "ordered random", "stores"),
  brokers: knob("Brokers", "3", "3 4 5", "cluster"),
  topicPartitions: knob("Partitions", "6", "1 3 6", "cluster"),
  replicas: knob("Replicas", "3", "1 2 3", "cluster"),
  acks: knob("Acks", "1", "1 all", "cluster"),
  minInSync: knob("Minimum in sync", "1", "1 2", "cluster"),
  brokerSync: knob("Sync", "never", "never batch", "cluster"),
  seed: knob("Seed", "1", "1 2 3 4 5 6 7 8 9", "stores", "cluster"),
};

export type KnobName = keyof typeof KNOBS;
export type Knobs = Record<KnobName, string>;
export const KNOB_NAMES = Object.keys(KNOBS) as KnobName[];

export const VALUE_BYTES = 100;
export const CLUSTER_MS = 6000;
export const SNAPSHOT_MS = 50;
export const TAKEN_AT_ONCE = 4;
const MOST_MESSAGES = 48;
export const GROUPS = ["A", "B", "C"] as const;
const MOST_COUNTED = 200_000;
const MOST_OPERATIONS = 300;
const MOST_CHARACTERS = 4000;

/** `counted` ones are written `name*count`, and a scene may have `most` in all. Others are `name-1-2`. */
type OperationSpec = { counted: string; most: number } | { highest: readonly number[] };

const PLAIN = { highest: [] };
const OF_GROUP = { highest: [GROUPS.length - 1] };
const OF_BROKER = { highest: [4, CLUSTER_MS - 1] };

const OPERATIONS = {
  stores: {
    append: { counted: "records", most: MOST_COUNTED },
    lookups: { counted: "lookups", most: MOST_COUNTED },
    consume: { counted: "fetches", most: MOST_COUNTED },
    offset: { highest: [9_999_999] },
    time: { highest: [9_999_999] },
    expire: PLAIN,
    sync: PLAIN,
    cold: PLAIN,
    plug: PLAIN,
    flip: PLAIN,
  },
  delivery: {
    send: { counted: "messages", most: MOST_MESSAGES },
    take: OF_GROUP,
    rewind: OF_GROUP,
  },
  cluster: { kill: OF_BROKER, cut: OF_BROKER, restart: OF_BROKER },
} satisfies Record<View, Record<string, OperationSpec>>;

export interface Operation {
  name: { [Own in View]: keyof (typeof OPERATIONS)[Own] }[View];
  numbers: number[];
}

export interface Scene {
  view: View;
  knobs: Knobs;
  script: Operation[];
  /** In the cluster, each partition's brokers with its leader first. Null leaves them to Kafka's rule. */
  placement: number[][] | null;
  /** The moment at which the cluster is shown. */
  atMs: number;
  enlarged: Design | null;
  /** The lesson's step counts from 1. */
  lesson: { id: string; step: number; guess: number | null } | null;
  isEmbedded: boolean;
}

const FIRST_SCRIPTS = {
  stores: "append*5000",
  delivery: "send*8",
  cluster: "kill-0-1500.restart-0-4000",
};
const FIRST_MOMENT_MS = 3500;
const OTHER_KEYS = ["view", "do", "place", "at", "enlarge", "lesson", "step", "guess", "embed"];

/** Takes what follows the `#`. Throws an `InputError` that says what is wrong with it. */
export function parseAddress(address: string): Scene {
  if (address.length > MOST_CHARACTERS) {
    throw new InputError(
      `The address has ${countText(address.length)} characters, and the limit is ${countText(MOST_CHARACTERS)}.`,
    );
  }
  const given = new URLSearchParams(address);
  for (const key of given.keys()) {
    if (!Object.hasOwn(KNOBS, key) && !OTHER_KEYS.includes(key)) {
      throw new InputError(`The address has the setting ${quoted(key)}, which the lab lacks.`);
    }
    if (given.getAll(key).length > 1) throw new InputError(`The address sets ${key} twice.`);
  }
  const choice = <Choice extends string>(key: string, choices: readonly Choice[]) => {
    const text = given.get(key);
    if (text === null || choices.includes(text as Choice)) return text as Choice | null;
    throw new InputError(`${key} is ${quoted(text)}, but must be one of: ${choices.join(", ")}.`);
  };
  const number = (key: string, highest: number) =>
    given.has(key) ? wholeNumber(key, given.get(key)!, highest) : null;
  const view = choice("view", VIEWS) ?? "stores";
  const knobs = KNOB_NAMES.map((name) => [
    name,
    choice(name, KNOBS[name].choices) ?? KNOBS[name].usual,
  ]);
  const id = given.get("lesson");
  return checked({
    view,
    knobs: Object.fromEntries(knobs) as Knobs,
    script: parseScript(view, given.get("do") ?? FIRST_SCRIPTS[view]),
    placement:
      given
        .get("place")
        ?.split(".")
        .map((ids) => Array.from(ids, Number)) ?? null,
    atMs: number("at", CLUSTER_MS) ?? FIRST_MOMENT_MS,
    enlarged: choice("enlarge", DESIGNS),
    lesson: id === null ? null : { id, step: number("step", 99) ?? 1, guess: number("guess", 99) },
    isEmbedded: choice("embed", ["1"]) !== null,
  });
}

/** It leaves out what is as usual. */
export function addressOf(scene: Scene): string {
  const { view, knobs, placement, atMs, lesson } = scene;
  const script = scene.script.map((operation) => tokenOf(view, operation)).join(".");
  const entries = Object.entries({
    view: view === "stores" ? null : view,
    ...Object.fromEntries(
      KNOB_NAMES.map((name) => [name, knobs[name] === KNOBS[name].usual ? null : knobs[name]]),
    ),
    place: placement?.map((ids) => ids.join("")).join("."),
    do: script === FIRST_SCRIPTS[view] ? null : script,
    at: atMs === FIRST_MOMENT_MS ? null : atMs,
    enlarge: scene.enlarged,
    lesson: lesson?.id,
    step: lesson?.step,
    guess: lesson?.guess,
    embed: scene.isEmbedded ? 1 : null,
  }).flatMap(([key, value]) => (value === null || value === undefined ? [] : [[key, `${value}`]]));
  return new URLSearchParams(entries).toString();
}

/** Counted operations in a row become one. Throws an `InputError` beyond a limit. */
export function withOperation(scene: Scene, operation: Operation): Scene {
  const last = scene.script.at(-1);
  if (last?.name !== operation.name || !("counted" in specOf(scene.view, last.name)!)) {
    return checked({ ...scene, script: [...scene.script, operation] });
  }
  const numbers = [last.numbers[0]! + operation.numbers[0]!];
  return checked({ ...scene, script: scene.script.with(-1, { ...last, numbers }) });
}

/** How many more of a counted operation the scene can hold. */
export function roomLeft({ view, script }: Scene, name: string): number {
  const spec = specOf(view, name)!;
  const own = script.filter((operation) => operation.name === name);
  return "counted" in spec
    ? own.reduce((left, { numbers }) => left - numbers[0]!, spec.most)
    : Infinity;
}

function specOf(view: View, name: string): OperationSpec | undefined {
  const specs: Record<string, OperationSpec> = OPERATIONS[view];
  return Object.hasOwn(specs, name) ? specs[name] : undefined;
}

function tokenOf(view: View, { name, numbers }: Operation): string {
  return [name, ...numbers].join("counted" in specOf(view, name)! ? "*" : "-");
}

function parseScript(view: View, text: string): Operation[] {
  return (text === "" ? [] : text.split(".")).map((token) => {
    const [name = "", ...words] = token.split(/[*-]/);
    const spec = specOf(view, name);
    if (spec === undefined) {
      const names = Object.keys(OPERATIONS[view]).join(", ");
      throw new InputError(`${quoted(token)} is no operation of this view, which has: ${names}.`);
    }
    const highest = "counted" in spec ? [spec.most] : spec.highest;
    const operation = { name, numbers: highest.map(() => 1) } as Operation;
    const form = tokenOf(view, operation);
    if (token.replace(/\d+/g, "1") !== form) {
      throw new InputError(`${quoted(token)} must have the form ${form}.`);
    }
    return {
      ...operation,
      numbers: words.map((word, at) => wholeNumber(name, word, highest[at]!)),
    };
  });
}

function checked(scene: Scene): Scene {
  const { view, script } = scene;
  if (script.length > MOST_OPERATIONS) {
    throw new InputError(`A scene can hold ${MOST_OPERATIONS} operations. Reset it to go on.`);
  }
  for (const [name, spec] of Object.entries<OperationSpec>(OPERATIONS[view])) {
    if ("counted" in spec && roomLeft(scene, name) < 0) {
      const most = `${countText(spec.most)} ${spec.counted}`;
      throw new InputError(`A scene can hold ${most}. Reset it to go on.`);
    }
  }
  if (view === "cluster") checkCluster(scene);
  else if (scene.placement !== null) throw new InputError("Only the cluster takes a place.");
  return scene;
}

function checkCluster({ knobs, script, placement }: Scene): void {
  const brokers = Number(knobs.brokers);
  const isPlace = (ids: number[]) =>
    ids.length > 0 && new Set(ids).size === ids.length && ids.every((id) => id < brokers);
  if (
    placement &&
    (placement.length !== Number(knobs.topicPartitions) || !placement.every(isPlace))
  ) {
    throw new InputError(
      `place must name different brokers from 0 to ${brokers - 1} for each of the ${knobs.topicPartitions} partitions, with dots between the partitions.`,
    );
  }
  const down = new Set<number>();
  let lastMs = 0;
  for (const { name, numbers } of script) {
    const [broker, atMs] = numbers as [number, number];
    if (broker >= brokers)
      throw new InputError(`The brokers are 0 to ${brokers - 1}, not ${broker}.`);
    if (atMs < lastMs) throw new InputError("The events of a cluster must be in order of time.");
    if (name === (down.has(broker) ? "kill" : "restart")) {
      const state = down.has(broker) ? "down" : "running";
      throw new InputError(`At ${atMs} ms, broker ${broker} is already ${state}.`);
    }
    if (name === "restart") down.delete(broker);
    else down.add(broker);
    lastMs = atMs;
  }
}

function wholeNumber(name: string, text: string, highest: number): number {
  if (/^\d+$/.test(text) && Number(text) <= highest) return Number(text);
  throw new InputError(
    `${name} takes a whole number from 0 to ${countText(highest)}, not ${quoted(text)}.`,
  );
}

export function quoted(text: string): string {
  return `"${text.length > 40 ? `${text.slice(0, 40)}…` : text}"`;
}
