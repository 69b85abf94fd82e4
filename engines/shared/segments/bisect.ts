import { EngineError } from "../../errors.ts";

/** In ascending numbers, the index of the first that is at least `target`; the length if none is. */
export function firstAtLeast(numbers: readonly number[], target: number): number {
  let low = 0;
  let high = numbers.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (numbers[middle]! < target) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The place of the segment that holds an offset, or would hold it next. */
export function indexOfOffset(segments: readonly { baseOffset: number }[], offset: number): number {
  let low = 0;
  let high = segments.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (segments[middle]!.baseOffset <= offset) low = middle + 1;
    else high = middle;
  }
  if (low > 0) return low - 1;
  throw new EngineError("IO", `offset ${offset} went in a deletion that then failed; reopen`);
}
