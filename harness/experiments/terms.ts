// Whether an engine can run a workload on the same terms as the others, and where it does not.

import { KAFKA_LOG } from "../../engines/adapters/kafka-log/definition.ts";
import { nativeCalls } from "../../engines/disk/native.ts";
import { NO_MAPPING } from "../../engines/disk/real-disk.ts";
import { naiveLabels } from "../../engines/options.ts";
import { formatBytes } from "../../results/format.ts";
import type { RunEngine, RunWorkload } from "../../results/run.ts";
import {
  type Phase,
  readersWaitApart,
  syncNeedOf,
  type Workload,
} from "../../workloads/workload.ts";
import { STAND_IN } from "../devices/processor.ts";
import { type Design, findDesign, findPeer, findServer } from "../trial/designs.ts";
import { BASELINES } from "../trial/baselines.ts";
import type { EngineChoice } from "../trial/engine-choice.ts";
import type { Probed } from "../trial/probe.ts";
import type { ServerPlan } from "./server-terms.ts";

type Options = RunWorkload["engineOptions"][string];

const DECODED_TERM =
  "encoded batches are decoded for it within its time, and its readers get records";

const MOST_NAMED_WORKLOADS = 3;
const LIST = new Intl.ListFormat("en-GB");

/** Null if it can run. An engine is never run on easier terms. */
export function whyUnsupported(
  design: string,
  options: Options,
  workload: Workload,
): string | null {
  const baseline = BASELINES.find(({ name }) => name === design);
  if (baseline?.canRead === false && !workload.phases.every(onlyAppends)) {
    return `${design} only appends, and this workload also reads or deletes`;
  }
  if (workload.delivery !== undefined) {
    if (baseline)
      return `${design} is a limit for storage alone, and this workload stores delivery state too`;
    if (findDesign(design)?.kind === "exec") {
      return "it is another process, so its counts would leave out the state of delivery";
    }
  }
  const isMapped = options.mmap === true || options.indexAccess === "mmap";
  if (isMapped && nativeCalls() === null) return NO_MAPPING;
  return findPeer(design)?.whyUnsupported(syncNeedOf(workload), options) ?? null;
}

/** Why a server can run none of the phases that give numbers, or else null. */
export function whyNoPhaseRuns({ phases, servers }: RunWorkload, id: string): string | null {
  const reasons = new Map(Object.entries(servers?.[id]?.unsupportedPhases ?? {}));
  return phases.every(({ name }) => reasons.has(name)) ? reasons.get(phases[0]!.name)! : null;
}

/** A warning if the workload has several producers, and this engine would do just the same with one. */
export function idleProducers(
  { id, design }: EngineChoice,
  { maxInFlight = 1 }: Probed,
  { phases, delivery }: Workload,
): string[] {
  const overlaps = findDesign(design)?.kind === "server" || (maxInFlight > 1 && !delivery);
  const crowded = phases.filter(
    ({ measured, produce }) => measured && (produce?.producers ?? 1) > 1,
  );
  const hasEffect = ({ produce, sync }: Phase) => {
    const isFlatOut = produce!.rate === "max";
    if (!isFlatOut && produce!.lingerMs !== null) return true;
    return overlaps ? isFlatOut : sync.kind === "batch";
  };
  if (crowded.length === 0 || crowded.some(hasEffect)) return [];
  const reason = overlaps
    ? "at a rate each batch is sent when it is due, whoever sends it"
    : "it takes one call at a time, and only with sync=batch have producers a sync to share";
  return [`producers has no effect on ${id}, since ${reason}.`];
}

export function onlyAppends({ consume, lookups, retention }: Phase): boolean {
  return consume.length === 0 && lookups.length === 0 && retention === null;
}

/** Null if a device model can see all of its I/O. */
export function whyUnseen({ design }: EngineChoice, { usesDisk, failure }: Probed): string | null {
  if (usesDisk) return null;
  if (failure !== null) return `it did not open (${failure})`;
  const kind = findDesign(design)?.kind;
  if (kind === "server") return "it is a server";
  if (kind === "peer") return "its library makes its own system calls";
  return kind === "exec"
    ? "it is another process"
    : "it writes files other than through options.disk";
}

export function describeEngine(
  { id, design: name, url, options, swept = {} }: EngineChoice,
  { usesDisk, startsCold = false, failure }: Probed,
  workloads: readonly RunWorkload[],
  asServer: readonly ServerPlan[] = [],
): RunEngine {
  const design = findDesign(name);
  const engine = {
    id,
    design: name,
    version:
      name === KAFKA_LOG.name ? KAFKA_LOG.version : (findPeer(name)?.installedVersion() ?? null),
    usesDisk,
  };
  if (design === null) return { ...engine, isBaseline: true, naive: [], terms: [] };
  if (design.kind === "server") {
    const names = workloads.filter(({ servers }) => servers?.[id]).map(({ name }) => name);
    const terms = scopedTerms(asServer, names);
    const server = { url: url ?? null };
    return {
      ...engine,
      version: asServer[0]!.version,
      isBaseline: false,
      naive: [],
      terms,
      server,
    };
  }
  const optionSets = workloads
    .map((workload) => workload.engineOptions[id])
    .filter((resolved) => resolved !== undefined);
  const fixed = Object.fromEntries(
    Object.entries(design.options ?? {}).filter(([option]) => !Object.hasOwn(swept, option)),
  );
  const naive = optionSets.flatMap((resolved) => naiveLabels(fixed, resolved));
  const sets = (option: string, value: unknown) =>
    Object.hasOwn(fixed, option) && optionSets.some((resolved) => resolved[option] === value);
  const terms = [
    ...design.terms,
    ...new Set(optionSets.flatMap((resolved) => findPeer(name)?.termsWith(resolved) ?? [])),
    startsCold &&
      "measured in a new process, with no warm-up, as it does not offer the protocol's reopen",
    !usesDisk && failure === null && bytesTerm(design.kind),
    typeof options.cacheBytes === "number" &&
      `its own cache budget of ${formatBytes(options.cacheBytes)}`,
    sets("granularity", "batch") && "one entry per batch, not per record",
    sets("verifyChecksums", false) && "checksums are not checked on reads",
    sets("mmap", true) && "reads from mapped files, whose pages count in its peak memory",
  ].filter((term) => term !== false);
  return { ...engine, isBaseline: false, naive: [...new Set(naive)], terms };
}

/**
 * A server is set up for each workload, so one run may have two meanings of an acknowledgement. A term
 * that does not always hold says where it does. `workloads` has the name for each plan.
 */
export function scopedTerms(
  plans: readonly { terms: readonly string[] }[],
  workloads: readonly string[],
): string[] {
  const listed = (names: string[]) => {
    const more = names.length - MOST_NAMED_WORKLOADS;
    return LIST.format(
      more > 1 ? [...names.slice(0, MOST_NAMED_WORKLOADS), `${more} more`] : names,
    );
  };
  return [...new Set(plans.flatMap(({ terms }) => terms))].map((term) => {
    const inside = workloads.filter((_, at) => plans[at]!.terms.includes(term));
    const outside = workloads.filter((name) => !inside.includes(name));
    if (outside.length === 0) return term;
    return outside.length < inside.length
      ? `except in ${listed(outside)}, ${term}`
      : `in ${listed(inside)}, ${term}`;
  });
}

/** How an embedded engine that lets calls overlap is called in this workload. */
export function overlapTerms({ maxInFlight = 1 }: Probed, { delivery }: Workload): string[] {
  if (maxInFlight === 1) return [];
  return [
    delivery === undefined
      ? "its calls overlap: flat out, each producer keeps one append in flight; at a rate, each is sent when it is due"
      : "under durable delivery it gets one call at a time, whatever its maxInFlight",
  ];
}

/** On a simulated device, where only our own designs have prices for their work. */
export function standInTerms(design: string): string[] {
  if (findDesign(design)?.kind !== "module") return [];
  return [`a simulated device charges it the processor time of ${STAND_IN}, and not its own`];
}

/** Where an `encoded` workload meets an engine without the calls for it. */
export function decodingTerms(
  design: string,
  options: Options,
  { takesBatches = true }: Probed,
  { encoded }: Workload,
): string[] {
  if (!encoded) return [];
  if (findDesign(design)?.options?.granularity !== undefined) {
    return options.granularity === "batch" ? [] : [`without granularity=batch, ${DECODED_TERM}`];
  }
  const server = findServer(design);
  if (server !== undefined) return server.encoded ? [...server.encoded.terms] : [DECODED_TERM];
  return takesBatches ? [] : [DECODED_TERM];
}

/** Where the workload lets readers wait for the disk apart, and this engine's cannot. */
export function blockedReaderTerms(
  design: string,
  options: Options,
  workload: Workload,
  isSimulated: boolean,
): string[] {
  const kind = findDesign(design)?.kind;
  const phases = workload.phases.filter((phase) => phase.measured && readersWaitApart(phase));
  if (kind === undefined || kind === "server" || phases.length === 0) return [];
  const holdsUp = (when: string) => [
    `a reader that waits for the disk holds up the others, ${when}`,
  ];
  if (workload.delivery !== undefined && phases.some(({ consume }) => consume.length > 0)) {
    return holdsUp("under durable delivery");
  }
  if (isSimulated) return kind === "module" ? holdsUp("if its answer is a promise") : [];
  if (kind === "peer") return holdsUp("since the library does its own I/O");
  if (kind !== "built-in") return holdsUp("unless the engine lets calls overlap");
  if (options.mmap === true) return holdsUp("since its reads are mapped");
  return nativeCalls()?.readCached ? [] : holdsUp("since a thread for it takes Linux and koffi");
}

function bytesTerm(kind: Design["kind"]): string {
  return kind === "exec"
    ? "its bytes are its own count, or else measured by the kernel"
    : "its bytes are measured by the kernel, not counted";
}
