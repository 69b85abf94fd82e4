// What the steps of both trees say in the same words.

import type { Explainer } from "./ordered-store.ts";

const LABEL_CHARACTERS = 10;

export function grouped(number: number): string {
  return number.toLocaleString("en-US");
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${grouped(count)} ${count === 1 ? one : many}`;
}

/** Short enough for a label. Neighbouring keys differ at their end, so the front is what goes. */
export function lastDigits(number: number): string {
  const text = grouped(number);
  return text.length <= LABEL_CHARACTERS ? text : `…${text.slice(1 - LABEL_CHARACTERS)}`;
}

/** What a search in a leaf, a block or a memtable ended on. */
export function foundOutcome(explainer: Explainer, key: Uint8Array | null): string {
  if (key === null) return `No entry here answers for ${explainer.sought}`;
  const found = explainer.phrase(key);
  if (found === explainer.sought) return `The entry for ${found} is here`;
  return `The first entry after ${explainer.sought} is that for ${found}`;
}
