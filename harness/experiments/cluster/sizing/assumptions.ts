// `--set` for a projection.

import { z } from "zod";
import { type Entry, errorAt, originOf } from "../../../../workloads/format/entry.ts";
import { validate } from "../../../../workloads/format/expand.ts";
import * as fields from "../../../../workloads/format/fields.ts";
import { applyOverrides, parseOverride } from "../../../../workloads/format/overrides.ts";
import { parseDecimal } from "../../../../workloads/quantity-text.ts";
import { type Assumptions, DEFAULT_ASSUMPTIONS } from "./projection.ts";

const DEFAULT_VALUE_BYTES = 100;

const { bandwidth, bytes, count, countFromZero, field, positiveShare } = fields;

const schema = z
  .object({
    disk: bytes(),
    diskBandwidth: bandwidth,
    network: bandwidth,
    memory: bytes(),
    threads: count(),
    utilization: positiveShare,
    peak: field(parseDecimal).refine((ratio) => ratio >= 1, "must be at least 1, the mean."),
    groups: countFromZero,
    valueBytes: bytes(2 ** 20),
  })
  .partial();

/** `valueBytes` is for the run that finds the costs, and so is refused where one `hasRun`. */
export function readAssumptions(set: readonly string[], hasRun: boolean) {
  const root: Entry = { origin: { kind: "flag", place: "--set" }, value: new Map() };
  applyOverrides(schema, root, set.map(parseOverride));
  const given = validate(schema, root);
  if (hasRun && given.valueBytes !== undefined) {
    const message = "with --run, messages are as large as that run's. Drop one of the two.";
    throw errorAt(originOf(root, ["valueBytes"]), message);
  }
  const usual = DEFAULT_ASSUMPTIONS;
  const assumptions: Assumptions = {
    diskBytes: given.disk ?? usual.diskBytes,
    diskBytesPerSecond: given.diskBandwidth ?? usual.diskBytesPerSecond,
    networkBytesPerSecond: given.network ?? usual.networkBytesPerSecond,
    memoryBytes: given.memory ?? usual.memoryBytes,
    threads: given.threads ?? usual.threads,
    utilization: given.utilization ?? usual.utilization,
    peak: given.peak ?? usual.peak,
    groups: given.groups ?? usual.groups,
  };
  return { assumptions, valueBytes: given.valueBytes ?? DEFAULT_VALUE_BYTES };
}
