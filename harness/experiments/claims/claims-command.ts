import { availableParallelism } from "node:os";
import { saveReport, saveRun } from "../../../results/run-folder.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { didYouMean, findName } from "../../../workloads/suggest.ts";
import { redactUrl } from "../amqp/broker-url.ts";
import { conduct, emptyRun, type Experiment } from "../experiment.ts";
import { exitCodeOf, terminalWatch } from "../../cli/present.ts";
import { type Flag, shellCommand, single } from "../../cli/flag-values.ts";
import { type RunFlags, readRunFlags } from "../../cli/run-flags.ts";
import { parseDeviceChoices, REAL } from "../devices.ts";
import { checkPlaces, makeRunFolder } from "../folders.ts";
import { ProcessPool } from "../../trial/process-pool.ts";
import { superviseTrial } from "../../trial/supervise.ts";
import type { Claim } from "./claim.ts";
import { claimsJson, describeClaims } from "./claims-text.ts";
import { judgeClaims } from "./judge.ts";
import { type Need, needsOf, type Wish } from "./needs.ts";
import { planClaims } from "./plan.ts";
import { CLAIMS } from "./registry.ts";

const DEFAULT_DEVICES = [`${REAL},hdd`];
/** Each holds a store and a process. */
const MOST_LANES = 4;

interface ClaimsFlags
  extends Pick<RunFlags, "device" | "repeat" | "seed" | "dataDir" | "out" | "timeout" | "json"> {
  id?: string[] | undefined;
  quick?: boolean | undefined;
  amqp?: Flag;
}

/** Returns the exit code. A claim that fails is a result, and no finding. */
export async function claimsCommand(flags: ClaimsFlags): Promise<number> {
  const named = [...new Set((flags.id ?? []).flatMap((text) => text.split(",")).map(findClaim))];
  const claims = named.length > 0 ? named : CLAIMS;
  const isQuick = flags.quick ?? false;
  const settings = readRunFlags(
    "claims",
    { ...flags, device: flags.device ?? DEFAULT_DEVICES },
    [],
  );
  const devices = parseDeviceChoices(settings.devices);
  const places = checkPlaces(settings.out, settings.dataDir);
  const url = single("--amqp", flags.amqp);
  const hasBroker = url !== null;
  const wish = { claims, devices, isQuick, hasBroker, repeat: settings.repeat };
  const needs = needsOf(wish);
  const room = { ...settings, dataDir: places.existingDataDir, freeBytes: places.freeBytes };
  const { slots, ...plan } = await planClaims(needs, room, await brokerFor(url, needs));

  const commandFor = (some: readonly Claim[]) =>
    settings.command.replace("loglab claims", () => commandStart(some, wish, url));
  const run = emptyRun(plan, { ...settings, command: commandFor(named) }, places);
  const hearing = {
    claims: claims.map((claim) => ({ claim, command: commandFor([claim]) })),
    devices: devices.map(({ name, profile }) => ({ name, isSimulated: profile !== null })),
    isQuick,
    hasBroker,
  };
  run.claims = judgeClaims(run, hearing);
  const folder = makeRunFolder(places, new Date(run.startedAt));
  await runClaimTrials({ ...settings, run, folder, places, slots }, isQuick);
  run.claims = judgeClaims(run, hearing);
  saveRun(folder, run);

  const { renderReport } = await import("../../../report/render.ts");
  const report = saveReport(folder, await renderReport(run));
  if (settings.json) {
    console.log(JSON.stringify(claimsJson(run.claims, named.length > 0, folder), null, 2));
  } else console.log(describeClaims(run, run.claims));
  (settings.json ? console.error : console.log)(`Report: ${report}`);
  return exitCodeOf(run);
}

/** What repeats these claims, or all if none is named, up to the flags that every run has. */
function commandStart(named: readonly Claim[], wish: Wish, url: string | null): string {
  const needs = needsOf(named.length > 0 ? { ...wish, claims: named } : wish);
  return shellCommand([
    ...["loglab", "claims", ...named.map(({ id }) => id)],
    ...(wish.isQuick ? ["--quick"] : []),
    ...(usesBroker(needs) ? ["--amqp", redactUrl(url!)] : []),
  ]);
}

async function runClaimTrials(experiment: Experiment, isQuick: boolean): Promise<void> {
  const lanes = Math.min(MOST_LANES, availableParallelism());
  const pool = new ProcessPool(lanes);
  await conduct(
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
    terminalWatch(),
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
  return (await import("../amqp/check-broker.ts")).checkBroker(url);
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
