// `loglab claims`: plans the trials that some claims need, runs them, and judges the claims.

import { availableParallelism } from "node:os";
import { InputError } from "../../../workloads/input-error.ts";
import { didYouMean, findName } from "../../../workloads/suggest.ts";
import { shellCommand } from "../../../results/format.ts";
import { ProcessPool } from "../../trial/process-pool.ts";
import { superviseTrial } from "../../trial/supervise.ts";
import { redactUrl } from "../amqp/broker-url.ts";
import { parseDeviceChoices, REAL } from "../devices.ts";
import { conduct, emptyRun, type Experiment, type Finished, type Watch } from "../experiment.ts";
import { checkPlaces } from "../folders.ts";
import type { Claim } from "./claim.ts";
import { judgeClaims } from "./judge.ts";
import { type Need, needsOf, planClaims } from "./plan.ts";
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
  /** A RabbitMQ, for the parts of the queue claims that need a real one. */
  amqpUrl: string | null;
  /** Trials on the real disk. With null, each experiment gets its usual number. */
  repeat: number | null;
  seed: number;
  dataDir: string | null;
  out: string | null;
  timeoutMs: number;
}

/** The verdicts are in the run's `claims`. One that fails is a result like any other. */
export async function runClaims(options: ClaimsOptions, watch: Watch): Promise<Finished> {
  const { isQuick, amqpUrl, repeat, seed, dataDir, timeoutMs } = options;
  const named = [...new Set(options.ids.flatMap((text) => text.split(",")).map(findClaim))];
  const claims = named.length > 0 ? named : CLAIMS;
  const deviceTexts = options.devices.length > 0 ? options.devices : DEFAULT_DEVICES;
  const devices = parseDeviceChoices(deviceTexts);
  const places = checkPlaces(options.out, dataDir);
  const hasBroker = amqpUrl !== null;
  const wish = { claims, devices, isQuick, hasBroker, repeat };
  const needs = needsOf(wish);
  const room = { repeat, timeoutMs, dataDir: places.existingDataDir, freeBytes: places.freeBytes };
  const { slots, ...plan } = await planClaims(needs, room, await brokerFor(amqpUrl, needs));

  const commandFor = (some: readonly Claim[]) =>
    shellCommand([
      ...["loglab", "claims", ...some.map(({ id }) => id)],
      ...(isQuick ? ["--quick"] : []),
      ...(usesBroker(some.length > 0 ? needsOf({ ...wish, claims: some }) : needs)
        ? ["--amqp", redactUrl(amqpUrl!)]
        : []),
      ...deviceTexts.flatMap((text) => ["--device", text]),
      ...(dataDir === null ? [] : ["--data-dir", dataDir]),
      ...(repeat === null ? [] : ["--repeat", String(repeat)]),
      ...["--seed", String(seed)],
    ]);
  const run = emptyRun(plan, { seed, command: commandFor(named) }, places);
  const request = {
    claims: claims.map((claim) => ({ claim, command: commandFor([claim]) })),
    devices: devices.map(({ name, profile }) => ({ name, isSimulated: profile !== null })),
    isQuick,
    hasBroker,
  };
  const conclude = () => void (run.claims = judgeClaims(run, request));
  conclude();
  return conductPooled({ run, places, slots, timeoutMs, conclude }, isQuick, watch);
}

function conductPooled(experiment: Experiment, isQuick: boolean, watch: Watch): Promise<Finished> {
  const lanes = Math.min(MOST_LANES, availableParallelism());
  const pool = new ProcessPool(lanes);
  return conduct(
    {
      ...experiment,
      simulationLanes: lanes,
      runTrial(task, supervision, { engine, number: round }) {
        if (task.workload.workers > 1) return superviseTrial(task, supervision);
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

function usesBroker(needs: readonly Need[]): boolean {
  return needs.some(({ experiment }) => experiment.wants === "broker");
}

async function brokerFor(url: string | null, needs: readonly Need[]) {
  if (url === null) return null;
  if (!usesBroker(needs)) {
    throw new InputError(
      "--amqp serves queue-replay and queue-cost, on --device real. Add those, or leave it out.",
    );
  }
  return (await import("../amqp/broker.ts")).checkBroker(url);
}

function findClaim(word: string): Claim {
  // It may hold a password, and so is not repeated.
  if (word.includes("@")) throw new InputError("A broker's URL goes after --amqp.");
  const ids = CLAIMS.map(({ id }) => id);
  const id = findName(word.trim(), ids);
  if (id !== undefined) return CLAIMS[ids.indexOf(id)]!;
  throw new InputError(
    `There is no claim "${word}".${didYouMean(word, ids)} The claims are: ${ids.join(", ")}.`,
  );
}
