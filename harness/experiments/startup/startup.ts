// `loglab startup`: how long a store takes to open. Each engine makes its stores once, at its first
// trial, and every trial times a copy.

import { mkdtempSync, renameSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { ENGINES } from "../../../engines/registry.ts";
import { formatBytes } from "../../../results/format.ts";
import type { Run, RunEngine, RunPhase, RunWorkload } from "../../../results/run.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { defineWorkload } from "../../../workloads/load.ts";
import type { Workload } from "../../../workloads/workload.ts";
import { EXEC_PREFIX, findDesign } from "../../trial/designs.ts";
import { parseEngineChoices } from "../../trial/engine-choice.ts";
import { fitsOnDisk, footprintBytes } from "../../trial/kernel.ts";
import { probeEngine } from "../../trial/probe.ts";
import { supervise, type Supervision } from "../../trial/supervise.ts";
import type { Failure, TrialOutcome } from "../../trial/trial-task.ts";
import { optionsFor } from "../engine-options.ts";
import { conduct, emptyRun, type Finished, type Watch } from "../experiment.ts";
import { checkPlaces, type Places } from "../folders.ts";
import { chooseByName, type SuiteOptions, suiteTurns, suiteWorkload } from "../micro/suite.ts";
import type { RunOptions } from "../plan.ts";
import { bareEngine, type CustomSlot } from "../schedule.ts";
import { describeEngine, whyUnsupported } from "../terms.ts";
import { requireHyperfine } from "./hyperfine.ts";
import { BATCH_RECORDS, type Original, type Step, storePathIn, type TestedStore } from "./steps.ts";

export const PARTITIONS = 4;
const VALUE_BYTES = 100;
const STEP_PROGRAM = fileURLToPath(new URL("./step-process.js", import.meta.url));

interface Scenario {
  name: string;
  description: string;
  store: "closed" | "crashed";
  cache: RunPhase["cache"];
}

export const SCENARIOS: readonly Scenario[] = [
  {
    name: "warm-open",
    description: "Opening a store that was closed cleanly, with its files in the page cache.",
    store: "closed",
    cache: "warm",
  },
  {
    name: "cold-open",
    description: "Opening a store that was closed cleanly, with its files evicted.",
    store: "closed",
    cache: "cold",
  },
  {
    name: "recovery",
    description:
      "Opening a store whose process was killed before any sync, with its files in the page cache.",
    store: "crashed",
    cache: "warm",
  },
];

const NODE_START = "node-start";
const BARE_NODE = "node";
const BASELINE_IDS = [BARE_NODE, "node+loglab"];

export interface StartupOptions
  extends SuiteOptions,
    Pick<RunOptions, "engines" | "timeoutMs" | "dataDir"> {
  /** In records, ascending, and each enough for `PARTITIONS`. */
  sizes: readonly number[];
}

type StartupRequest = StartupOptions & { scenarios: readonly Scenario[]; places: Places };

export async function runStartup(options: StartupOptions, watch: Watch): Promise<Finished> {
  const scenarios = chooseByName(SCENARIOS, options.names);
  const places = checkPlaces(options.out, options.dataDir);
  requireHyperfine();
  const { slots, ...plan } = await planStartup({ ...options, scenarios, places });
  const run = emptyRun(plan, options, places);
  return conduct({ run, places, slots, timeoutMs: options.timeoutMs }, watch);
}

/** Everything that can be wrong with a request is found here, before anything is written. */
export async function planStartup(
  request: StartupRequest,
): Promise<Pick<Run, "engines" | "workloads"> & { slots: CustomSlot[] }> {
  const { scenarios, sizes, repeat, timeoutMs } = request;
  const choices = chooseEngines(request.engines);
  checkRoom(request, choices.length);
  const contents = { partitions: PARTITIONS, valueBytes: VALUE_BYTES, batch: BATCH_RECORDS };
  const phases = [{ name: "fill", produce: true }];
  const loaded = defineWorkload("startup", { ...contents, records: sizes.at(-1), phases });
  const engineOptions: RunWorkload["engineOptions"] = {};
  for (const choice of choices) engineOptions[choice.id] = await optionsFor(choice, loaded);
  const openings = scenarios.map(({ name, description, cache }) =>
    suiteWorkload({
      name,
      description,
      summary: [
        `${PARTITIONS} partitions of ${VALUE_BYTES}-byte values, appended in batches of ${BATCH_RECORDS}`,
        "Timed until every partition has given its first and last record",
      ],
      repeat,
      engineOptions,
      resolved: { suite: "startup", sizeName: "records", sizes, areRivals: true, ...contents },
      labels: sizes.map(labelOf),
      cache,
    }),
  );
  const engines: RunEngine[] = [];
  for (const choice of choices) {
    const probed = await probeEngine(choice, engineOptions[choice.id]!, timeoutMs);
    engines.push(withOwnTerms(describeEngine(choice, probed, openings)));
  }
  engines.push(...BASELINE_IDS.map(bareEngine));
  const plan = { engines, workloads: [nodeStart(repeat), ...openings] };
  return { ...plan, slots: slotsOf(plan, request, loaded.workload) };
}

function slotsOf(
  plan: Pick<Run, "engines" | "workloads">,
  { scenarios, sizes }: StartupRequest,
  workload: Workload,
): CustomSlot[] {
  const labelled = sizes.map((records) => ({ records, label: labelOf(records) }));
  const originalsOf = new Map<string, Originals | Failure>();
  return suiteTurns(plan).map((turn) => ({
    ...turn,
    async perform(context, supervision) {
      const { id, design } = turn.engine;
      const scenario = scenarios.find(({ name }) => name === turn.workload.name);
      if (scenario === undefined) {
        const start = { loadsLoglab: id !== BARE_NODE, label: turn.workload.phases[0]!.name };
        return superviseStep({ step: "start", context, ...start }, supervision);
      }
      const options = turn.workload.engineOptions[id]!;
      const reason = whyUnsupported(design, options, workload);
      if (reason !== null) return { status: "unsupported", reason };
      const store = { ...context, design, options, workload };
      const made = originalsOf.get(id) ?? (await makeOriginals(store, labelled, supervision));
      originalsOf.set(id, made);
      if (made.status === "failed") return made;
      const [originals, isCold] = [made[scenario.store], scenario.cache === "cold"];
      return superviseStep({ step: "time", store, originals, isCold }, supervision);
    },
  }));
}

/** Short where that is exact, since no two sizes may share a name. */
export function labelOf(records: number): string {
  if (records % 1_000_000 === 0) return `${records / 1_000_000}M records`;
  return records % 1000 === 0 ? `${records / 1000}k records` : `${records} records`;
}

function chooseEngines(given: readonly string[]) {
  const choices = parseEngineChoices(given.length > 0 ? given : ENGINES.map(({ name }) => name));
  for (const { id, design } of choices) {
    if (findDesign(design) === null || findDesign(design)?.kind === "server") {
      throw new InputError(`--engine ${id}: ${design} keeps no store that could be opened.`);
    }
    if (BASELINE_IDS.includes(id)) {
      throw new InputError(`--engine: "${id}" names Node's own start-up. Choose another label.`);
    }
  }
  return choices;
}

/** Each engine keeps two stores of every size, and a trial copies one. */
function checkRoom({ sizes, places }: StartupRequest, engineCount: number): void {
  const records = 2 * engineCount * sizes.reduce((sum, size) => sum + size) + sizes.at(-1)!;
  if (fitsOnDisk(records, records * VALUE_BYTES, places.freeBytes)) return;
  throw new InputError(
    `The stores need about ${formatBytes(footprintBytes(records, records * VALUE_BYTES))}, and ` +
      `${places.existingDataDir} has ${formatBytes(places.freeBytes)} free. Lower --records, ` +
      "name fewer engines, or choose another disk with --data-dir.",
  );
}

/** No bytes are counted here, and a child program is timed from outside. */
function withOwnTerms(engine: RunEngine): RunEngine {
  const terms = engine.design.startsWith(EXEC_PREFIX)
    ? ["its open includes starting its program, and its whole process includes closing"]
    : engine.terms.filter((term) => !term.startsWith("its bytes"));
  return { ...engine, terms };
}

function nodeStart(repeat: number): RunWorkload {
  return suiteWorkload({
    name: NODE_START,
    description: "What every whole process pays before it opens a store.",
    summary: ["node: an empty program", "node+loglab: the timed program, with no store to open"],
    repeat,
    engineOptions: Object.fromEntries(BASELINE_IDS.map((id) => [id, {}])),
    resolved: { suite: "startup", sizeName: "records", sizes: [0], areRivals: false },
    labels: ["no store"],
    cache: "as-is",
  });
}

/** A store of each size as a kill left it, and the same once it was recovered, checked and closed. */
interface Originals {
  status: "ok";
  crashed: Original[];
  closed: Original[];
}

function superviseStep(step: Step, supervision: Supervision): Promise<TrialOutcome> {
  return supervise<TrialOutcome>(STEP_PROGRAM, step, supervision);
}

async function makeOriginals(
  store: TestedStore,
  sizes: readonly Omit<Original, "path">[],
  supervision: Supervision,
): Promise<Originals | Failure> {
  const home = mkdtempSync(join(store.storesDir, "originals-"));
  const made: Originals = { status: "ok", crashed: [], closed: [] };
  for (const size of sizes) {
    const keep = (state: "crashed" | "closed"): Original => {
      const original = { ...size, path: join(home, `${state}-${size.records}`) };
      renameSync(storePathIn(store), original.path);
      made[state].push(original);
      return original;
    };
    const { records } = size;
    const filled = await superviseStep({ step: "fill", store, records }, supervision);
    if (filled.status === "failed") return filled;
    const crashed = keep("crashed");
    const recovered = await superviseStep({ step: "recover", store, crashed }, supervision);
    if (recovered.status === "failed") return recovered;
    keep("closed");
  }
  return made;
}
