import { availableParallelism } from "node:os";
import { join } from "node:path";
import type { Failure } from "../../../../results/comparison/comparison.ts";
import { ROLES } from "../../../../results/comparison/metric-roles.ts";
import { type Readings, readingsOf } from "../../../../results/comparison/readings.ts";
import { hashOf } from "../../describe-workload.ts";
import { withStoresFolder } from "../../../trial/stores-folder.ts";
import type { PlannedWorkload } from "../../plan.ts";
import { valuesOf } from "../../../devices/profile.ts";
import type { CompareSettings } from "../compare-flags.ts";
import { type Contest, sideTask } from "../contest.ts";
import type { Watch } from "../gate.ts";
import { runSide } from "../pair/run-pair.ts";

/** No real time is kept, so trials may run side by side. */
export const LANES = Math.min(4, availableParallelism());
/** What a process with the usual 1,024 descriptors would get, whatever this machine allows. */
const OPEN_FILE_LIMIT = 512;
/** Digits beyond these tell nothing that the bytes beside them do not, and would clutter a diff. */
const RATIO_DIGITS = 7;

export interface Counted {
  workload: PlannedWorkload;
  engine: string;
  /** Only the costs that are exact. */
  readings: Readings;
}

/** One trial of every engine on every workload. */
export async function takeCounts(
  contest: Contest,
  { seed, timeoutMs }: CompareSettings,
  { signal, onProgress }: Watch,
): Promise<{ counted: Counted[]; failures: Failure[] }> {
  const slots = contest.workloads.flatMap((workload) =>
    contest.engines.map((engine) => ({ workload, engine })),
  );
  const counted: (Counted | undefined)[] = [];
  const failures: Failure[] = [];
  const waiting = slots.entries();
  const runLane = async (storesDir: string) => {
    for (const [at, { workload, engine }] of waiting) {
      if (signal.aborted) return;
      const site = { seed, dir: join(storesDir, `${at}`), freeBytes: contest.freeBytes };
      const task = { ...sideTask(workload, engine, site), takesTurns: false };
      const supervision = { timeoutMs, signal, onActivity() {} };
      const outcome = await runSide({ ...task, openFileLimit: OPEN_FILE_LIMIT }, supervision);
      if (signal.aborted) return;
      if (outcome.status === "ok") {
        const readings = exactCosts(readingsOf([outcome.phases]));
        counted[at] = { workload, engine: engine.id, readings };
      } else {
        const place = { side: "head" as const, workload: workload.name, engine: engine.id };
        failures.push({ ...place, reason: outcome.reason, isWrongAnswer: outcome.isFinding });
      }
      onProgress(`${workload.name}, ${engine.id}: ${outcome.status}`);
    }
  };
  await withStoresFolder(contest.dataDir, (storesDir) =>
    Promise.all(Array.from({ length: LANES }, () => runLane(storesDir))),
  );
  return { counted: counted.filter((each) => each !== undefined), failures };
}

/** Equal only for the same work on the same device, however a release words its description. */
export function fingerprintOf({ fingerprint, device: { simulation } }: PlannedWorkload): string {
  if (simulation === null) return fingerprint;
  return hashOf([fingerprint, valuesOf(simulation.profile), simulation.memoryBytes]);
}

function exactCosts(readings: Readings): Readings {
  const kept: Readings = new Map();
  for (const [key, reading] of readings) {
    const { metric, doubt } = reading;
    if (doubt !== null || ROLES[metric].kind !== "cost") continue;
    const value = Number.isInteger(reading.value)
      ? reading.value
      : Number(reading.value.toPrecision(RATIO_DIGITS));
    kept.set(key, { ...reading, values: [value], value });
  }
  return kept;
}
