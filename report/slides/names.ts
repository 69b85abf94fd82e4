// What a slide calls designs and devices. A hall knows a B+tree, and has never typed `btree`.

import { engineLabel } from "../../results/format.ts";
import type { RunDevice, RunEngine } from "../../results/run.ts";

export const LOG = "segmented-log";

/** As a label, and within a sentence. */
const DESIGNS = new Map([
  [LOG, ["Log", "the log"]],
  ["hash-index", ["Hash index", "the hash index"]],
  ["btree", ["B+tree", "the B+tree"]],
  ["lsm", ["LSM tree", "the LSM tree"]],
  ["raw-file", ["Plain file", "a plain file"]],
  ...[
    "Kafka",
    "MySQL",
    "Redis",
    "ActiveMQ",
    "RabbitMQ",
    "LMDB",
    "SQLite",
    "RocksDB",
    "LevelDB",
  ].map((name): [string, string[]] => [name.toLowerCase(), [name, name]]),
]);

type Named = Pick<RunEngine, "id" | "naive">;

/** "B+tree", or "B+tree, pageBytes=8KiB". A name that a user chose stays as it is. */
export function nameOf(engine: Named): string {
  return spelled(engine, 0);
}

/** "the B+tree". */
export function theName(engine: Named): string {
  return spelled(engine, 1);
}

/** A sentence that begins with a user's name keeps the name's letters. */
export function asSentence(text: string): string {
  return text.replace(/^(the|an?) /, (word) => word[0]!.toUpperCase() + word.slice(1));
}

export function deviceLabel({ name, simulation }: RunDevice): string {
  return simulation === null ? "Real disk" : `Simulated ${name}`;
}

export function onDevice({ name, simulation }: RunDevice): string {
  return simulation === null ? "on the real disk" : `on simulated ${name}`;
}

function spelled({ id, naive }: Named, form: 0 | 1): string {
  const [, design = "", options] = /^([a-z-]+)(?:(?::|, )(.+))?$/.exec(id) ?? [];
  const name = DESIGNS.get(design)?.[form];
  if (name === undefined) return engineLabel({ id, naive });
  const variant = options === undefined ? "" : form === 0 ? `, ${options}` : ` (${options})`;
  return engineLabel({ id: name + variant, naive });
}
