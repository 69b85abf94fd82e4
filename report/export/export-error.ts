/** An export that cannot be made as it was asked for. Nothing has been written. */
export class ExportError extends Error {
  override readonly name = "ExportError";
}
