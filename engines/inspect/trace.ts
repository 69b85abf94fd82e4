// Joins the steps that a design reports of a lookup with the reads that its disk has seen.

import type { FileRead } from "../disk/overlay-disk.ts";
import type { LookupStep } from "./inspection.ts";

export interface TracedStep extends LookupStep {
  reads: FileRead[];
}

/** Some reads, and the steps that were reported before any further read. */
interface Stretch {
  reads: FileRead[];
  steps: LookupStep[];
}

/** A lookup's steps and reads as they happen, and which step each read was for. */
export class Trace {
  readonly #stretches: Stretch[] = [{ reads: [], steps: [] }];

  get reads(): FileRead[] {
    return this.#stretches.flatMap(({ reads }) => reads);
  }

  get steps(): TracedStep[] {
    return this.#stretches.flatMap(shareReads);
  }

  addRead(read: FileRead): void {
    if (this.#stretches.at(-1)!.steps.length > 0) this.#stretches.push({ reads: [], steps: [] });
    this.#stretches.at(-1)!.reads.push(read);
  }

  addStep(step: LookupStep): void {
    this.#stretches.at(-1)!.steps.push(step);
  }
}

/**
 * An engine may report a whole descent at once, after all its reads. A read then belongs to a step in
 * its file. Among several in a row, the last reads go to the last steps, since it is the top of a
 * structure that is cached. A read in a file that no step names goes to the step that followed it.
 */
function shareReads({ reads, steps }: Stretch): TracedStep[] {
  const owners = reads.map(({ file }, place) => {
    const first = steps.findIndex((step) => step.file === file);
    if (first < 0) return 0;
    let last = first;
    while (steps[last + 1]?.file === file) last++;
    if (last === first) return first;
    const laterCount = reads.slice(place + 1).filter((read) => read.file === file).length;
    return Math.max(first, last - laterCount);
  });
  return steps.map((step, owner) => ({
    ...step,
    reads: reads.filter((_, place) => owners[place] === owner),
  }));
}
