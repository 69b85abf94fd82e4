import { bytesText, countText, plural, timeText } from "../quantity-text.ts";
import type { Produce, Traffic } from "../workload.ts";
import { recordedRate } from "./sizing.ts";

export function describeTraffic({ records, batches, bytes, passMs }: Traffic): string {
  const sizes = `${plural(records, "record")} (${bytesText(bytes)}) in ${countText(batches)}`;
  const time = passMs === 0 ? "with no recorded pace" : `over ${timeText(passMs)}`;
  return `traffic of ${sizes} ${batches === 1 ? "batch" : "batches"}, ${time}`;
}

export function describeReplayedAppends(traffic: Traffic, { records, rate }: Produce): string {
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
