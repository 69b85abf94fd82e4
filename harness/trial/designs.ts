// From the name in `--engine` to something that opens: one of ours, a peer, a server, a module or a program.

import { type PeerDefinition, PEERS } from "../../engines/adapters/embedded/registry.ts";
import { KAFKA_LOG } from "../../engines/adapters/kafka-log/definition.ts";
import type { ExecProgram } from "../../engines/adapters/plug-ins/exec-engine.ts";
import type { ServerDefinition } from "../../engines/adapters/servers/definition.ts";
import { SERVERS } from "../../engines/adapters/servers/registry.ts";
import type { Engine, EngineOptions } from "../../engines/contract.ts";
import type { EngineDefinition } from "../../engines/definition.ts";
import { openEngine } from "../../engines/open-engine.ts";
import { type OptionTable, type OptionValue, resolveOptions } from "../../engines/options.ts";
import { ENGINES } from "../../engines/registry.ts";
import { InputError } from "../../workloads/input-error.ts";
import { BASELINES } from "./baselines.ts";
import { resolveModule } from "./modules/resolve-module.ts";
import { loadModule } from "./modules/load-module.ts";

/** Whatever `--engine` can name, but for the baselines. */
export interface Design {
  /** Enough to find it again in another process: a name, a module or `exec:COMMAND`. */
  name: string;
  kind: "built-in" | "peer" | "server" | "module" | "exec";
  /** Null for a plug-in, which is handed its options unchecked. */
  options: OptionTable | null;
  /** Sizes so small that a few records cause rolls, splits and compactions. */
  tinyOptions: Readonly<Record<string, OptionValue | undefined>>;
  /** Where it does not run on the same terms as our own engines. */
  terms: readonly string[];
  /** A program whose files differ from run to run, or hold room that they do not use yet. */
  hasUnrepeatableFiles?: boolean;
  /**
   * A program that touches the records itself, so that none of the harness's time counts. It also warms
   * itself, when it is opened with `isRehearsal`.
   */
  isSelfTimed?: boolean;
  /** A peer and a child program ignore `options.disk`; a module may. */
  open(options: EngineOptions): Promise<Engine>;
}

export const EXEC_PREFIX = "exec:";

/** The names that are never taken for a package's. */
export const KNOWN_NAMES = [...ENGINES, ...PEERS, KAFKA_LOG, ...SERVERS, ...BASELINES].map(
  ({ name }) => name,
);

/**
 * Null for a baseline. Any unknown name is a module, and an `InputError` if there is none. It loads
 * no library and starts no program.
 */
export function findDesign(name: string): Design | null {
  const definition = ENGINES.find((candidate) => candidate.name === name);
  if (definition !== undefined) return known("built-in", definition);
  const peer = findPeer(name);
  if (peer !== undefined) return known("peer", peer);
  if (name === KAFKA_LOG.name) return kafkaLog();
  const system = findServer(name);
  if (system !== undefined) return server(system);
  if (KNOWN_NAMES.includes(name)) return null;
  return name.startsWith(EXEC_PREFIX) ? program(name) : module(name);
}

export function findPeer(name: string): PeerDefinition | undefined {
  return PEERS.find((candidate) => candidate.name === name);
}

export function findServer(name: string): ServerDefinition | undefined {
  return SERVERS.find((candidate) => candidate.name === name);
}

/** Whether an option is one of those that a server takes beyond its table. */
export function isOpenOption(design: string, option: string): boolean {
  const { options = {}, openOptions } = findServer(design) ?? {};
  return !Object.hasOwn(options, option) && (openOptions?.pattern.test(option) ?? false);
}

/** A trial reaches a server through server-testbed.ts. */
function server({ name, options }: ServerDefinition): Design {
  const refusal = `${name} is a server, and has no store that loglab could open`;
  const open = () => Promise.reject(new InputError(refusal));
  return { name, kind: "server", options, tinyOptions: {}, terms: [], open };
}

function known(kind: Design["kind"], definition: EngineDefinition | PeerDefinition): Design {
  const { name, options, tinyOptions, terms = [] } = definition;
  return { name, kind, options, tinyOptions, terms, open: (given) => openEngine(name, given) };
}

function program(name: string, command = () => name.slice(EXEC_PREFIX.length)): Design {
  let started: ExecProgram | undefined;
  return {
    name,
    kind: "exec",
    options: null,
    tinyOptions: {},
    terms: [
      "timed by its own clock, with the pipe's cost left out and shown apart; threads of its own work on meanwhile",
    ],
    async open(options) {
      const exec = await import("../../engines/adapters/plug-ins/exec-engine.ts");
      return (started ??= new exec.ExecProgram(command())).open(options);
    },
  };
}

function kafkaLog(): Design {
  const { name, options, tinyOptions, terms } = KAFKA_LOG;
  const plain = program(name, KAFKA_LOG.command);
  return {
    ...plain,
    options,
    tinyOptions,
    terms,
    isSelfTimed: true,
    hasUnrepeatableFiles: true,
    open: async ({ dir, disk: _disk, onEvent: _onEvent, onCut: _onCut, isRehearsal, ...own }) =>
      plain.open({ ...resolveOptions(name, options, own), dir, isRehearsal }),
  };
}

function module(name: string): Design {
  const { path, loader } = resolveModule(name, process.cwd());
  let loading: ReturnType<typeof loadModule> | undefined;
  return {
    name,
    kind: "module",
    options: null,
    tinyOptions: {},
    terms: loader === "node" ? [] : [`compiled on loading, by ${loader}`],
    open: async (options) => (await (loading ??= loadModule(path)))(options),
  };
}
