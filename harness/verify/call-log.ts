// The calls that a named case made, with their answers. A case's own message, such as "0 !== 3",
// means little to someone who has not read the case.

import { inspect } from "node:util";
import type { NewRecord } from "../../engines/contract.ts";
import { systemCode } from "../../engines/errors.ts";
import { plural } from "../../workloads/quantity-text.ts";
import type { Design } from "../trial/designs.ts";
import { batchText, messageOf } from "./failures.ts";

const SHOWN_CALLS = 8;
const ARGUMENT_STYLE = { breakLength: Infinity, maxArrayLength: 4, maxStringLength: 40 };

export class CallLog {
  /** Null while nothing is recorded, which spares the searches the cost. */
  #calls: string[] | null = null;

  /** Forgets the calls so far. */
  restart(isRecording: boolean): void {
    this.#calls = isRecording ? [] : null;
  }

  /** Numbered from the start of the case. */
  lastCalls(): string[] {
    return (this.#calls ?? []).map((call, index) => `${index + 1}. ${call}`).slice(-SHOWN_CALLS);
  }

  /** The same design, with engines and partitions that report here. */
  watching(design: Design): Design {
    const open: Design["open"] = async (options) => {
      if (this.#calls === null) return design.open(options);
      this.#calls.push("open");
      return this.#watched(await design.open(options));
    };
    return { ...design, open };
  }

  #watched<Target extends object>(target: Target): Target {
    // A proxy of the target itself could not replace the methods of a frozen one.
    return new Proxy({} as Target, {
      get: (_, name) => {
        const member: unknown = Reflect.get(target, name);
        if (typeof member !== "function") return member;
        return (...given: unknown[]) =>
          this.#record(String(name), given, () => Reflect.apply(member, target, given));
      },
    });
  }

  async #record(name: string, given: unknown[], call: () => unknown): Promise<unknown> {
    const calls = this.#calls ?? [];
    const at = calls.push(`${name}(${argumentsText(name, given)})`) - 1;
    try {
      const answer = await call();
      if (name === "partition" && answer instanceof Object) return this.#watched(answer);
      if (answer !== undefined) calls[at] += ` returned ${answerText(name, answer)}`;
      return answer;
    } catch (error) {
      const code = systemCode(error);
      calls[at] += ` threw ${typeof code === "string" ? code : messageOf(error)}`;
      throw error;
    }
  }
}

function argumentsText(name: string, given: unknown[]): string {
  if (name === "append") return batchText(given[0] as NewRecord[]);
  return given.map((value) => inspect(value, ARGUMENT_STYLE)).join(", ");
}

/** Looks into no record, since that would give a lazy decoder an early chance. */
function answerText(name: string, answer: unknown): string {
  if (name === "read" && Array.isArray(answer)) return plural(answer.length, "record");
  return inspect(answer, ARGUMENT_STYLE);
}
