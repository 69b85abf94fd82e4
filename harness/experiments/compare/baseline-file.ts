// A file of exact counts, and the flags that gave them: a line for each, so that it diffs well.

import { stringify } from "yaml";
import { z } from "zod";
import { type Reading, type Readings, readingKey } from "../../../results/comparison/readings.ts";
import { METRIC_NAMES, type Metric } from "../../../results/metrics.ts";
import { replaceFile } from "../../../results/stored-text.ts";
import { errorAt, originOf, plainValue } from "../../../workloads/format/entry.ts";
import { FIRST_ISSUE } from "../../../workloads/format/expand.ts";
import { parseFileText } from "../../../workloads/format/parse-yaml.ts";
import { decodeText, readLimited } from "../../../workloads/format/file-kind.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { LIMITS } from "../../../workloads/limits.ts";

export const BASELINE_FORMAT_VERSION = 1;

const HEADER = "# Written by loglab compare --accept. Run that again to change it.\n";

const amount = z
  .string("it must be a number")
  .regex(/^\d+(\.\d+)?(e[+-]?\d+)?$/, "it must be a number")
  .transform(Number);
const words = z.array(z.string());
/** By phase, then by metric. */
const counts = z.record(z.string(), z.partialRecord(z.enum(METRIC_NAMES), amount));

const schema = z.strictObject({
  formatVersion: amount.pipe(z.literal(BASELINE_FORMAT_VERSION)),
  flags: z.strictObject({
    engine: words.min(1),
    workload: words.min(1),
    device: words,
    set: words.optional(),
    cache: z.string().optional(),
    seed: z.string(),
  }),
  workloads: z.record(
    z.string(),
    z.strictObject({
      fingerprint: z.string(),
      /** On a simulated device: the fingerprint without the device and its model. */
      work: z.string().optional(),
      summary: words,
      engines: z.record(z.string(), counts),
    }),
  ),
});

export type Baseline = z.infer<typeof schema>;
export type Counts = z.infer<typeof counts>;

export function readBaseline(path: string): Baseline {
  const root = parseFileText(
    decodeText(readLimited(path, LIMITS.fileBytes)),
    path,
    LIMITS.baselineTokens,
  );
  const written = plainValue(root);
  const version = z.object({ formatVersion: amount }).safeParse(written).data?.formatVersion;
  if (version === undefined) {
    throw new InputError(`${path} is not a baseline: it has no formatVersion.`);
  }
  if (version > BASELINE_FORMAT_VERSION) {
    throw new InputError(
      `${path} has baseline format ${version}, and this release reads up to format ${BASELINE_FORMAT_VERSION}; upgrade loglab.`,
    );
  }
  const parsed = schema.safeParse(written, FIRST_ISSUE);
  if (parsed.success) return parsed.data;
  const { path: keys, message } = parsed.error.issues[0]!;
  const origin = originOf(
    root,
    keys.map((key) => (typeof key === "number" ? key : String(key))),
  );
  throw errorAt(origin, `this baseline is damaged: ${message}.`);
}

export function writeBaseline(path: string, baseline: Baseline): void {
  const text = HEADER + stringify(baseline, { lineWidth: 0, aliasDuplicateObjects: false });
  if (!isWithinLimits(text)) {
    throw new InputError(`${path} would be too large to read back. Split it into several.`);
  }
  replaceFile(path, text);
}

function isWithinLimits(text: string): boolean {
  try {
    parseFileText(text, "", LIMITS.baselineTokens);
  } catch {
    return false;
  }
  return Buffer.byteLength(text) <= LIMITS.fileBytes;
}

export function toCounts(readings: Readings): Counts {
  const byPhase = new Map<string, Counts[string]>();
  for (const { phase, metric, value } of readings.values()) {
    byPhase.set(phase, { ...byPhase.get(phase), [metric]: value });
  }
  return Object.fromEntries(byPhase);
}

export function toReadings(stored: Counts): Readings {
  const readings = Object.entries(stored).flatMap(([phase, values]) =>
    Object.entries(values).map(([metric, value]): Reading => {
      const named = { operation: null, metric: metric as Metric };
      return { phase, ...named, values: new Map([[1, value]]), value, doubt: null };
    }),
  );
  return new Map(readings.map((reading) => [readingKey(reading), reading]));
}
