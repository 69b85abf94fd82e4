/** From one offset up to, and not including, another. */
interface Span {
  from: number;
  to: number;
}

/** Which offsets of one partition a group has had from a server, in whatever order they came. */
export class Receipts {
  /** The lowest offset that has not come. */
  next: number;
  /** What has come beyond it: in order, and with a gap before each. */
  readonly #ahead: Span[] = [];

  constructor(next: number) {
    this.next = next;
  }

  /** One more than the highest offset that has come. */
  get end(): number {
    return this.#ahead.at(-1)?.to ?? this.next;
  }

  /** False if the offset has come before. */
  add(offset: number): boolean {
    if (offset < this.next) return false;
    if (offset === this.next) {
      this.skipTo(offset + 1);
      return true;
    }
    const ahead = this.#ahead;
    const index = ahead.findLastIndex(({ from }) => from <= offset);
    const before = ahead[index];
    if (before !== undefined && offset < before.to) return false;
    const span = before?.to === offset ? before : { from: offset, to: offset };
    span.to++;
    const after = ahead[index + 1];
    if (after?.from === span.to) span.to = ahead.splice(index + 1, 1)[0]!.to;
    if (span !== before) ahead.splice(index + 1, 0, span);
    return true;
  }

  /** Expects nothing below an offset any more. */
  skipTo(offset: number): void {
    this.next = Math.max(this.next, offset);
    while (this.#ahead.length > 0 && this.#ahead[0]!.from <= this.next) {
      this.next = Math.max(this.next, this.#ahead.shift()!.to);
    }
  }

  /** How many offsets below one have not come. */
  missingBefore(offset: number): number {
    let missing = Math.max(0, offset - this.next);
    for (const { from, to } of this.#ahead) missing -= Math.max(0, Math.min(to, offset) - from);
    return missing;
  }
}
