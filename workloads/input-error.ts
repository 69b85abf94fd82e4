/** Bad input from a user. The message names the place and the fix, and needs no stack trace. */
export class InputError extends Error {
  override readonly name = "InputError";
}
