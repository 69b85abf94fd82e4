// Compares two stored runs. Their trials did not take turns, so the timings are not paired.

import { workDifference } from "../differences.ts";
import {
  hasReachedEnd,
  type Machine,
  type Run,
  type RunEngine,
  type RunWorkload,
  statusAtEnd,
  type Trial,
} from "../run.ts";
import { withTrialWarnings } from "../warnings.ts";
import { type Comparison, conclude, type Failure, type Limits, SIDES } from "./comparison.ts";
import { areOneEngine, type ComparedWorkload, decodedSides, notesOn } from "./gating.ts";
import { judge } from "./judge.ts";
import { readingsOf } from "./readings.ts";

interface NamedRun {
  name: string;
  run: Run;
}

/** Why the runs cannot be compared, such as `the seed: 1 and 2`, or null if they can. */
export function whyIncomparable(base: Run, head: Run): string | null {
  const workloads = matched(base.workloads, head.workloads, ({ name }) => name);
  const names = (items: string[]) => JSON.stringify(items.join(", "));
  if (workloads.length < Math.max(base.workloads.length, head.workloads.length)) {
    const lists = [base, head].map((run) => names(run.workloads.map(({ name }) => name)));
    return `workloads: ${lists.join(" and ")}`;
  }
  for (const [one, other] of workloads) {
    const difference = workDifference(one, other);
    const subject = [...new Set([one.name, other.name])].join(" against ");
    if (difference !== null) return `${subject}: ${difference}`;
  }
  if (base.seed !== head.seed) return `seed: ${base.seed} and ${head.seed}`;
  if (matchedEngines(base, head).length > 0) return null;
  const lists = [base, head].map((run) => names(run.engines.map(({ id }) => id)));
  return `engines: ${lists.join(" and ")}`;
}

export function compareRuns(base: NamedRun, head: NamedRun, limits: Limits): Comparison {
  const engines = matchedEngines(base.run, head.run);
  const otherMachine = machineDifference(base.run, head.run);
  const isSameRun = base.run.startedAt === head.run.startedAt;
  const timings = otherMachine !== null ? "not-comparable" : isSameRun ? "same-trials" : "apart";
  const compared: ComparedWorkload[] = [];
  const failures: Failure[] = [];
  const notes: string[] = [];
  for (const workloads of matched(base.run.workloads, head.run.workloads, ({ name }) => name)) {
    for (const [one, other] of engines) {
      const sides = [
        trialsOf(base.run, workloads[0], one),
        trialsOf(head.run, workloads[1], other),
      ];
      const [ours = [], theirs = []] = sides;
      const isPlanned = ours.length > 0 || Object.hasOwn(workloads[0].engineOptions, one.id);
      const isUnsupported = sides.every((trials) => trials[0]?.status === "unsupported");
      if (!isPlanned || isUnsupported) continue;
      failures.push(...failuresOf("base", ours, workloads[0], one));
      failures.push(...failuresOf("head", theirs, workloads[1], other));
      if (!sides.every((trials) => trials.some(({ status }) => status === "ok"))) continue;
      notes.push(...optionNotes(workloads, [one, other]));
      compared.push({
        workload: workloads[1].name,
        engine: engines.length > 1 ? other.id : null,
        phases: workloads[1].phases,
        base: readingsOf(ours),
        head: readingsOf(theirs),
        decoded: decodedSides(ours, theirs),
        timings,
        isOneEngine: areOneEngine(one.design, other.design),
      });
    }
  }
  const changes = judge(compared, limits);
  const undecided = changes.find(({ verdict }) => verdict === "undecided");
  const hasGatedTimings = changes.some(({ limit, isExact }) => limit !== null && !isExact);
  if (otherMachine !== null) {
    notes.push(`The machines differ (${otherMachine}), so timings are shown but not judged.`);
  } else if (timings === "apart" && hasGatedTimings) {
    notes.push(
      "These runs did not take turns, so a machine that was slower during one of them looks like a change. Comparing two engines, or --git, rules that out.",
    );
    if (undecided !== undefined) {
      notes.push(
        `Run both with a higher --repeat, or do without the timing: --fail-over ${undecided.metric}=off.`,
      );
    }
  }
  notes.push(...leftOut(base, engines, 0), ...leftOut(head, engines, 1));
  notes.push(...notesOn(compared, changes, limits));
  const sides = { base: base.name, head: head.name };
  return conclude({ ...sides, pairs: null, changes, failures, notes: [...new Set(notes)] });
}

/** One run with the trials of both, whose engines are called `ID (base)` and `ID (head)`. */
export function withBothSides(base: Run, head: Run): Run {
  const idOf = (id: string, at: number) => `${id} (${SIDES[at]})`;
  const joined = <Value>(records: Record<string, Value>[]) =>
    Object.fromEntries(
      records.flatMap((record, at) =>
        Object.entries(record).map(([id, value]) => [idOf(id, at), value]),
      ),
    );
  const pairs = matched(base.workloads, head.workloads, ({ name }) => name);
  const workloads = pairs.map((both): RunWorkload => {
    const { device } = both[1];
    const pageCacheBytes = joined(both.map((each) => each.device.simulation?.pageCacheBytes ?? {}));
    return {
      ...both[1],
      device: {
        ...device,
        simulation: device.simulation && { ...device.simulation, pageCacheBytes },
      },
      engineOptions: joined(both.map(({ engineOptions }) => engineOptions)),
    };
  });
  // Trials that shared a number would be taken to have run side by side.
  const lastOfBase = base.trials.reduce((last, { number }) => Math.max(last, number), 0);
  const trials = [base, head].flatMap((run, at) =>
    run.trials.map((trial) => ({
      ...trial,
      workload: pairs.find((both) => both[at]!.name === trial.workload)![1].name,
      engine: idOf(trial.engine, at),
      number: trial.number + at * lastOfBase,
    })),
  );
  const { claims: _claims, cluster: _cluster, ...ofHead } = head;
  return withTrialWarnings({
    ...ofHead,
    status: [base, head].every(hasReachedEnd) ? statusAtEnd(trials) : "interrupted",
    engines: [base, head].flatMap(({ engines }, at) =>
      engines.map((each) => ({ ...each, id: idOf(each.id, at) })),
    ),
    workloads,
    trials,
    warnings: [...base.warnings, ...head.warnings],
  });
}

/** By name; but where each side has only one, those two are meant. */
function matched<Item>(base: Item[], head: Item[], nameOf: (item: Item) => string): [Item, Item][] {
  if (base.length === 1 && head.length === 1) return [[base[0]!, head[0]!]];
  const byName = new Map(head.map((item) => [nameOf(item), item]));
  return base.flatMap((item) => {
    const other = byName.get(nameOf(item));
    return other === undefined ? [] : [[item, other] as [Item, Item]];
  });
}

/** Baselines measure the machine, which no change to an engine can be blamed for. */
function matchedEngines(base: Run, head: Run): [RunEngine, RunEngine][] {
  return matched(designsOf(base), designsOf(head), ({ id }) => id);
}

function designsOf({ engines }: Run): RunEngine[] {
  const designs = engines.filter(({ isBaseline }) => !isBaseline);
  return designs.length > 0 ? designs : engines;
}

function leftOut({ name, run }: NamedRun, engines: RunEngine[][], side: number): string[] {
  const alone = designsOf(run).filter((engine) => !engines.some((pair) => pair[side] === engine));
  return alone.map(({ id }) => `Only ${name} has ${id}, so it is left out.`);
}

function trialsOf(run: Run, { name }: RunWorkload, { id }: RunEngine): Trial[] {
  return run.trials.filter(({ workload, engine }) => workload === name && engine === id);
}

function failuresOf(
  side: Failure["side"],
  trials: Trial[],
  workload: RunWorkload,
  engine: RunEngine,
): Failure[] {
  const place = { side, workload: workload.name, engine: engine.id };
  if (trials.length === 0) return [{ ...place, reason: "no trial ran", isWrongAnswer: false }];
  const failed = trials.filter(({ status }) => status !== "ok");
  const worst = failed.find(({ isFinding }) => isFinding) ?? failed[0];
  return worst === undefined ? [] : [failureOf(side, worst)];
}

export function failureOf(
  side: Failure["side"],
  { workload, engine, reason, isFinding }: Trial,
): Failure {
  return { side, workload, engine, reason: reason ?? "", isWrongAnswer: isFinding ?? false };
}

function optionNotes(workloads: RunWorkload[], engines: RunEngine[]): string[] {
  if (engines[0]!.design !== engines[1]!.design) return [];
  const [one = {}, other = {}] = workloads.map(
    ({ engineOptions }, side) => engineOptions[engines[side]!.id] ?? {},
  );
  return Object.keys(one)
    .filter((name) => Object.hasOwn(other, name) && one[name] !== other[name])
    .map((name) => `${engines[1]!.id}: ${name} went from ${one[name]} to ${other[name]}.`);
}

function machineDifference(base: Run, head: Run): string | null {
  const machinesOf = (run: Run) => run.sweep?.shards.map(({ machine }) => machine) ?? [run.machine];
  // A kernel keeps a little more or less memory for itself from one boot to the next.
  const traits = (machine: Machine): Record<string, string | number> => {
    const { cpu, cores, kernel, fileSystem, node, memoryBytes } = machine;
    const memory = `${Math.round(memoryBytes / 2 ** 30)} GiB`;
    return { cpu, cores, kernel, fileSystem, node, memory };
  };
  const [first, ...others] = [...machinesOf(base), ...machinesOf(head)].map(traits);
  for (const other of others) {
    const trait = Object.keys(other).find((name) => first![name] !== other[name]);
    if (trait !== undefined) return `${trait}: ${first![trait]} and ${other[trait]}`;
  }
  return null;
}
