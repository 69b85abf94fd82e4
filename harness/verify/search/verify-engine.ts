// Every check on one engine: which round comes next within the budget, and what a round finds.

import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import { systemCode } from "../../../engines/errors.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { Random } from "../../../workloads/random.ts";
import type { Design } from "../../trial/designs.ts";
import { whyNoStrace } from "../../trial/observers/strace.ts";
import { CallLog } from "../call-log.ts";
import { Untraceable } from "../crashes/trace-replay.ts";
import { firstError, messageOf, SequenceFailure } from "../failures.ts";
import {
  CHECK_NAMES,
  type CheckName,
  emptyReport,
  type EngineReport,
  type Finding,
  type Options,
  type Place,
  type Progress,
  type VerifyPlan,
} from "../findings.ts";
import { hintFor } from "../levels.ts";
import { type Counts, Meter } from "../meter.ts";
import { EngineUnderTest } from "./engine-under-test.ts";
import { CHECKS, isListOfCases } from "./rounds.ts";

/** `isNews` is false when only the counts have changed. */
type OnProgress = (progress: Progress, isNews: boolean) => void;

const STACK_LINES = 4;

export async function verifyEngine(
  design: Design,
  given: Options,
  plan: VerifyPlan,
  onProgress: OnProgress = () => {},
): Promise<EngineReport> {
  const startedAt = performance.now();
  const meter = new Meter();
  const report = { ...emptyReport(), counts: meter.counts };
  // Any round would meet a hang or an exit in opening again, so the first is named.
  let doing: Progress["doing"] = {
    check: plan.checks[0]!,
    round: 1,
    case: "it opens and closes",
    options: given,
  };
  const heartbeat = (isNews = false) => onProgress({ report, doing }, isNews);
  heartbeat(true);
  const { level = "full" } = plan;
  const isDraft = level !== "full";
  const callLog = new CallLog();
  const subject = isDraft ? callLog.watching(design) : design;
  const engine = await EngineUnderTest.prepare(subject, given, plan.scratchDir);

  /** Returns whether the check should go on. */
  const play = async (place: Place): Promise<boolean> => {
    const stream = place.round * CHECK_NAMES.length + CHECK_NAMES.indexOf(place.check);
    const seed = new Random(plan.seed, stream).uint32();
    const isTiny = isListOfCases(place.check) || place.round === 1;
    const options = isTiny ? engine.tinyOptions : await engine.optionsFor(seed);
    const setup = { engine, level, round: place.round, seed, options, heartbeat };
    const round = CHECKS[place.check].round(setup);
    doing = { ...place, case: round.case ?? null, options: round.options ?? options };
    callLog.restart(place.check === "contract");
    heartbeat(true);
    try {
      await round.run(meter);
      if (round.unseen) report.unseen = round.unseen;
      // A rejection that nothing handled ends the process here, and so is blamed on its own round.
      await setImmediate();
      return true;
    } catch (error) {
      if (error instanceof Untraceable) {
        report.notRun.push({ check: place.check, reason: (report.unseen = error.message) });
        return false;
      }
      const finding: Finding = { ...doing, ...describe(error) };
      if (isDraft) {
        finding.hint = hintFor(finding);
        if (place.check === "contract") finding.lastCalls = callLog.lastCalls();
      }
      (round.isAdvice ? report.advice : report.failures).push(finding);
      // Reported first as it is, in case shrinking hangs or is interrupted.
      heartbeat(true);
      if (error instanceof SequenceFailure && round.shrink !== undefined) {
        Object.assign(finding, describe(await round.shrink(error)), {
          originalOperationCount: error.operations.length,
        });
      }
      return false;
    }
  };

  const checks = plan.checks.filter((check) => {
    const reason = reasonToSkip(engine, check);
    if (reason !== null) report.notRun.push({ check, reason });
    return reason === null;
  });
  const budget = new Budget(plan.budget, checks, meter.counts, startedAt);
  for (let turn = budget.nextTurn(); turn !== null; turn = budget.nextTurn()) {
    const { check, round, isSpent } = turn;
    const caseCount = CHECKS[check].caseCount?.(engine, level);
    if (round > (caseCount ?? Infinity)) {
      throw new InputError(`--round ${round}: the check "${check}" has ${caseCount} cases.`);
    }
    meter.isSpent = () => {
      heartbeat();
      return isSpent();
    };
    const isSound = await play({ check, round });
    if (isDraft && report.failures.length > 0) {
      const reason = "it stopped at the first failure";
      const unreached = budget.notBegun().filter((other) => other !== check);
      report.notRun.push(...unreached.map((other) => ({ check: other, reason })));
      break;
    }
    // The next workload would mostly find the same fault again, but the next case is another rule.
    budget.endTurn(caseCount === undefined ? !isSound : round >= caseCount);
  }
  return report;
}

function reasonToSkip({ usesDisk, given }: EngineUnderTest, check: CheckName): string | null {
  if (CHECKS[check].needsDisk && !usesDisk) {
    return "the engine does not use loglab's Disk, so its I/O cannot be intercepted";
  }
  if (check === "crashes" && !usesDisk) return whyNoStrace();
  if (check === "damage" && given.verifyChecksums === false) {
    return "with verifyChecksums=false, detecting it is not promised";
  }
  return null;
}

function describe(error: unknown): Omit<Finding, keyof Place | "case" | "options"> {
  const sequence = error instanceof SequenceFailure ? error : null;
  const first = firstError(error);
  const code = first instanceof assert.AssertionError ? null : systemCode(first);
  const frames = first instanceof Error && code !== null ? first.stack?.match(/^ +at .*/gm) : null;
  return {
    operations: sequence?.operations ?? [],
    originalOperationCount: sequence?.operations.length ?? 0,
    fault: sequence?.fault ?? null,
    ...(sequence?.calls && { calls: sequence.calls }),
    problem:
      messageOf(sequence?.cause ?? error).trim() + (typeof code === "string" ? ` (${code})` : ""),
    stack:
      frames
        ?.slice(0, STACK_LINES)
        .map((frame) => frame.trim())
        .join("\n") ?? null,
  };
}

interface Turn extends Place {
  isSpent: () => boolean;
}

interface Account {
  check: CheckName;
  rounds: number;
  spentMs: number;
}

/** However short the time, each check makes this many tries in its first round. */
const FEWEST_TRIES = 10;
const FEWEST_OPERATIONS = 200;
/** The named cases run whole, and on a slow machine must not leave the searches without time. */
const SEARCHES_SHARE_OF_TIME = 0.5;

/**
 * Says whose turn it is. The named cases come first. The searches then take turns, so that an
 * interrupted run has some of each.
 */
class Budget {
  readonly #limit: VerifyPlan["budget"];
  readonly #counts: Counts;
  #deadline: number;
  #accounts: Account[];
  #current: Account | undefined;
  #turnStartedAt = 0;

  constructor(
    limit: VerifyPlan["budget"],
    checks: readonly CheckName[],
    counts: Counts,
    startedAt: number,
  ) {
    this.#limit = limit;
    this.#counts = counts;
    this.#deadline = limit.kind === "time" ? startedAt + limit.milliseconds : Infinity;
    this.#accounts = checks.map((check) => ({ check, rounds: 0, spentMs: 0 }));
  }

  nextTurn(): Turn | null {
    const waiting = this.#accounts.filter((account) => !this.#isDone(account));
    const account = waiting.sort((a, b) => this.#shareUsed(a) - this.#shareUsed(b))[0];
    this.#current = account;
    if (account === undefined) return null;
    this.#turnStartedAt = performance.now();
    const round = this.#limit.kind === "round" ? this.#limit.round : account.rounds + 1;
    return { check: account.check, round, isSpent: this.#limitOfTurn(account) };
  }

  endTurn(wasLast: boolean): void {
    const account = this.#current!;
    account.rounds++;
    account.spentMs += performance.now() - this.#turnStartedAt;
    if (this.#limit.kind === "time" && isListOfCases(account.check)) {
      const owedMs = SEARCHES_SHARE_OF_TIME * this.#limit.milliseconds;
      this.#deadline = Math.max(this.#deadline, performance.now() + owedMs);
    }
    if (wasLast) this.#accounts = this.#accounts.filter((other) => other !== account);
  }

  notBegun(): CheckName[] {
    return this.#accounts.filter(({ rounds }) => rounds === 0).map(({ check }) => check);
  }

  #isDone({ check, rounds }: Account): boolean {
    if (this.#limit.kind === "round") return rounds > 0;
    if (this.#limit.kind === "counts") return this.#countedShare(check) >= 1;
    return !isListOfCases(check) && rounds > 0 && performance.now() >= this.#deadline;
  }

  #shareUsed({ check, spentMs }: Account): number {
    if (isListOfCases(check)) return -1;
    return this.#limit.kind === "counts"
      ? this.#countedShare(check)
      : spentMs / CHECKS[check].weight;
  }

  #countedShare(check: CheckName): number {
    const name = CHECKS[check].counts;
    const wanted = (this.#limit.kind === "counts" ? this.#limit.counts[name] : null) ?? Infinity;
    return wanted === 0 ? 1 : this.#counts[name] / wanted;
  }

  /** A round may use what is left of its check's part of all the time that the checks have. */
  #limitOfTurn({ check, rounds, spentMs }: Account): () => boolean {
    if (this.#limit.kind !== "time") return () => this.#countedShare(check) >= 1;
    let [totalMs, totalWeight] = [this.#deadline - this.#turnStartedAt, 0];
    for (const other of this.#accounts) {
      totalMs += other.spentMs;
      totalWeight += CHECKS[other.check].weight;
    }
    const ownMs = (totalMs * CHECKS[check].weight) / totalWeight - spentMs;
    const endsAt = Math.min(this.#deadline, this.#turnStartedAt + ownMs);
    const fewest = check === "model" ? FEWEST_OPERATIONS : FEWEST_TRIES;
    let triesOwed = rounds === 0 ? fewest : 1;
    return () => triesOwed-- <= 0 && performance.now() >= endsAt;
  }
}
