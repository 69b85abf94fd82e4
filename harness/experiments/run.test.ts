import { expect, test } from "vitest";
import { loadWorkload } from "../../workloads/load.ts";
import { parseRunOptions } from "./run.ts";

test.each([
  [{ workloads: ["tour"] }, ["real", "hdd"]],
  [{ workloads: ["tour"], devices: ["nvme"] }, ["nvme"]],
  [{ workloads: ["tour"], engines: ["rocksdb"] }, ["real"]],
  [{ workloads: ["tour"], set: ["workers=2"] }, ["real"]],
  [{ workloads: ["append"] }, ["real"]],
])("a run of %j is on %j", (written, devices) => {
  expect(parseRunOptions("run", written).devices).toEqual(devices);
});

test("--scale multiplies what is stored and kept, and leaves the lookups", () => {
  const { scale, command } = parseRunOptions("run", { scale: " 4x" });
  expect(command).toContain("--scale 4");
  const [plain, large] = [1, scale].map(
    (each) => loadWorkload("steady-state", { scale: each }).workload.phases[1],
  );
  expect(large).toEqual({
    ...plain,
    produce: { ...plain.produce, records: 4 * plain.produce.records },
    retention: { ...plain.retention, bytes: 4 * plain.retention.bytes },
  });
});

test.each([
  [{ scale: "0" }, /from 0.01 to 1000/],
  [{ scale: "four" }, /must be a number/],
  [{ scale: "2", duration: "5s" }, /--duration also decides/],
  [{ scale: "2", replays: ["events-0"] }, /--set records=N/],
])("%j is refused", (written, message) => {
  expect(() => parseRunOptions("run", written)).toThrow(message);
});

test.each(["phases.append.minDuration=1s", "phases.scan.consume.from=position"])(
  "a phase that cannot be repeated is refused: %s",
  (setting) => {
    expect(() => loadWorkload("tour", { set: [setting] })).toThrow(/cannot be repeated/);
  },
);
