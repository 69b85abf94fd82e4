/** Why a run gave no results. Programs branch on `code`; the message is the command's own. */
export class RunError extends Error {
  override readonly name = "RunError";
  /** The command's exit codes 2, 1 and 3. */
  readonly code: "INVALID" | "WRONG_ANSWER" | "UNFINISHED";
  /** Where the trials that did finish are kept, for `openRun`. Null if there is no such folder. */
  readonly folder: string | null;

  constructor(code: RunError["code"], message: string, folder: string | null = null) {
    super(message);
    this.code = code;
    this.folder = folder;
  }
}
