// A column of numbers as text: "7 100*3 -1" is 7, 100, 100, 100, -1. Anyone who is about to share a
// run can see that it holds numbers and nothing else, which a compressed form would hide.

/** In a column of sizes: a null key or value, as opposed to an empty one. */
export const NULL_SIZE = -1;

export function writeColumn(numbers: readonly number[]): string {
  const runs: string[] = [];
  for (let start = 0, end = 0; start < numbers.length; start = end) {
    while (numbers[end] === numbers[start]) end++;
    runs.push(end - start === 1 ? `${numbers[start]}` : `${numbers[start]}*${end - start}`);
  }
  return runs.join(" ");
}

export function readColumn(text: string): number[] {
  const numbers: number[] = [];
  for (const [, number, times = "1"] of text.matchAll(/(-?\d+(?:\.\d+)?)(?:\*(\d+))?/g)) {
    for (let left = Number(times); left > 0; left--) numbers.push(Number(number));
  }
  return numbers;
}

/** Times are long and close together, so each is written as the step from the one before. */
export function writeSteps(times: readonly number[]): string {
  const rounded = times.map(toMicrosecond);
  return writeColumn(rounded.map((time, index) => toMicrosecond(time - (rounded[index - 1] ?? 0))));
}

export function readSteps(text: string): number[] {
  let time = 0;
  return readColumn(text).map((step) => (time = toMicrosecond(time + step)));
}

function toMicrosecond(timeMs: number): number {
  return Number.isInteger(timeMs) ? timeMs : Math.round(timeMs * 1000) / 1000;
}
