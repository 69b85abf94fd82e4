import { type Entry, findEntry, messageAt, type Origin, originOf, type Path } from "./entry.ts";
import { defaultKeys, type WorkloadSpec } from "./schema.ts";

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
