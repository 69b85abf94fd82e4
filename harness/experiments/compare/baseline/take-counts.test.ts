import { expect, test } from "vitest";
import { loadProfile } from "../../../devices/load-profile.ts";
import { fingerprintOf } from "./take-counts.ts";

test("a fingerprint follows every figure of a device, and none of the words about it", () => {
  const printAfter = (change) => {
    const profile = structuredClone(loadProfile("hdd"));
    const simulation = { profile, summary: ["A disk"], memoryBytes: 1 };
    change(simulation);
    return fingerprintOf({ fingerprint: "0123456789abcdef", device: { simulation } });
  };
  const unchanged = printAfter(() => {});
  expect(printAfter(({ summary }) => summary.push("It spins."))).toBe(unchanged);
  expect(printAfter(({ profile }) => (profile.figures.callMs.value *= 2))).not.toBe(unchanged);
  expect(printAfter((simulation) => simulation.memoryBytes++)).not.toBe(unchanged);
});
