// `loglab setup`: the systems that need more than Node, what each lacks, and fetching what can be fetched.

import { KAFKA_LOG } from "../../engines/adapters/kafka-log/definition.ts";
import {
  type Missing,
  missingClient,
  type ServerDefinition,
} from "../../engines/adapters/servers/definition.ts";
import { SERVERS } from "../../engines/adapters/servers/registry.ts";
import { InputError } from "../../workloads/input-error.ts";
import { didYouMean, findName } from "../../workloads/suggest.ts";

export type System = Pick<
  ServerDefinition,
  "name" | "summary" | "options" | "missing" | "setUp" | "installedVersion"
> &
  Partial<Pick<ServerDefinition, "client" | "schemes" | "openOptions">>;

export const SYSTEMS: readonly System[] = [...SERVERS, KAFKA_LOG];

export interface Readiness {
  name: string;
  isReady: boolean;
  installedVersion: string | null;
  missing: Missing | null;
}

export function readinessOf(system: System): Readiness {
  const { name, client } = system;
  const missing = (client === undefined ? null : missingClient({ client })) ?? system.missing();
  const isReady = missing === null;
  return { name, isReady, installedVersion: isReady ? system.installedVersion() : null, missing };
}

export function describeReadiness({ installedVersion, missing }: Readiness): string {
  if (missing !== null) return `needs ${missing.what}; run: ${missing.command}`;
  return installedVersion === null ? "ready" : `ready, ${installedVersion}`;
}

/** Writes only to loglab's cache. What takes a package manager is left to the user. */
export async function setUp(
  names: readonly string[],
  onFetch: (name: string) => void,
): Promise<Readiness[]> {
  const systems = [...new Set(names.map(systemNamed))];
  for (const system of systems) {
    if (system.setUp === undefined || system.missing() === null) continue;
    onFetch(system.name);
    await system.setUp();
  }
  return systems.map(readinessOf);
}

function systemNamed(written: string): System {
  const names = SYSTEMS.map(({ name }) => name);
  const system = SYSTEMS.find(({ name }) => name === findName(written, names));
  if (system !== undefined) return system;
  throw new InputError(
    `There is no system "${written}" to set up.${didYouMean(written, names)} The systems are: ${names.join(", ")}.`,
  );
}
