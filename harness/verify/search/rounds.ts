// Each check is a numbered series of rounds. A round follows from the seed and its number alone, so
// a failure can be repeated without the rounds before it, and however long they took.

import { Random } from "../../../workloads/random.ts";
import { DISK_CASES, LOSS_CASES } from "../cases/disk-cases.ts";
import { ENCODED_CASES, ENCODED_GUARD_CASES } from "../cases/encoded-cases.ts";
import { GUARD_CASES } from "../cases/guard-cases.ts";
import { CONTRACT_CASES, isAboutMisuse } from "../cases/contract-suite.ts";
import { tryCrashes } from "../crashes/crash-check.ts";
import { crashWorkload, type Step, withOpenings } from "../crashes/crash-run.ts";
import { checkWholeFileDamage, damageWorkload, tryDamage } from "../crashes/damage-check.ts";
import { tryFaults } from "../crashes/fault-check.ts";
import { tryTracedCrashes } from "../crashes/traced-crashes.ts";
import { PARTITIONS, series } from "../records.ts";
import { SequenceFailure, shrink } from "../failures.ts";
import { checkKill, type Kill } from "../crashes/kill-check.ts";
import { modelWorkload, tryModel } from "../model-check.ts";
import { type Counts, fixedSearch, Meter, type Search } from "../meter.ts";
import { type MemoryStore, STREAM } from "../test-store.ts";
import type { CheckName, Level, Options } from "../findings.ts";
import type { EngineUnderTest } from "./engine-under-test.ts";

interface RoundSetup {
  engine: EngineUnderTest;
  level: Level;
  round: number;
  /** The round's own. */
  seed: number;
  options: Options;
  /** Says that the work goes on. */
  heartbeat: () => void;
}

interface Round {
  case?: string;
  /** In place of those that it was given. */
  options?: Options;
  /** A plug-in may fail it. */
  isAdvice?: boolean;
  run(meter: Meter): Promise<unknown>;
  /** After it has run: what it could try only in part. */
  unseen?: string | null;
  shrink?(failure: SequenceFailure): Promise<SequenceFailure>;
}

interface Check {
  /** What a budget of counts counts. */
  counts: keyof Counts;
  /** Its part of a budget of time. A list of named cases has none: it always runs whole. */
  weight: number;
  needsDisk: boolean;
  /** Named cases run with the tiny options, and come to an end. */
  caseCount?: (engine: EngineUnderTest, level: Level) => number;
  round(setup: RoundSetup): Round;
}

type TrySteps = (store: MemoryStore, steps: readonly Step[], search: Search) => Promise<void>;

const SHRINK_POINTS = 30;
const SHALLOW_POINTS = 200;
/** So that the process is still at work when a kill from outside reaches it. */
const SPARE_STEPS = 600;

const strictly = (run: TrySteps, steps: () => Step[]) => (store: MemoryStore) =>
  run(store, steps(), fixedSearch(60));

/** The seeded checks excuse a plug-in from these, so they are tried once here. */
const STRICTER_CASES = {
  "recovery syncs what it adopts": strictly(tryCrashes, () => crashWorkload(1, 20)),
  "a failed call is IO, leaks no handle, and after a failed sync writes are refused": strictly(
    tryFaults,
    () => crashWorkload(1, 20),
  ),
  "damage to a closed store is CORRUPT, with file and position": strictly(tryDamage, () =>
    damageWorkload(1, 20),
  ),
};

export const CHECKS: Readonly<Record<CheckName, Check>> = {
  contract: {
    counts: "contractCases",
    weight: 0,
    needsDisk: false,
    caseCount: (engine, level) => contractCasesOf(engine, level).length,
    round({ engine, level, round, ...setup }) {
      const [name, check] = contractCasesOf(engine, level)[round - 1]!;
      const options = name in CONTRACT_CASES ? setup.options : engine.encodedOptions!;
      return {
        case: name,
        options,
        isAdvice: engine.isPlugIn && (name in GUARD_CASES || name in ENCODED_GUARD_CASES),
        run: (meter) =>
          engine.onAnyDisk(options, check).finally(() => meter.count("contractCases")),
      };
    },
  },

  "fault-cases": {
    counts: "faultCases",
    weight: 0,
    needsDisk: true,
    caseCount: (engine, level) => faultCasesOf(engine, level).length,
    round({ engine, level, round, options }) {
      const [name, check] = faultCasesOf(engine, level)[round - 1]!;
      const isAdvice = engine.isPlugIn && !(name in LOSS_CASES);
      const store = engine.inMemory(options, 1, isAdvice || !engine.isPlugIn);
      return {
        case: name,
        isAdvice,
        run: (meter) => check(store).finally(() => meter.count("faultCases")),
      };
    },
  },

  model: {
    counts: "operations",
    weight: 10,
    needsDisk: false,
    round({ engine, round, seed, options, heartbeat }) {
      const steps = modelWorkload(seed, round % 2 === 1 ? 200 : 800);
      const run = (some: Readonly<typeof steps>, meter: Meter) =>
        engine.onAnyDisk(options, (store) => tryModel(store, some, meter));
      const retry = (some: Readonly<typeof steps>) => run(some, pulse(heartbeat));
      return {
        run: (meter) => run(steps, meter),
        shrink: (failure) => shrink({ steps, retry, mend: (some) => some, attempts: 250 }, failure),
      };
    },
  },

  crashes: {
    counts: "crashStates",
    weight: 30,
    needsDisk: false,
    round(setup) {
      if (!setup.engine.usesDisk) return tracedRound(setup);
      const { isWhole, length } = extentOf(setup, 30);
      return searchRound(
        setup,
        tryCrashes,
        crashWorkload(setup.seed, length),
        isWhole ? Infinity : 150,
      );
    },
  },

  faults: {
    counts: "faults",
    weight: 22,
    needsDisk: true,
    round(setup) {
      const { isWhole, length } = extentOf(setup, 8);
      // Recoveries make most of a workload's calls, so some go without, to be whole within a short time.
      const steps = crashWorkload(setup.seed, length, setup.round % 4 === 1 ? [] : undefined);
      return searchRound(setup, tryFaults, steps, isWhole ? Infinity : 120);
    },
  },

  damage: {
    counts: "bitFlips",
    weight: 12,
    needsDisk: true,
    round(setup) {
      const steps = damageWorkload(setup.seed, 10 + (setup.seed % 50));
      const isKilled = setup.round % 4 === 0;
      const ending: Step = isKilled ? { kind: "crash", crash: "kill" } : { kind: "close" };
      // The ending decides what is promised, so shrinking must keep it.
      const mend = (some: readonly Step[]) =>
        withOpenings(some.at(-1) === ending ? some : [...some, ending]);
      return searchRound(setup, tryDamage, mend(steps.slice(0, -1)), 120, mend);
    },
  },

  kills: {
    counts: "kills",
    weight: 6,
    needsDisk: false,
    round({ engine, round, seed, options, heartbeat }) {
      const random = new Random(seed, STREAM.faults);
      const afterSteps = 2 + random.below(80);
      const steps = crashWorkload(seed, afterSteps + SPARE_STEPS, [{ kind: "close" }]);
      const inside: Kill = engine.usesDisk
        ? { at: "call", afterSteps, afterCalls: random.below(12) }
        : { at: "any instant", afterSteps };
      const run = (some: readonly Step[], kill: Kill) =>
        engine.onRealDisk(options, (store) =>
          checkKill(store, { design: engine.design.name, options, steps: some, kill }, heartbeat),
        );
      const retry = (some: readonly Step[]) =>
        run(some, { at: "acknowledgement", afterSteps: some.length });
      return {
        run: (meter) =>
          run(steps, round % 3 === 1 ? { at: "acknowledgement", afterSteps } : inside).then(() =>
            meter.count("kills"),
          ),
        shrink: (failure) => shrink({ steps, retry, mend: withOpenings, attempts: 20 }, failure),
      };
    },
  },
};

export function isListOfCases(check: CheckName): boolean {
  return CHECKS[check].caseCount !== undefined;
}

function contractCasesOf({ encodedOptions }: EngineUnderTest, level: Level) {
  const encoded = encodedOptions && { ...ENCODED_CASES, ...ENCODED_GUARD_CASES };
  return Object.entries({ ...CONTRACT_CASES, ...encoded }).filter(
    ([name]) => level === "full" || !(isAboutMisuse(name) || name in ENCODED_GUARD_CASES),
  );
}

function faultCasesOf({ isPlugIn, given }: EngineUnderTest, level: Level) {
  if (level !== "full") return Object.entries(LOSS_CASES);
  return Object.entries({ ...(isPlugIn && STRICTER_CASES), ...DISK_CASES }).filter(
    ([, check]) => given.verifyChecksums !== false || check !== checkWholeFileDamage,
  );
}

/** Odd rounds try every point of a short workload, and even rounds a sample of a long one. */
function extentOf({ round, seed }: RoundSetup, longestWhole: number) {
  const isWhole = round % 2 === 1;
  if (round === 1) return { isWhole, length: 5 };
  return { isWhole, length: isWhole ? 4 + (seed % longestWhole) : 30 + (seed % 70) };
}

/** It is not shrunk, since each try would start the engine anew. Its earliest telling failure comes first. */
function tracedRound({ engine, round, seed, options, heartbeat }: RoundSetup): Round {
  const steps = crashWorkload(seed, round === 1 ? 6 : 10 + (seed % 30), [{ kind: "close" }]);
  // Whatever an engine does to give space back is where it renames and removes files.
  const expiry = PARTITIONS.map((spec): Step => ({ kind: "deleteBefore", spec, share: 0.8 }));
  const append: Step = { kind: "append", spec: PARTITIONS[0]!, records: series(1, 2) };
  steps.splice(
    -1,
    0,
    { kind: "sync" },
    ...expiry,
    { kind: "maintain", budgetBytes: 2 ** 20 },
    append,
    { kind: "sync" },
  );
  const result: Round = {
    run: (meter) =>
      engine.onRealDisk(options, async (store) => {
        const search = { seed, points: round % 2 === 1 ? Infinity : 100, meter };
        const subject = { design: engine.design.name, options };
        result.unseen = await tryTracedCrashes(store, subject, steps, search, heartbeat);
      }),
  };
  return result;
}

function searchRound(
  { engine, seed, options, heartbeat }: RoundSetup,
  run: TrySteps,
  steps: readonly Step[],
  points: number,
  mend: (steps: readonly Step[]) => Step[] = withOpenings,
): Round {
  const retry = (some: readonly Step[], search: Partial<Search>) =>
    run(engine.inMemory(options, seed), some, {
      seed,
      points,
      meter: pulse(heartbeat),
      ...search,
    });
  return {
    run: (meter) => retry(steps, { meter }),
    async shrink(failure) {
      // Otherwise most failures shrink to one step, with all of interest in what follows the recovery.
      const shallow = await retry(steps, { isShallow: true, points: SHALLOW_POINTS }).catch(
        (error: unknown) => error,
      );
      const isShallow = shallow instanceof SequenceFailure;
      const search = { points: SHRINK_POINTS, isShrinking: true, isShallow };
      return shrink(
        { steps, retry: (some) => retry(some, search), mend, attempts: 120 },
        isShallow ? shallow : failure,
      );
    },
  };
}

/** A meter for shrinking, whose tries are not counted and never run out. */
function pulse(heartbeat: () => void): Meter {
  const meter = new Meter();
  meter.isSpent = () => {
    heartbeat();
    return false;
  };
  return meter;
}
