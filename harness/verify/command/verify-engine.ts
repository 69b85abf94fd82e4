// The function behind `loglab verify`: every check on one engine, within a budget.

import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import { systemCode } from "../../../engines/errors.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { Random } from "../../../workloads/random.ts";
import type { Design } from "../../trial/designs/design.ts";
import { firstError, messageOf, SequenceFailure } from "../failures.ts";
import { Meter } from "../search.ts";
import { Budget } from "./budget.ts";
import {
  CHECK_NAMES,
  type CheckName,
  type EngineReport,
  emptyReport,
  type Finding,
  type Options,
  type Place,
  type VerifyPlan,
} from "./report.ts";
import { CHECKS, isListOfCases } from "./rounds.ts";
import { Subject } from "./subject.ts";

/** Enough for a watchdog to say what hung, and to report what was done until then. */
export interface Progress {
  report: EngineReport;
  doing: (Place & Pick<Finding, "case" | "options">) | null;
}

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
  // Any round would meet a hang or an exit here again, so the first is named.
  const doing = { check: plan.checks[0]!, round: 1, case: "it opens and closes", options: given };
  onProgress({ report: emptyReport(), doing }, true);
  const subject = await Subject.prepare(design, given, plan.scratchDir);
  const verification = new Verification(subject, plan.seed, onProgress);
  const { meter, report } = verification;
  const checks = plan.checks.filter((check) => {
    const reason = reasonToSkip(subject, check);
    if (reason !== null) report.notRun.push({ check, reason });
    return reason === null;
  });

  const budget = new Budget(plan.budget, checks, meter.counts, startedAt);
  for (let turn = budget.nextTurn(); turn !== null; turn = budget.nextTurn()) {
    const { check, round, isSpent } = turn;
    const caseCount = CHECKS[check].caseCount?.(subject);
    if (round > (caseCount ?? Infinity)) {
      throw new InputError(`--round ${round}: the check "${check}" has ${caseCount} cases.`);
    }
    const isSound = await verification.play({ check, round }, isSpent);
    // The next workload would mostly find the same fault again, but the next case is another rule.
    budget.endTurn(caseCount === undefined ? !isSound : round >= caseCount);
  }
  return report;
}

function reasonToSkip({ usesDisk, given }: Subject, check: CheckName): string | null {
  if (CHECKS[check].needsDisk && !usesDisk) {
    return "the engine does not use loglab's Disk, so its I/O cannot be intercepted";
  }
  if (check === "damage" && given.verifyChecksums === false) {
    return "with verifyChecksums=false, detecting it is not promised";
  }
  return null;
}

class Verification {
  readonly meter = new Meter();
  readonly report: EngineReport = { ...emptyReport(), counts: this.meter.counts };
  readonly #progress: Progress = { report: this.report, doing: null };
  readonly #subject: Subject;
  readonly #seed: number;
  readonly #onProgress: OnProgress;

  constructor(subject: Subject, seed: number, onProgress: OnProgress) {
    this.#subject = subject;
    this.#seed = seed;
    this.#onProgress = onProgress;
  }

  /** Returns whether the engine passed. */
  async play(place: Place, isSpent: () => boolean): Promise<boolean> {
    const subject = this.#subject;
    const check = CHECKS[place.check];
    const stream = place.round * CHECK_NAMES.length + CHECK_NAMES.indexOf(place.check);
    const seed = new Random(this.#seed, stream).uint32();
    const isTiny = isListOfCases(place.check) || place.round === 1;
    const options = isTiny ? subject.tinyOptions : await subject.optionsFor(seed);
    const heartbeat = () => this.#onProgress(this.#progress, false);
    const round = check.round({ subject, round: place.round, seed, options, heartbeat });
    const doing = { ...place, case: round.case ?? null, options };
    this.#progress.doing = doing;
    this.#onProgress(this.#progress, true);
    this.meter.isSpent = () => {
      heartbeat();
      return isSpent();
    };

    try {
      await round.run(this.meter);
      // A rejection that nothing handled ends the process here, and so is blamed on its own round.
      await setImmediate();
      return true;
    } catch (error) {
      const finding: Finding = { ...doing, ...describe(error) };
      (round.isAdvice ? this.report.advice : this.report.failures).push(finding);
      // Reported first as it is, in case shrinking hangs or is interrupted.
      this.#onProgress(this.#progress, true);
      if (error instanceof SequenceFailure && round.shrink !== undefined) {
        Object.assign(finding, describe(await round.shrink(error)), {
          originalOperationCount: error.story.length,
        });
      }
      return false;
    }
  }
}

function describe(error: unknown): Omit<Finding, keyof Place | "case" | "options"> {
  const sequence = error instanceof SequenceFailure ? error : null;
  const first = firstError(error);
  const code = first instanceof assert.AssertionError ? null : systemCode(first);
  const frames = first instanceof Error && code !== null ? first.stack?.match(/^ +at .*/gm) : null;
  return {
    operations: sequence?.story ?? [],
    originalOperationCount: sequence?.story.length ?? 0,
    fault: sequence?.fault ?? null,
    problem:
      messageOf(sequence?.cause ?? error).trim() + (typeof code === "string" ? ` (${code})` : ""),
    stack:
      frames
        ?.slice(0, STACK_LINES)
        .map((frame) => frame.trim())
        .join("\n") ?? null,
  };
}
