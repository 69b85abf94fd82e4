// Everything that can be wrong with a request is found here, before anything is written.

import { ENGINES } from "../../../engines/registry.ts";
import { formatBytes } from "../../../results/format.ts";
import type { Run, RunEngine, RunPhase, RunWorkload } from "../../../results/run.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { defineWorkload } from "../../../workloads/load.ts";
import type { Workload } from "../../../workloads/workload.ts";
import { EXEC_PREFIX, findDesign } from "../../trial/designs.ts";
import { suiteTurns, suiteWorkload } from "../micro/suite.ts";
import { fitsOnDisk, footprintBytes } from "../../trial/kernel.ts";
import { parseEngineChoices } from "../../trial/engine-choice.ts";
import { optionsFor } from "../engine-options.ts";
import type { Places } from "../folders.ts";
import { probeEngine } from "../../trial/probe.ts";
import type { CustomSlot } from "../schedule.ts";
import { describeEngine, whyUnsupported } from "../terms.ts";
import { BATCH_RECORDS } from "./contents.ts";
import { makeOriginals, superviseStep } from "./originals.ts";

export const PARTITIONS = 4;
const VALUE_BYTES = 100;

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

interface StartupRequest {
  scenarios: readonly Scenario[];
  engines: readonly string[];
  /** In records, ascending. */
  sizes: readonly number[];
  repeat: number;
  timeoutMs: number;
  places: Places;
}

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
  engines.push(...BASELINE_IDS.map(baseline));
  const plan = { engines, workloads: [nodeStart(repeat), ...openings] };
  return { ...plan, slots: slotsOf(plan, request, loaded.workload) };
}

function slotsOf(
  plan: Pick<Run, "engines" | "workloads">,
  { scenarios, sizes }: StartupRequest,
  workload: Workload,
): CustomSlot[] {
  const labelled = sizes.map((records) => ({ records, label: labelOf(records) }));
  const originalsOf = new Map<string, Awaited<ReturnType<typeof makeOriginals>>>();
  return suiteTurns(plan).map((turn) => ({
    ...turn,
    async perform(site, supervision) {
      const { id, design } = turn.engine;
      const scenario = scenarios.find(({ name }) => name === turn.workload.name);
      if (scenario === undefined) {
        const start = { loadsLoglab: id !== BARE_NODE, label: turn.workload.phases[0]!.name };
        return superviseStep({ step: "start", subject: site, ...start }, supervision);
      }
      const options = turn.workload.engineOptions[id]!;
      const reason = whyUnsupported(design, options, workload);
      if (reason !== null) return { status: "unsupported", reason };
      const subject = { ...site, design, options, workload };
      const made = originalsOf.get(id) ?? (await makeOriginals(subject, labelled, supervision));
      originalsOf.set(id, made);
      if (made.status === "failed") return made;
      const [originals, isCold] = [made[scenario.store], scenario.cache === "cold"];
      return superviseStep({ step: "time", subject, originals, isCold }, supervision);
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
    if (findDesign(design) === null) {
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

function baseline(id: string): RunEngine {
  return { id, design: id, version: null, usesDisk: false, isBaseline: true, naive: [], terms: [] };
}
