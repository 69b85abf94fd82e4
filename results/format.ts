// Numbers and names as people read them, the same in the terminal and in the report.

import type { RunEngine } from "./run.ts";

const threeDigits = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const wholeNumber = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/**
 * Controls, invisible formatting such as bidi overrides, line separators, and what is no character.
 * A joiner within an emoji or a Persian word only shapes its neighbours, and is let through.
 */
export const UNPRINTABLE =
  /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Noncharacter_Code_Point}](?<!\P{ASCII}\p{Join_Control}(?=\P{ASCII}))/gu;
const SHORT_ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** Names and values are anyone's. Shown raw, they could steer a terminal or reorder their line. */
export function escapeText(text: string): string {
  return text.replace(UNPRINTABLE, (character) => {
    const code = character.codePointAt(0)!;
    const digits = code.toString(16).padStart(2, "0");
    return SHORT_ESCAPES[character] ?? (code < 0x80 ? `\\x${digits}` : `\\u{${digits}}`);
  });
}

/** 1234567 is "1,234,567". */
export function formatWhole(value: number): string {
  return wholeNumber.format(value);
}

/** 1234567 is "1.23M". */
export function formatCount(value: number): string {
  return scaled(value, 1000, ["", "k", "M", "G"]);
}

export function formatBytes(bytes: number): string {
  return scaled(bytes, 1024, [" B", " KiB", " MiB", " GiB", " TiB"]);
}

export function formatBandwidth(bytesPerSecond: number): string {
  return scaled(bytesPerSecond, 1000, [" B/s", " kB/s", " MB/s", " GB/s"]);
}

export function formatMicroseconds(microseconds: number): string {
  return scaled(microseconds, 1000, [" µs", " ms", " s"]);
}

/** A mean over many calls is finer than any one latency, so this goes down to nanoseconds. */
export function formatMilliseconds(milliseconds: number): string {
  if (milliseconds === 0) return formatMicroseconds(0);
  return scaled(milliseconds * 1e6, 1000, [" ns", " µs", " ms", " s"]);
}

export function formatRatio(ratio: number): string {
  return `${threeDigits.format(ratio)}×`;
}

export function formatShare(share: number): string {
  return `${formatCount(share * 100)}%`;
}

/** A naive form is labelled wherever its numbers appear. */
export function engineLabel({ id, naive }: Pick<RunEngine, "id" | "naive">): string {
  return naive.length === 0 ? id : `${id} (naive: ${naive.join(", ")})`;
}

function scaled(value: number, step: number, suffixes: readonly string[]): string {
  let rest = value;
  let power = 0;
  // Rounding first keeps 999,960 from becoming "1,000k".
  while (Math.max(rest, Number(rest.toPrecision(3))) >= step && power < suffixes.length - 1) {
    rest /= step;
    power++;
  }
  return threeDigits.format(rest) + suffixes[power]!;
}

/** A command line that can be pasted into a shell. */
export function shellCommand(words: readonly string[]): string {
  return words
    .map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`))
    .join(" ");
}
