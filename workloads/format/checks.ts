// Limits and contradictions among the keys of a workload: in its data, within each phase, and in the
// order of its phases.

import { LIMITS } from "../limits.ts";
import { bytesText, countText, plural } from "../quantity-text.ts";
import type { Phase, Workload } from "../workload.ts";
import { blame, type Entry, errorAt, findEntry, originOf, type Path } from "./entry.ts";

/** A part of the file: all of it, or a phase. Paths are dotted; one that opens with "/" is top-level. */
class Source {
  readonly #root: Entry;
  readonly #start: Path;

  constructor(root: Entry, start: Path = []) {
    this.#root = root;
    this.#start = start;
  }

  has(path: string): boolean {
    return findEntry(this.#root, this.#steps(path)) !== undefined;
  }

  refuse(paths: string[], message: string): never {
    const steps = paths.map((path) => this.#steps(path));
    throw errorAt(blame(this.#root, steps), message);
  }

  #steps(path: string): Path {
    return path.startsWith("/") ? [path.slice(1)] : [...this.#start, ...path.split(".")];
  }
}

export function checkWorkload(workload: Workload, root: Entry): void {
  checkData(workload, new Source(root));
  checkPhases(workload, root);
  checkDelivery(workload, new Source(root));
}

function checkData(
  { topics, partitions, valueBytes, payload, keys }: Workload,
  source: Source,
): void {
  if (topics * partitions > LIMITS.partitions) {
    source.refuse(
      ["topics", "partitions"],
      `${plural(topics, "topic")} of ${plural(partitions, "partition")} are over the limit of ` +
        `${countText(LIMITS.partitions)} partitions in all. Use fewer topics or partitions.`,
    );
  }
  if (valueBytes.min > valueBytes.max) {
    source.refuse(
      ["valueBytes.min", "valueBytes.max"],
      `min (${bytesText(valueBytes.min)}) is above max (${bytesText(valueBytes.max)}). Change one.`,
    );
  }
  const poolBytes = payload.kind === "random" ? (payload.poolSize ?? 0) * valueBytes.max : 0;
  if (poolBytes > LIMITS.poolBytes) {
    source.refuse(
      ["payload.poolSize", "valueBytes"],
      `a pool of ${bytesText(poolBytes)} is over the limit of ${bytesText(LIMITS.poolBytes)}. ` +
        "Use a smaller pool.",
    );
  }
  if (keys !== null && keys.count > 256 ** keys.bytes) {
    source.refuse(
      ["keys.bytes", "keys.count"],
      `${plural(keys.bytes, "byte")} cannot tell ${plural(keys.count, "key")} apart. ` +
        "Use longer keys, or fewer.",
    );
  }
  if (source.has("timestamps.maxDelay") && !source.has("timestamps.disorder")) {
    source.refuse(
      ["timestamps.maxDelay"],
      "changes nothing while no record is late. Add timestamps.disorder, such as 5%.",
    );
  }
}

function checkDelivery({ delivery, encoded, phases }: Workload, source: Source): void {
  if (delivery === undefined) return;
  if (encoded) {
    source.refuse(
      ["encoded", "delivery.kind"],
      "delivery hands out and acknowledges single records, so it cannot fetch encoded batches. " +
        "Leave out encoded or delivery.",
    );
  }
  if (phases.every(({ consume }) => consume.length === 0)) {
    source.refuse(
      ["delivery.kind"],
      "no phase consumes, so nothing would be delivered. Add consume, or leave delivery out.",
    );
  }
  const clash = phases.find(({ lookups, retention }) => lookups.length > 0 || retention !== null);
  if (delivery.kind === "queue" && clash !== undefined) {
    source.refuse(
      ["delivery.kind"],
      `a queue deletes each message once it is acknowledged, so "${clash.name}" can have no ` +
        `${clash.retention === null ? "lookup" : "retention"}. Remove that, or use offsets.`,
    );
  }
}

function checkPhases(workload: Workload, root: Entry): void {
  const { phases } = workload;
  const groupNames = new Map<string, string>();
  let hasRecords = false;
  for (const [index, phase] of phases.entries()) {
    const source = new Source(root, ["phases", index]);
    checkName(phase, phases.slice(0, index), source);
    checkClients(phase, workload, source);
    checkProduce(phase, workload, source);
    checkConsume(phase, workload, source);
    checkGroupNames(phase, groupNames, source);
    checkUnread(phase, phases.slice(0, index), source);
    checkLookups(phase, source);
    checkRetention(phase, source);
    checkDrain(phase, source);
    checkRepeats(phase, workload, source);
    if (!hasRecords) checkEmptyStart(phase, source);
    hasRecords = phase.produce !== null || (hasRecords && phase.retention?.keep !== 0);
  }
  if (!phases.some((phase) => phase.measured)) {
    throw errorAt(
      originOf(root, ["phases"]),
      'no phase is measured, so there would be no results. Add one, or remove a "measured: false".',
    );
  }
}

function checkName({ name }: Phase, earlier: Phase[], source: Source): void {
  if (name === "reopen") {
    source.refuse(["name"], '"reopen" is the phase that ends every trial. Choose another name.');
  }
  if (earlier.some((phase) => phase.name === name)) {
    source.refuse(["name"], `two phases are named "${name}". Rename one.`);
  }
}

function checkClients(phase: Phase, { delivery }: Workload, source: Source): void {
  const { name, produce, consume, lookups, retention } = phase;
  if (produce !== null) return;
  if (consume.length === 0 && lookups.length === 0 && retention === null) {
    source.refuse(["name"], `"${name}" does nothing. Add produce, consume, lookup or retention.`);
  }
  const acknowledges = delivery !== undefined && consume.length > 0;
  if (source.has("sync") && !acknowledges) {
    source.refuse(["sync"], `"${name}" produces nothing to sync. Remove sync, or add produce.`);
  }
}

function checkRepeats(phase: Phase, { delivery }: Workload, source: Source): void {
  const { name, minDurationMs, produce, retention, consume, lookups } = phase;
  const canRepeat =
    produce === null &&
    retention === null &&
    lookups.every(({ rate }) => rate === "max") &&
    consume.every(({ from }) => from === "start" && delivery === undefined);
  if (minDurationMs === undefined || canRepeat) return;
  source.refuse(
    ["minDuration"],
    `"${name}" cannot be repeated. That takes a phase that only reads, with lookups flat out, and ` +
      'consumers "from: start" that store no delivery state. Remove minDuration.',
  );
}

function checkProduce(phase: Phase, workload: Workload, source: Source): void {
  const { name, produce, durationMs } = phase;
  if (produce === null) return;
  if (produce.rate === "search" && durationMs === null) {
    source.refuse(
      ["produce.rate", "/rate"],
      `the search for a rate in "${name}" needs a duration, such as 30s. Add one.`,
    );
  }
  if (produce.records === null && durationMs === null && phase.untilDrained === null) {
    source.refuse(["produce"], `"${name}" would never end. Give it records or a duration.`);
  }
  const recordBytes = workload.valueBytes.max + (workload.keys?.bytes ?? 0);
  if (produce.batch * recordBytes > LIMITS.batchBytes) {
    const most = Math.floor(LIMITS.batchBytes / recordBytes);
    source.refuse(
      [source.has("produce.batch") ? "produce.batch" : "/batch", "/valueBytes"],
      `a batch of ${plural(produce.batch, "record")} of ${bytesText(recordBytes)} is over the ` +
        `limit of ${bytesText(LIMITS.batchBytes)}. Use smaller values` +
        (most === 0 ? "." : `, or a batch of at most ${most}.`),
    );
  }
}

function checkConsume(phase: Phase, workload: Workload, source: Source): void {
  const partitions = workload.topics * workload.partitions;
  let groups = 0;
  for (const [index, item] of phase.consume.entries()) {
    const path = `consume.${index}`;
    if (phase.consume.findIndex(({ name }) => name === item.name) < index) {
      source.refuse([`${path}.name`], "each consumer of a phase needs a name of its own.");
    }
    if (item.from === "end" && phase.produce === null && item.rewind === null) {
      source.refuse(
        [`${path}.from`],
        `nothing follows the end, as "${phase.name}" has no producer. Add one, or read from start.`,
      );
    }
    groups += item.groups;
    if (groups * partitions > LIMITS.positions) {
      source.refuse(
        [source.has(`${path}.groups`) ? `${path}.groups` : "/groups", "/partitions", "/topics"],
        `${plural(groups, "group")} on ${plural(partitions, "partition")} are over the limit of ` +
          `${countText(LIMITS.positions)} groups times partitions. Use fewer of either.`,
      );
    }
  }
}

/** Another spelling would be a new group, which reads everything again. `known` is by lower case. */
function checkGroupNames(phase: Phase, known: Map<string, string>, source: Source): void {
  for (const [index, { name }] of phase.consume.entries()) {
    const first = known.get(name.toLowerCase()) ?? name;
    if (first !== name) {
      source.refuse(
        [`consume.${index}.name`],
        `"${name}" and "${first}" differ only in letter case. Spell them alike, or rename one.`,
      );
    }
    known.set(name.toLowerCase(), name);
  }
}

/** A second scan that forgot `from: start` would read nothing, and time that. */
function checkUnread(phase: Phase, earlier: Phase[], source: Source): void {
  if (phase.produce !== null) return;
  const sinceLastWrite = earlier.slice(earlier.findLastIndex(({ produce }) => produce) + 1);
  const finishedGroups = new Map<string, number>();
  for (const { durationMs, consume } of sinceLastWrite) {
    for (const { name, groups } of durationMs === null ? consume : []) {
      finishedGroups.set(name, Math.max(groups, finishedGroups.get(name) ?? 0));
    }
  }
  for (const [index, { name, groups, from, rewind }] of phase.consume.entries()) {
    const isAtEnd = (finishedGroups.get(name) ?? 0) >= groups;
    if (isAtEnd && from === "position" && rewind === null) {
      source.refuse(
        [`consume.${index}`],
        'an earlier phase left these groups at the end. Add "from: start" to read again.',
      );
    }
  }
}

function checkLookups({ name, lookups, durationMs, produce }: Phase, source: Source): void {
  for (const [index, item] of lookups.entries()) {
    if (produce?.rate === "search" && item.rate === "max") {
      source.refuse(
        [`lookup.${index}`],
        `flat out, the lookups in "${name}" would leave no time for a search. They need a rate of their own.`,
      );
    }
    if (lookups.findIndex(({ by }) => by === item.by) < index) {
      source.refuse(
        [`lookup.${index}.by`],
        `"${name}" looks up by ${item.by} twice. Move one to a phase of its own.`,
      );
    }
    if (item.count === null && durationMs === null) {
      source.refuse(
        [`lookup.${index}`],
        `the lookups in "${name}" would never end. Give them a count, or the phase a duration.`,
      );
    }
  }
}

function checkRetention({ produce, retention }: Phase, source: Source): void {
  if (retention === null) return;
  if (retention.ageMs === null && retention.bytes === null && retention.keep === null) {
    source.refuse(["retention"], "retention needs a rule. Add age, bytes or keep.");
  }
  if (produce !== null && source.has("retention.steps")) {
    source.refuse(["retention.steps"], "beside a producer, use everyRecords in place of steps.");
  }
  if (produce === null && source.has("retention.everyRecords")) {
    source.refuse(
      ["retention.everyRecords"],
      "without a producer, use steps in place of everyRecords.",
    );
  }
}

function checkDrain(phase: Phase, source: Source): void {
  const { name, untilDrained, durationMs, consume, produce } = phase;
  if (untilDrained === null) return;
  if (durationMs === null) {
    source.refuse(["untilDrained"], `"${name}" needs a duration as its deadline. Add one.`);
  }
  if (consume.every(({ from }) => from === "end")) {
    source.refuse(["untilDrained"], `"${name}" needs a consumer that starts before the end.`);
  }
  if (produce?.rate === "search") {
    source.refuse(
      ["produce.rate", "/rate"],
      `"${name}" cannot search for a rate while it drains a backlog. Give a number, or max.`,
    );
  }
}

/** For a phase that begins with nothing in the store. */
function checkEmptyStart(phase: Phase, source: Source): void {
  const rewinds = phase.consume.flatMap(({ rewind }, index) =>
    rewind === null ? [] : [`consume.${index}.rewind`],
  );
  const others = phase.produce === null ? ["lookup", "consume", "retention"] : [];
  const path = [...rewinds, "untilDrained", ...others].find((candidate) => source.has(candidate));
  if (path !== undefined) {
    source.refuse(
      [path],
      `there are no records when "${phase.name}" begins. Put a phase that produces before it.`,
    );
  }
}
