// A workload in words.

import { basename } from "node:path";
import { bytesText, countText, plural, shareText, timeText } from "./quantity-text.ts";
import {
  batchRecords,
  type Consume,
  type Delivery,
  type Lookups,
  type Phase,
  type Produce,
  recordedRate,
  type Retention,
  type SyncPolicy,
  type Traffic,
  type Workload,
} from "./workload.ts";

/** The workload as it was understood: a line for the data, then one for each phase. */
export function describeWorkload(workload: Workload): string[] {
  return [
    describeData(workload),
    ...(workload.delivery ? [describeDelivery(workload.delivery)] : []),
    ...(workload.traffic?.notes ?? []),
    ...workload.phases.map((phase) => describePhase(workload, phase)),
  ];
}

/** Joins the parts that apply. */
function join(separator: string, parts: (string | false | null)[]): string {
  return parts.filter((part) => typeof part === "string").join(separator);
}

function describeData(workload: Workload): string {
  const { topics, partitions, spread, workers, keys, timestamps, cacheBytes } = workload;
  const options = Object.entries(workload.engineOptions).flatMap(([engine, values]) =>
    Object.entries(values).map(([option, value]) => `${engine}:${option}=${value}`),
  );
  return join("; ", [
    `${plural(topics, "topic")} of ${plural(partitions, "partition")}`,
    workers > 1 && `divided among ${workers} worker threads, an engine each`,
    spread !== "round-robin" && `batches spread by ${spread}`,
    describeValues(workload),
    keys && `${plural(keys.count, "key")} of ${bytesText(keys.bytes)} (${keys.distribution})`,
    timestamps.disorder > 0 &&
      `${shareText(timestamps.disorder)} stamped up to ${timeText(timestamps.maxDelayMs)} late`,
    workload.encoded === true && "appended and fetched as encoded batches",
    cacheBytes !== null && `engine cache ${bytesText(cacheBytes)}`,
    options.length > 0 && options.join(", "),
  ]);
}

function describeDelivery({ kind, acknowledgeEvery, failures, cacheBytes }: Delivery): string {
  return join("; ", [
    kind === "queue"
      ? "queue delivery: each group stores a state for every message"
      : "delivery by offsets: each group stores one for every partition",
    `acknowledged in batches of ${countText(acknowledgeEvery)}, under the phase's sync policy`,
    failures > 0 && `${shareText(failures)} of deliveries fail and are made again`,
    `${bytesText(cacheBytes)} more cache for that state`,
  ]);
}

function describeValues({ valueBytes, payload, traffic }: Workload): string {
  const ratio = payload.kind === "random" ? payload.randomRatio : 1;
  const random = ratio < 1 && `${shareText(ratio)} random`;
  if (traffic !== undefined) return join(", ", [describeTraffic(traffic), random]);
  const { min, max, distribution } = valueBytes;
  const size =
    min === max ? bytesText(min) : `${bytesText(min)} to ${bytesText(max)} (${distribution})`;
  if (payload.kind === "file") return `values of ${size} from ${basename(payload.path)}`;
  return join(", ", [
    `values of ${size}`,
    random,
    payload.poolSize !== null && `from a pool of ${countText(payload.poolSize)}`,
  ]);
}

function describePhase(workload: Workload, phase: Phase): string {
  const { name, measured, produce, retention, cache } = phase;
  const parts = join("; ", [
    produce && `${describeProduce(workload, produce)}, ${describeSync(phase.sync)}`,
    ...phase.consume.map(describeConsume),
    produce === null && phase.sync.kind !== "never" && describeSync(phase.sync),
    ...phase.lookups.map(describeLookups),
    retention && describeRetention(retention, produce !== null),
    cache !== "as-is" && `${cache} cache`,
    describeEnd(phase),
  ]);
  return `${name}${measured ? "" : " (not measured)"}: ${parts}`;
}

function describeRate(rate: Produce["rate"]): string {
  if (rate === "search") return "at the highest rate that can be sustained";
  return rate === "max" ? "flat out" : `at ${countText(rate)}/s`;
}

function describeProduce(workload: Workload, produce: Produce): string {
  if (workload.traffic !== undefined) return describeReplayedAppends(workload.traffic, produce);
  const { records, rate, producers, lingerMs } = produce;
  const lingers = lingerMs !== null && rate !== "max";
  const bound = lingers && rate === "search" ? "up to " : "";
  return join(" ", [
    "append",
    records !== null && plural(records, "record"),
    describeRate(rate),
    producers > 1 && `from ${countText(producers)} producers a topic`,
    `in batches of ${bound}${countText(batchRecords(workload, produce))}`,
    lingers && `(linger ${timeText(lingerMs)})`,
  ]);
}

function describeSync(sync: SyncPolicy): string {
  switch (sync.kind) {
    case "never":
      return "no sync";
    case "batch":
      return "sync after each batch";
    case "records":
      return `sync every ${plural(sync.every, "record")}`;
    case "interval":
      return `sync every ${timeText(sync.everyMs)}`;
  }
}

function describeConsume({ groups, consumers, competitors = 1, from, rewind }: Consume): string {
  return join(" ", [
    rewind === null ? "consume" : `rewind ${plural(rewind.times, "time")} (${rewind.access})`,
    rewind === null && from !== "position" && `from the ${from}`,
    `in ${plural(groups, "group")}`,
    consumers > 1 && `of ${countText(consumers)} consumers`,
    competitors > 1 && `of ${countText(competitors)} competing consumers`,
  ]);
}

function describeLookups({ by, count, rate, access }: Lookups): string {
  const lookups = count === null ? `${by} lookups` : plural(count, `${by} lookup`);
  return join(" ", [lookups, `(${access})`, rate !== "max" && describeRate(rate)]);
}

function describeRetention(retention: Retention, hasProducer: boolean): string {
  const { ageMs, bytes, keep, everyRecords, steps } = retention;
  const rules = join(" and ", [
    ageMs !== null && `the last ${timeText(ageMs)}`,
    bytes !== null && `${bytesText(bytes)} a partition`,
    keep !== null && `${shareText(keep)} of the records`,
  ]);
  const pace = hasProducer
    ? `checking every ${plural(everyRecords, "record")}`
    : `deleting in ${plural(steps, "step")}`;
  return `keep at most ${rules}, ${pace}`;
}

function describeEnd(phase: Phase): string | null {
  const { durationMs, minDurationMs, untilDrained, produce, lookups } = phase;
  if (durationMs === null)
    return minDurationMs ? `repeated for at least ${timeText(minDurationMs)}` : null;
  const time = timeText(durationMs);
  if (untilDrained !== null) {
    return `until ${shareText(untilDrained)} of the backlog is drained, within ${time}`;
  }
  const runsToTime = produce?.records === null || lookups.some(({ count }) => count === null);
  return runsToTime ? `for ${time}` : `for at most ${time}`;
}

function describeTraffic({ records, batches, bytes, passMs }: Traffic): string {
  const sizes = `${plural(records, "record")} (${bytesText(bytes)}) in ${countText(batches)}`;
  const time = passMs === 0 ? "with no recorded pace" : `over ${timeText(passMs)}`;
  return `traffic of ${sizes} ${batches === 1 ? "batch" : "batches"}, ${time}`;
}

function describeReplayedAppends(traffic: Traffic, { records, rate }: Produce): string {
  const pace = describePace(traffic, rate);
  if (records === null) return `append the traffic over and over, ${pace}`;
  const passes = records / traffic.records;
  const amount =
    passes > 1
      ? `the traffic repeated ${countText(passes)} times`
      : passes === 1
        ? "the traffic once"
        : "part of the traffic";
  return `append ${amount} (${plural(records, "record")}), ${pace}`;
}

function describePace(traffic: Traffic, rate: Produce["rate"]): string {
  if (rate === "max") return "flat out";
  if (rate === "search") return "at the highest speed that can be sustained";
  const mean = `${threeDigits(rate)}/s`;
  if (traffic.passMs === 0) return `evenly at ${mean}, as it has no pace of its own`;
  const speed = threeDigits(rate / recordedRate(traffic));
  return `with its bursts and gaps, at ${speed}× the recorded speed (${mean} on average)`;
}

function threeDigits(value: number): string {
  return value.toLocaleString("en-US", { maximumSignificantDigits: 3 });
}
