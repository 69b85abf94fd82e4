/**
 * The lowest integer from `low` up to `high` that passes a test, or `high` if none does. Everything
 * above an integer that passes must pass too.
 */
export function firstWhere(low: number, high: number, passes: (at: number) => boolean): number {
  while (low < high) {
    const middle = low + Math.floor((high - low) / 2);
    if (passes(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
