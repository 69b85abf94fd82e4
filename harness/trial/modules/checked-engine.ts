// Holds what a plug-in returns to the contract's shape, and makes its promises native: the harness
// awaits only a `Promise`, and would take any other thenable for a call that had finished.

import { inspect } from "node:util";
import type { Engine, Partition } from "../../../engines/contract.ts";
import { InputError } from "../../../workloads/input-error.ts";

type Method = (...parameters: unknown[]) => unknown;
type Members = Record<string, unknown>;

const ENGINE_METHODS = ["partition", "sync", "close"];
const OPTIONAL_METHODS = ["partitions", "maintain", "statistics", "checkInvariants"];
const PARTITION_METHODS = ["append", "read", "offsetForTime", "deleteBefore"];
/** A partition has both or neither. A `fetch` alone is taken for a helper of its own, and never called. */
const BATCH_METHODS = ["appendEncoded", "fetch"];

export function checkedEngine(candidate: unknown, path: string): Engine {
  const subject = `${path}: the engine that its default export returned`;
  const own = asObject(candidate, subject);
  const given = OPTIONAL_METHODS.filter((name) => (own[name] ?? null) !== null);
  checkMembers(own, [...ENGINE_METHODS, ...given], "function", subject);

  const engine: Members = {};
  for (const name of [...ENGINE_METHODS, ...given]) engine[name] = withNativePromise(own, name);
  if (own.maxInFlight !== undefined) engine.maxInFlight = checkedLimit(own.maxInFlight, subject);

  const known = new WeakMap<object, Partition>();
  const checkPartition = (found: unknown) => {
    const partitionSubject = `${path}: the partition that its engine returned`;
    const partition = asObject(found, partitionSubject);
    if (!known.has(partition)) known.set(partition, checkedPartition(partition, partitionSubject));
    return known.get(partition);
  };
  const openPartition = engine.partition as Method;
  engine.partition = (...parameters: unknown[]) => {
    const found = openPartition(...parameters);
    return found instanceof Promise ? found.then(checkPartition) : checkPartition(found);
  };
  return engine as unknown as Engine;
}

function checkedLimit(limit: unknown, subject: string): number {
  if (typeof limit === "number" && limit >= 1 && limit === Math.floor(limit)) return limit;
  throw new InputError(
    `${subject} has a maxInFlight of ${inspect(limit)}, not a whole number of 1 or more.`,
  );
}

class CheckedPartition {
  readonly #own: Members;

  constructor(own: Members) {
    this.#own = own;
  }

  get startOffset(): unknown {
    return this.#own.startOffset;
  }

  get endOffset(): unknown {
    return this.#own.endOffset;
  }
}

function checkedPartition(own: Members, subject: string): Partition {
  const takesBatches = (own.appendEncoded ?? null) !== null;
  const methods = [...PARTITION_METHODS, ...(takesBatches ? BATCH_METHODS : [])];
  checkMembers(own, methods, "function", subject);
  checkMembers(own, ["startOffset", "endOffset"], "number", subject);
  const partition = new CheckedPartition(own) as unknown as Members;
  for (const name of methods) {
    // These calls are timed, so the method is looked up once and no list of arguments is made.
    const method = (own[name] as Method).bind(own);
    partition[name] = (first: unknown, second: unknown) => native(method(first, second));
  }
  return partition as unknown as Partition;
}

function withNativePromise(owner: Members, name: string): Method {
  return (...parameters) => native((owner[name] as Method)(...parameters));
}

function native(answer: unknown): unknown {
  return isForeignThenable(answer) ? Promise.resolve(answer) : answer;
}

function isForeignThenable(answer: unknown): boolean {
  return typeof (answer as Members | null)?.then === "function" && !(answer instanceof Promise);
}

function asObject(candidate: unknown, subject: string): Members {
  if (typeof candidate === "object" && candidate !== null) return candidate as Members;
  throw new InputError(`${subject} is ${inspect(candidate)}, not an object.`);
}

function checkMembers(
  owner: Members,
  names: readonly string[],
  type: "function" | "number",
  subject: string,
): void {
  const lacking = names.filter((name) => typeof owner[name] !== type);
  if (lacking.length === 0) return;
  const noun = `${type === "function" ? "method" : "number"}${lacking.length > 1 ? "s" : ""}`;
  throw new InputError(`${subject} lacks the ${noun} ${lacking.join(", ")}.`);
}
