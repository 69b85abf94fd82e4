// What the build puts in the place of Node's modules, for the engines in a browser.

export { default as isDeepStrictEqual } from "fast-deep-equal";

/** For messages about bad arguments. */
export function inspect(value: unknown): string {
  return JSON.stringify(value);
}

export function setImmediate(): Promise<void> {
  return Promise.resolve();
}

function unavailable(): never {
  throw new Error("this needs Node, and the lab runs in a browser");
}

/** The checksum falls back on its own code when this throws. */
export const createRequire = unavailable;
export const readFileSync = unavailable;
export const RealDisk = unavailable;
