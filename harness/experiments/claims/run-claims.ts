// `loglab claims`: plans the trials that some claims need, runs them, and judges the claims.

import { availableParallelism } from "node:os";
import {
  missingClient,
  type ServerDefinition,
} from "../../../engines/adapters/servers/definition.ts";
import { SERVERS } from "../../../engines/adapters/servers/registry.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { didYouMean, findName } from "../../../workloads/suggest.ts";
import { shellCommand } from "../../../results/format.ts";
import { ProcessPool } from "../../trial/process-pool.ts";
import { superviseTrial } from "../../trial/supervise.ts";
import { parseDeviceChoices, REAL } from "../devices.ts";
import { conduct, emptyRun, type Experiment, type Finished, type Watch } from "../experiment.ts";
import { checkPlaces } from "../folders.ts";
import { checkBroker, CLASSIC, STREAM, parseBrokerUrl } from "./broker.ts";
import type { Claim } from "./claim.ts";
import { judgeClaims } from "./judge.ts";
import { kindOf, type Need, needsOf, planClaims } from "./plan.ts";
import { CLAIMS } from "./registry.ts";

const DEFAULT_DEVICES = [`${REAL},hdd`];
/** Each holds a store and a process. */
const MOST_LANES = 4;

export interface ClaimsOptions {
  /** With none, all the claims are tested. */
  ids: readonly string[];
  /** As `--device` takes them. With none, the real disk and a simulated hard disk. */
  devices: readonly string[];
  isQuick: boolean;
  scale: number;
  /** The user's RabbitMQ, in place of a private one. */
  amqpUrl: string | null;
  /** Trials on the real disk. With null, each benchmark gets its usual number. */
  repeat: number | null;
  seed: number;
  dataDir: string | null;
  out: string | null;
  timeoutMs: number;
}

/** The verdicts are in the run's `claims`. One that fails is a result like any other. */
export function runClaims(options: ClaimsOptions, watch: Watch): Promise<Finished> {
  const devices = options.devices.length > 0 ? options.devices : DEFAULT_DEVICES;
  const commandStart: CommandStart = (ids, needs) => [
    ...["loglab", "claims", ...ids],
    ...(options.isQuick ? ["--quick"] : []),
    ...(options.scale === 1 ? [] : ["--scale", String(options.scale)]),
    ...(options.amqpUrl !== null && usesBroker(needs)
      ? ["--amqp", parseBrokerUrl(options.amqpUrl)]
      : []),
    ...devices.flatMap((text) => ["--device", text]),
  ];
  return testClaims(CLAIMS, commandStart, { ...options, devices }, watch);
}

/** The words that repeat some claims, or with no ids all, up to the flags that every run has. */
type CommandStart = (ids: string[], needs: Need[]) => string[];

/** The same for any list of claims, among which `options.ids` choose. */
export async function testClaims(
  all: readonly Claim[],
  commandStart: CommandStart,
  options: ClaimsOptions,
  watch: Watch,
): Promise<Finished> {
  const { isQuick, scale, amqpUrl, repeat, seed, dataDir, timeoutMs } = options;
  if (scale < 1) {
    throw new InputError(
      `--scale ${scale}: stores that fill no segment or cache give false verdicts. Give 1 or more, or use --quick.`,
    );
  }
  const words = options.ids.flatMap((text) => text.split(","));
  const named = [...new Set(words.map((word) => findClaim(all, word)))];
  const claims = named.length > 0 ? named : all;
  const devices = parseDeviceChoices(options.devices);
  const places = checkPlaces(options.out, dataDir);
  const hasBroker = amqpUrl !== null;
  const servers = availableServers(isQuick, hasBroker);
  const request = {
    devices,
    isQuick,
    scale,
    servers,
    hasBroker,
    repeat,
    cores: availableParallelism(),
  };
  const needs = needsOf(claims, request);
  const limits = { ...options, dataDir: places.existingDataDir, freeBytes: places.freeBytes };
  const { slots, ...plan } = await planClaims(needs, limits, await brokerFor(amqpUrl, needs));

  const commandFor = (some: readonly Claim[]) => {
    const ids = some.map(({ id }) => id);
    return shellCommand([
      ...commandStart(ids, some.length > 0 ? needsOf(some, request) : needs),
      ...(dataDir === null ? [] : ["--data-dir", dataDir]),
      ...(repeat === null ? [] : ["--repeat", String(repeat)]),
      ...["--seed", String(seed)],
    ]);
  };
  const run = emptyRun(plan, { seed, command: commandFor(named) }, places);
  const repeatable = claims.map((claim) => ({ ...claim, command: commandFor([claim]) }));
  const judgedOn = devices.map((device) => ({ name: device.name, ...kindOf(device) }));
  const conclude = () => {
    run.claims = judgeClaims(run, repeatable, { ...request, devices: judgedOn });
  };
  // Also before any trial, so that a run that is killed says which claims it was for.
  conclude();
  return conductPooled({ run, places, slots, timeoutMs, conclude }, isQuick, watch);
}

/** The trials are many and short, so their processes are started ahead, and shared where that does no harm. */
function conductPooled(experiment: Experiment, isQuick: boolean, watch: Watch): Promise<Finished> {
  const lanes = Math.min(MOST_LANES, availableParallelism());
  const pool = new ProcessPool(lanes);
  return conduct(
    {
      ...experiment,
      simulationLanes: lanes,
      runTrial(task, supervision, { engine, number: round }) {
        if (task.workload.workers > 1 || task.server !== undefined)
          return superviseTrial(task, supervision);
        const company = task.simulation === null ? engine.id : "simulations";
        return pool.run(
          task,
          supervision,
          isQuick || task.simulation !== null ? { company, round } : null,
        );
      },
    },
    watch,
  ).finally(() => pool.close());
}

/** Starting and warming servers would take a quick run's three minutes by itself. */
function availableServers(isQuick: boolean, hasBroker: boolean): string[] {
  const isInstalled = (server: ServerDefinition) =>
    (missingClient(server) ?? server.missing()) === null;
  return SERVERS.filter(
    (server) => (hasBroker && server.name === "rabbitmq") || (!isQuick && isInstalled(server)),
  ).map(({ name }) => name);
}

function usesBroker(needs: readonly Need[]): boolean {
  return needs.some(({ trials }) => trials.has(CLASSIC) || trials.has(STREAM));
}

async function brokerFor(url: string | null, needs: readonly Need[]) {
  if (url === null) return null;
  if (!usesBroker(needs)) {
    throw new InputError(
      "--amqp serves queue-replay and queue-cost, on --device real. Add those, or leave it out.",
    );
  }
  const redacted = parseBrokerUrl(url);
  await checkBroker(redacted);
  return redacted;
}

function findClaim(all: readonly Claim[], word: string): Claim {
  // It may hold a password, and so is not repeated.
  if (word.includes("@")) throw new InputError("A broker's URL goes after --amqp.");
  const ids = all.map(({ id }) => id);
  const id = findName(word.trim(), ids);
  if (id !== undefined) return all[ids.indexOf(id)]!;
  throw new InputError(
    `There is no claim "${word}".${didYouMean(word, ids)} The claims are: ${ids.join(", ")}.`,
  );
}
