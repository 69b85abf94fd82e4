// What to tell a person, or a program, when a command throws.

import { inspect } from "node:util";
import { withoutLogins } from "../trial/logins.ts";
import { InputError } from "../../workloads/input-error.ts";

export function describeFailure(error: unknown): { isBadInput: boolean; message: string } {
  // By name, since importing the class would load the schema for every command.
  const isBadInput =
    error instanceof InputError || (error instanceof Error && error.name === "RunFolderError");
  // Errors from the operating system explain themselves; anything else is our bug, and needs its trace.
  const isExplained = isBadInput || (error instanceof Error && "code" in error);
  return { isBadInput, message: withoutLogins(isExplained ? error.message : inspect(error)) };
}
