const conjunction = new Intl.ListFormat("en-GB", { type: "conjunction" });
const disjunction = new Intl.ListFormat("en-GB", { type: "disjunction" });

/** "a, b and c". */
export function list(items: readonly string[]): string {
  return conjunction.format(items);
}

/** "a, b or c". */
export function anyOf(items: readonly string[]): string {
  return disjunction.format(items);
}

/** "1 trial", "5 trials". */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
