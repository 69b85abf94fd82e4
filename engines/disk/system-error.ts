/** An error as the operating system would raise it, for disks that have none behind them. */
export function systemError(code: string, path: string): Error {
  return Object.assign(new Error(`${code}: ${path}`), { code });
}
