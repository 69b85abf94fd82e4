// Fills in a phase from the top-level defaults.
//
// Work is bounded by a count or by time, and the nearest bound wins: the phase's own, then one from
// `--set`, then the file's. So `--set duration=10s` runs for 10 s a workload that was sized in
// records, and `--set records=1M` does the reverse. Given in the same place, both hold.

import type { Consume, Delivery, Lookups, Phase, Produce, Retention } from "../workload.ts";
import { type Entry, findEntry, messageAt, type Origin, originOf, type Path } from "./entry.ts";
import { defaultKeys, type PhaseSpec, type WorkloadSpec } from "./schema.ts";

type Item<Key extends "consume" | "lookup"> = NonNullable<PhaseSpec[Key]>[number];

export function resolvePhase(spec: PhaseSpec, defaults: Defaults, delivery?: Delivery): Phase {
  const measured = spec.measured ?? true;
  const isTimed = (count: "records" | "lookups"): boolean =>
    spec.duration !== undefined || (measured && defaults.outranks("duration", count));
  const produce = resolveProduce(spec, defaults, isTimed("records"));
  const consume = (spec.consume ?? []).map((item) => resolveConsume(item, defaults, delivery));
  const lookups = (spec.lookup ?? []).map((item) =>
    resolveLookups(item, defaults, isTimed("lookups")),
  );
  const retention = resolveRetention(spec);

  const isCounted =
    spec.untilDrained === undefined &&
    typeof produce?.records === "number" &&
    (spec.produce?.records !== undefined || defaults.outranks("records", "duration"));
  const inheritsDuration = measured && !isCounted;
  const reads = consume.length > 0 || lookups.length > 0;
  const hasBatches = produce !== null || (delivery !== undefined && consume.length > 0);
  const usualCache = produce === null && retention === null ? "warm" : "as-is";
  return {
    name: spec.name,
    measured,
    cache: spec.cache ?? (measured && reads ? defaults.take("cache") : null) ?? usualCache,
    durationMs: spec.duration ?? (inheritsDuration ? defaults.take("duration") : null) ?? null,
    ...(spec.minDuration !== undefined && { minDurationMs: spec.minDuration }),
    untilDrained: spec.untilDrained ?? null,
    produce,
    sync: spec.sync ?? (hasBatches ? defaults.take("sync") : null) ?? { kind: "never" },
    consume,
    lookups,
    retention,
  };
}

function resolveProduce(phase: PhaseSpec, defaults: Defaults, isTimed: boolean): Produce | null {
  const spec = phase.produce;
  if (spec === undefined) return null;
  const rate = spec.rate ?? defaults.take("rate") ?? "max";
  const inheritsRecords = !isTimed && rate !== "search" && phase.untilDrained === undefined;
  return {
    records: spec.records ?? (inheritsRecords ? defaults.take("records") : null) ?? null,
    rate,
    producers: spec.producers ?? defaults.take("producers") ?? 1,
    batch: spec.batch ?? defaults.take("batch") ?? 100,
    lingerMs: spec.linger ?? (rate === "max" ? null : defaults.take("linger")) ?? null,
  };
}

function resolveConsume(spec: Item<"consume">, defaults: Defaults, delivery?: Delivery): Consume {
  const { rewind, consumers = 1 } = spec;
  return {
    name: spec.name ?? "group",
    groups: spec.groups ?? defaults.take("groups") ?? 1,
    ...(delivery?.kind === "queue" ? { consumers: 1, competitors: consumers } : { consumers }),
    from: spec.from ?? "position",
    fetchBytes: spec.fetchBytes ?? 2 ** 20,
    rewind: rewind
      ? { times: rewind.times, access: rewind.access ?? defaults.take("access") ?? "uniform" }
      : null,
  };
}

function resolveLookups(spec: Item<"lookup">, defaults: Defaults, isTimed: boolean): Lookups {
  return {
    by: spec.by,
    count: spec.count ?? (isTimed ? null : defaults.takeLookups(spec.by)) ?? null,
    rate: spec.rate ?? "max",
    access: spec.access ?? defaults.take("access") ?? "uniform",
  };
}

function resolveRetention({ retention }: PhaseSpec): Retention | null {
  if (retention === undefined) return null;
  return {
    ageMs: retention.age ?? null,
    bytes: retention.bytes ?? null,
    keep: retention.keep ?? null,
    everyRecords: retention.everyRecords ?? 10_000,
    steps: retention.steps ?? 10,
  };
}

type DefaultKey = keyof typeof defaultKeys;

const KEYS = Object.keys(defaultKeys) as DefaultKey[];

/** Who would inherit each key, and the path that reaches it in one phase. */
const HEIRS: Record<DefaultKey, [heir: string, path: string]> = {
  records: ["producer", "produce.records"],
  rate: ["producer", "produce.rate"],
  batch: ["producer", "produce.batch"],
  linger: ["producer at a fixed rate", "produce.linger"],
  producers: ["producer", "produce.producers"],
  duration: ["measured phase", "duration"],
  sync: ["phase that produces", "sync"],
  cache: ["measured phase that reads", "cache"],
  groups: ["consumer", "consume.groups"],
  lookups: ["lookup", "lookup.count"],
  access: ["lookup or rewind", "lookup.access"],
};

/** Hands top-level values to phases, and remembers which ones no phase took. */
export class Defaults {
  readonly #spec: WorkloadSpec;
  readonly #root: Entry;
  readonly #taken = new Set<Origin>();

  constructor(spec: WorkloadSpec, root: Entry) {
    this.#spec = spec;
    this.#root = root;
  }

  take<Key extends Exclude<DefaultKey, "lookups">>(key: Key): WorkloadSpec[Key] {
    this.#taken.add(originOf(this.#root, [key]));
    return this.#spec[key];
  }

  takeLookups(by: "offset" | "time"): number | undefined {
    const count = this.#spec.lookups?.[by];
    if (count !== undefined) this.#taken.add(originOf(this.#root, ["lookups", by]));
    return count;
  }

  /** Whether `--set` gave `key` and not `other`. */
  outranks(key: DefaultKey, other: DefaultKey): boolean {
    return this.#flagOf(key) !== undefined && this.#flagOf(other) === undefined;
  }

  /** The values that were given and that no phase took, with what to do about each. */
  unused(): { origin: Origin; advice: string }[] {
    return KEYS.flatMap((key) => {
      const [heir, path] = HEIRS[key];
      const advice =
        `changes nothing, because no ${heir} inherits "${key}" here. ` +
        `Leave it out, or give it to one phase as phases.NAME.${path}.`;
      const unused = this.#originsOf(key).filter((origin) => !this.#taken.has(origin));
      return [...new Set(unused)].map((origin) => ({ origin, advice }));
    });
  }

  /** A line for each measured phase whose own value in the file stands against a `--set`. */
  unreached(): string[] {
    return KEYS.flatMap((key) => {
      const flag = this.#flagOf(key);
      const path = HEIRS[key][1];
      if (flag === undefined) return [];
      return this.#spec.phases.flatMap(({ name, measured = true }, index) => {
        const phase = findEntry(this.#root, ["phases", index]);
        if (!measured || !isInFile(phase, path.split("."))) return [];
        return messageAt(flag, `"${name}" keeps its own value. Set phases.${name}.${path} too.`);
      });
    });
  }

  #flagOf(key: DefaultKey): Origin | undefined {
    return this.#originsOf(key).find((origin) => origin.kind === "flag");
  }

  #originsOf(key: DefaultKey): Origin[] {
    const paths: Path[] = key === "lookups" ? ["offset", "time"].map((by) => [key, by]) : [[key]];
    return paths.flatMap((path) => findEntry(this.#root, path)?.origin ?? []);
  }
}

/** Whether the file gives this path, in any item of the lists on the way. */
function isInFile(entry: Entry | undefined, [key, ...rest]: string[]): boolean {
  if (entry === undefined || key === undefined) return entry?.origin.kind === "file";
  if (Array.isArray(entry.value)) return entry.value.some((item) => isInFile(item, [key, ...rest]));
  return isInFile(findEntry(entry, [key]), rest);
}
