// What a server can do of a workload, phase by phase, and on which terms.

import {
  type Limits,
  missingClient,
  type ServerDefinition,
  type ServerDescription,
  type ServerOptions,
} from "../../engines/adapters/servers/definition.ts";
import { REOPEN_PHASE } from "../../results/metrics.ts";
import { InputError } from "../../workloads/input-error.ts";
import { plural } from "../../workloads/quantity-text.ts";
import { type Phase, syncNeedOf, type Workload } from "../../workloads/workload.ts";
import { appendsPerProducer } from "../load/producer.ts";
import type { EngineChoice } from "../trial/engine-choice.ts";
import { addressOf } from "../trial/server-url.ts";
import { runErrand } from "../trial/supervise.ts";

const PRIVATE_TERMS = [
  "a private server on loopback, which shares this machine's cores with its client",
  "its bytes written are the pages that it dirtied, and its size on disk is what its files grew by",
];
const USERS_TERMS = ["a server that loglab did not start, so only the client is metered"];
const UNCHECKED =
  "its consumers compare every byte, and what they leave is drained and checked at the end";

export interface ServerPlan {
  version: string | null;
  terms: string[];
  limits: Limits;
  /** Each with its reason. */
  unsupportedPhases: Record<string, string>;
}

/** Asks each of the user's servers once for each set of conditions. */
export type Descriptions = Map<string, ServerDescription>;

/** Throws an `InputError` for a system that is not ready, and for a server that does not answer. */
export async function planServer(
  server: ServerDefinition,
  { id, url }: EngineChoice,
  { options, workload }: { options: ServerOptions; workload: Workload },
  { timeoutMs, descriptions }: { timeoutMs: number; descriptions: Descriptions },
): Promise<ServerPlan> {
  const conditions = { options, sync: syncNeedOf(workload), isPrivate: url === undefined };
  const missing = missingClient(server) ?? (url === undefined ? server.missing() : null);
  if (missing !== null) {
    throw new InputError(
      `--engine ${id}: ${server.name} needs ${missing.what}. Run: ${missing.command}`,
    );
  }
  const key = JSON.stringify([id, conditions]);
  if (!descriptions.has(key) && url !== undefined) {
    const errand = { design: server.name, address: addressOf(url), conditions };
    const outcome = await runErrand({ kind: "describe", ...errand }, timeoutMs);
    if (outcome.status === "failed") {
      // The URL comes last, or an @ in the reason would be taken for the end of its login.
      throw new InputError(`cannot use the server: ${outcome.reason} (--engine ${id})`);
    }
    descriptions.set(key, outcome.description!);
  }
  if (!descriptions.has(key)) {
    descriptions.set(key, { version: server.installedVersion(), terms: [] });
  }
  const description = descriptions.get(key)!;
  const limits = { ...server.limits(conditions), ...description.limits };
  const terms = [
    ...server.terms(conditions),
    ...description.terms,
    ...pipeliningTerms(workload),
    ...(limits.sync === undefined ? [] : [`it has no durable rate, since ${limits.sync}`]),
    ...(limits.read === undefined ? [] : [UNCHECKED]),
    ...(url === undefined ? PRIVATE_TERMS : USERS_TERMS),
  ];
  const unsupportedPhases = findUnsupportedPhases(workload, limits);
  return { version: description.version, terms, limits, unsupportedPhases };
}

function pipeliningTerms({ phases }: Workload): string[] {
  return phases.flatMap(({ measured, produce, sync }) => {
    if (!measured || produce === null) return [];
    if (produce.rate !== "max")
      return "at a rate, each append is sent when it is due, answered or not";
    const appends = plural(appendsPerProducer(true, sync), "append");
    return `flat out${sync.kind === "batch" ? " with sync=batch" : ""}, each producer keeps ${appends} in flight`;
  });
}

/** A warning for each setting that can have no effect on this server. */
export function idleSettings(
  { name, privateOptions = [], encoded: withBatches }: ServerDefinition,
  { id, url, options, swept }: EngineChoice,
  { cacheBytes, encoded, engineOptions }: Workload,
): string[] {
  const given = Object.keys({ ...engineOptions[name], ...options, ...swept });
  const idle = given.filter((option) => url !== undefined && privateOptions.includes(option));
  return [
    ...idle.map(
      (option) =>
        `${option} has no effect on ${id}, since loglab changes no setting of your server.`,
    ),
    ...given
      .filter((option) => encoded && withBatches?.idleOptions.includes(option))
      .map(
        (option) => `${option} has no effect on ${id}, since encoded batches are sent as they are.`,
      ),
    ...(cacheBytes === null
      ? []
      : [`cacheBytes has no effect on ${id}, since a server manages its own memory.`]),
  ];
}

export function findUnsupportedPhases(workload: Workload, limits: Limits): Record<string, string> {
  const reasons = new Map([[REOPEN_PHASE, "loglab does not restart a server"]]);
  let forAllTheRest = limits.workload ?? whyNoPhase(workload);
  for (const [number, phase] of workload.phases.entries()) {
    const earlier = workload.phases.slice(0, number);
    const reason = forAllTheRest ?? whyNotPhase(workload, phase, earlier, limits);
    if (reason === undefined) continue;
    reasons.set(phase.name, reason);
    // Later phases would find other records than they do on other engines.
    if (phase.produce !== null || phase.retention !== null || phase.consume.length > 0) {
      forAllTheRest ??= `it cannot run the earlier phase ${phase.name} (${reason})`;
    }
  }
  return Object.fromEntries(reasons);
}

function whyNoPhase({ delivery, workers }: Workload): string | undefined {
  if (delivery !== undefined && delivery.failures > 0) {
    return "only loglab's own model of delivery can make deliveries fail";
  }
  return workers > 1 ? "each worker needs a store of its own; give a server producers" : undefined;
}

function whyNotPhase(
  { timestamps, traffic }: Workload,
  { lookups, consume, retention }: Phase,
  earlier: readonly Phase[],
  limits: Limits,
): string | undefined {
  const mayGoBack = timestamps.disorder > 0 || traffic !== undefined;
  const byTime = limits.timeLookup ?? (mayGoBack ? limits.timeLookupInDisorder : undefined);
  const hasRecords = earlier.some(({ produce }) => produce !== null);
  const groupsSeen = earlier.flatMap((phase) => phase.consume.map(({ name }) => name));
  const reasons = [
    ...lookups.map(({ by }) => (by === "time" ? byTime : limits.read)),
    ...consume.map(({ name, from, rewind }) => {
      if (rewind !== null) return limits.seek ?? byTime;
      const seeks = from === "end" ? hasRecords : from === "start" && groupsSeen.includes(name);
      return seeks ? limits.seek : undefined;
    }),
    retention === null ? undefined : limits.retention,
  ];
  return reasons.find((reason) => reason !== undefined);
}
