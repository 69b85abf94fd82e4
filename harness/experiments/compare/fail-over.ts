// `--fail-over 5% --fail-over bytes_written=0%,latency_p99=20%,throughput=off`

import type { Limits } from "../../../results/comparison/comparison.ts";
import { DEFAULT_LIMIT } from "../../../results/comparison/gating.ts";
import { ROLES } from "../../../results/comparison/metric-roles.ts";
import { METRIC_NAMES, type Metric } from "../../../results/metrics.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { parseDecimal } from "../../../workloads/quantity-text.ts";
import { didYouMean, findName } from "../../../workloads/suggest.ts";

export function parseLimits(flags: readonly string[]): Limits {
  const limits: Limits = { general: DEFAULT_LIMIT, named: {} };
  const seen = new Set<Metric | null>();
  for (const text of flags.flatMap(splitList)) {
    const place = `--fail-over ${text}`;
    const [, name, written = ""] = /^(?:([^=]*)=)?(.*)$/s.exec(text)!;
    const metric = name === undefined ? null : metricNamed(name.trim(), place);
    if (seen.has(metric)) {
      throw new InputError(`${place}: ${metric ?? "the general limit"} is given twice.`);
    }
    seen.add(metric);
    if (metric === null) limits.general = parsePercentage(written, place);
    else limits.named[metric] = /^\s*off$/i.test(written) ? null : parsePercentage(written, place);
  }
  return limits;
}

/** A comma between digits is left for the number's own parser to complain of. */
export function splitList(flag: string): string[] {
  return flag.split(/(?<!\d),|,(?!\d)/).map((part) => part.trim());
}

/** The sign is required, since 0.5 could be meant either way. Over 100% is allowed. */
export function parsePercentage(text: string, place: string): number {
  const digits = /^\s*(?:(.+)%|(0))$/.exec(text);
  try {
    if (digits !== null) return parseDecimal(digits[1] ?? digits[2]!) / 100;
    throw new InputError(`"${text}" is not a percentage. Write it like 5% or 0.5%.`);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(`${place}: ${error.message}`);
  }
}

function metricNamed(name: string, place: string): Metric {
  const metric = findName(name, METRIC_NAMES);
  const gateable = METRIC_NAMES.filter((each) => ROLES[each].better !== null);
  if (metric === undefined) {
    throw new InputError(
      `${place}: there is no metric "${name}".${didYouMean(name, gateable)} The metrics are: ${gateable.join(", ")}.`,
    );
  }
  if (gateable.includes(metric)) return metric;
  throw new InputError(
    `${place}: neither more nor less ${metric} is worse, so it cannot be gated.`,
  );
}
