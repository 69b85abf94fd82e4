import type { PartitionName } from "../../../engines/contract.ts";
import { nameText } from "../../../engines/shared/store/arguments.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { didYouMean } from "../../../workloads/suggest.ts";
import { escapeText } from "../../../results/format.ts";

const MOST_LISTED = 12;

/** `<topic>-<n>`, as Kafka names a partition's folder. */
export function parsePartitionName(text: string): PartitionName | null {
  const [, topic, index] = /^([\w.-]+)-(\d{1,10})$/.exec(text) ?? [];
  return topic === undefined ? null : { topic, index: Number(index) };
}

export function listNames(names: readonly PartitionName[]): string {
  const rest = names.length > MOST_LISTED ? ` and ${names.length - MOST_LISTED} more` : "";
  return names.slice(0, MOST_LISTED).map(nameText).join(", ") + rest;
}

export function noSuchPartition(
  dir: string,
  wanted: PartitionName,
  names: readonly PartitionName[],
): InputError {
  const hint = didYouMean(nameText(wanted), names.map(nameText));
  const known = names.length === 0 ? "It has none." : `It has ${listNames(names)}.`;
  return new InputError(escapeText(`${dir} has no partition ${nameText(wanted)}.${hint} ${known}`));
}
