// All that the rest of loglab knows about a system that runs as a server.
//
//   by name: missing → start → connect → … → stop     all in the trial's process
//   by URL:  describe → connect → … → remove          the run's own process removes

import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import type { OptionTable, OptionValue } from "../../options.ts";
import type { SyncNeed } from "../embedded/definition.ts";
import type { ServerEngine } from "./server-engine.ts";

export type { SyncNeed };
export type ServerOptions = Readonly<Record<string, OptionValue>>;

export interface ServerDefinition {
  name: string;
  summary: string;
  options: OptionTable;
  /** Options beyond the table, such as Kafka's topic settings. They arrive as text, for the server to judge. */
  openOptions?: { pattern: RegExp; help: string };
  /** The options that configure a private server, and so can have no effect on a user's. */
  privateOptions?: readonly string[];
  /** Absent unless it has `appendEncoded` and `fetch`. Both lists hold where a workload uses those. */
  encoded?: { terms: readonly string[]; idleOptions: readonly string[] };
  /** By scheme, without its colon. */
  schemes: Readonly<Record<string, { defaultPort: number; isTls: boolean }>>;
  /** The npm package that talks to it, as `name@major`. A URL needs nothing else. Null if it needs none. */
  client: string | null;
  /** How long a private server is kept under load before it is measured. A JVM needs seconds. */
  warmUpMs: number;

  /** What a private server lacks on this machine; null if it is ready. Quick, and starts no server. */
  missing(): Missing | null;
  /** Fetches what loglab can fetch by itself, such as jars. */
  setUp?(): Promise<void>;
  /** Of the private server, with the product's name if there are two: "Valkey 8.1.1". Null if it is missing. */
  installedVersion(): string | null;

  /** What it cannot do under these conditions. */
  limits(conditions: Conditions): Limits;
  /** What an acknowledgement means, and wherever else its terms differ. Shown beside its numbers. */
  terms(conditions: Conditions): readonly string[];

  /** Resolves once it answers. After a failure, nothing of it is running. */
  start(request: StartRequest): Promise<PrivateServer>;
  /**
   * Asks a user's server what it is and how it is set up, and changes nothing. Like `connect` and `remove`,
   * it rejects if the server is unreachable or refuses, and does not try again.
   */
  describe(address: ServerAddress, conditions: Conditions): Promise<ServerDescription>;
  /**
   * Makes what is not there yet, and goes on with what is: a trial connects again under the same prefix.
   * `close` only disconnects. Once the server has gone, every call rejects.
   */
  connect(address: ServerAddress, request: ConnectRequest): Promise<ServerEngine>;
  /**
   * Removes all that `connect` may have made under the prefix, and nothing else. It may be asked twice,
   * and from another process. A system that can list its names needs only the prefix.
   */
  remove(address: ServerAddress, request: ConnectRequest): Promise<void>;
  /** What its names begin with, if that is not the prefix as it stands. */
  stemOf?(request: Pick<ConnectRequest, "prefix">): string;
}

export interface Missing {
  /** As in "redis needs …": "redis-server or valkey-server". */
  what: string;
  /** The one command that installs it. */
  command: string;
}

export interface Conditions {
  options: ServerOptions;
  /** Unless it is `never`, an acknowledgement must follow the server's own sync, or `Engine.sync` must ask for one. */
  sync: SyncNeed;
  /** False for a user's server, which is never reconfigured. */
  isPrivate: boolean;
}

/** Each is a reason that stands alone, such as "a queue has no lookup by offset". Absent where it can. */
export interface Limits {
  /** It cannot run under these conditions at all. */
  workload?: string;
  /** `Engine.sync` does not make it sync, so it gets no durable rate. */
  sync?: string;
  /** `Partition.read`. Without it, only consumers check the records. */
  read?: string;
  timeLookup?: string;
  /** As `timeLookup`, but only where timestamps go backwards. */
  timeLookupInDisorder?: string;
  /** `Partition.deleteBefore`. */
  retention?: string;
  /** A consumer cannot begin anywhere but at what its group has not yet had. */
  seek?: string;
}

export interface StartRequest extends Conditions {
  /** An empty folder, for its configuration and its data. */
  dir: string;
  /** To be called while it waits, so that a slow start is not taken for a hang. */
  heartbeat: () => void;
}

export interface PrivateServer {
  address: ServerAddress;
  /** These processes and their descendants are the server, for the meters. */
  pids: readonly number[];
  /** Where it keeps records. Their size is its disk bytes. */
  dataDirs: readonly string[];
  /** Kills it. Its data is thrown away, so it need not shut down. */
  stop(): Promise<void>;
}

/** Holds a password, so it is never printed or stored. */
export interface ServerAddress {
  host: string;
  port: number;
  /** Options for `tls.connect`, or null for plain text. `ca` is in PEM form. */
  tls: { ca?: string } | null;
  /** These three are decoded, and empty if the URL has none. */
  username: string;
  password: string;
  /** Without its first slash: a database, or a virtual host. */
  path: string;
}

export interface ServerDescription {
  version: string | null;
  /** What its own settings make of an acknowledgement, or that they could not be read. */
  terms: readonly string[];
  /** What its settings rule out, besides the definition's own limits. */
  limits?: Limits;
}

export interface ConnectRequest extends Conditions {
  /** Begins the name of all that is made. Lower-case letters, digits and `_`, at most 32, ending in `_`. */
  prefix: string;
  topics: readonly string[];
  /** For each topic. */
  partitions: number;
  /**
   * The consumer groups that are owed every record. A queue must exist before its first record does.
   * Any other group comes after these, and asks for what they have left.
   */
  groups: readonly string[];
  /** The most that one append holds. Bytes are those of keys, values and headers. */
  largestBatch: { records: number; bytes: number };
  /** How long to wait for a connection. */
  timeoutMs: number;
}

export function loopbackAddress(port: number, rest: Partial<ServerAddress> = {}): ServerAddress {
  return { host: "127.0.0.1", port, tls: null, username: "", password: "", path: "", ...rest };
}

/** Null if its client can be imported. It is not loaded. */
export function missingClient({ client }: Pick<ServerDefinition, "client">): Missing | null {
  if (client === null) return null;
  const name = client.replace(/@\d+$/, "");
  const folders = createRequire(import.meta.url).resolve.paths(name) ?? [];
  if (folders.some((folder) => existsSync(join(folder, name, "package.json")))) return null;
  return { what: `the package ${name}`, command: `npm install ${client}` };
}
