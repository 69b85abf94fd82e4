import { expect, test } from "vitest";
import { refusal } from "../load.fixture.ts";
import { loadWorkload } from "../load.ts";

const withSet = (preset: string, ...set: string[]) => loadWorkload(preset, { set }).workload;

test("a default reaches every phase that inherits it", () => {
  const { phases } = withSet(
    "every-operation",
    "lookups=500",
    "access=Zipf",
    "cache=cold",
    "sync=100ms",
  );
  expect(phases.flatMap((phase) => phase.lookups)).toMatchObject([
    { by: "offset", count: 500, access: "zipf" },
    { by: "time", count: 500, access: "zipf" },
  ]);
  expect(phases.map((phase) => phase.cache)).toEqual(["as-is", "cold", "cold", "cold", "as-is"]);
  expect(phases[0]?.sync).toEqual({ kind: "interval", everyMs: 100 });
});

test("a bound from --set takes the place of the file's", () => {
  const bounds = (preset: string, ...set: string[]) =>
    withSet(preset, ...set).phases.map((phase) => [
      phase.produce?.records ?? phase.lookups[0]?.count ?? null,
      phase.durationMs,
    ]);
  expect(bounds("append", "duration=10s")).toEqual([[null, 10_000]]);
  expect(bounds("tail", "records=1M")).toEqual([[1e6, null]]);
  expect(bounds("append", "records=5", "duration=1s")).toEqual([[5, 1000]]);
  expect(bounds("lookup", "duration=1s").slice(1)).toEqual([
    [null, 1000],
    [null, 1000],
  ]);
  expect(bounds("catch-up", "records=5", "duration=1s")).toEqual([
    [5, null],
    [null, 1000],
  ]);
});

test("dotted paths go through names and short forms", () => {
  const workload = withSet(
    "steady-state",
    "valueBytes.max=1k",
    "keys=100",
    "phases.steady-state.produce.batch=7",
    "phases.steady-state.consume.groups=5",
    "phases.steady-state.lookup.time.count=9",
    "phases.steady-state.retention={ keep: 50% }",
    "engineOptions.segmented-log.SEGMENTBYTES=1MiB",
  );
  expect(workload).toMatchObject({
    valueBytes: { min: 50, max: 1000 },
    keys: { count: 100, distribution: "zipf" },
    engineOptions: { "segmented-log": { segmentBytes: "1MiB" } },
  });
  expect(workload.phases[1]).toMatchObject({
    produce: { batch: 7 },
    consume: [{ groups: 5, from: "end" }],
    lookups: [{ count: 20_000 }, { count: 9 }],
    retention: { keep: 0.5, bytes: null },
  });
});

test("none removes a key or a phase", () => {
  expect(withSet("tail", "keys=none").keys).toBeNull();
  expect(withSet("scan", "phases.cold-scan=none").phases).toHaveLength(2);
});

test("a key may be set to the value that it has, as a sweep does", () => {
  expect(withSet("append", "batch=100", "partitions=1", "sync=never")).toEqual(withSet("append"));
});

test("a measured phase that keeps its own value is pointed out", () => {
  expect(loadWorkload("scan", { set: ["cache=as-is"] }).warnings).toEqual([
    '--set cache=as-is: "cold-scan" keeps its own value. Set phases.cold-scan.cache too.',
  ]);
});

test.each([
  ["append", "records", "write it as key=value"],
  ["append", "records=", "write it as key=value"],
  ["append", "recrods=5", 'Did you mean "records"?'],
  ["append", "recrods=none", 'Did you mean "records"?'],
  ["append", "records=0", "must be more than 0"],
  ["append", "records.x=5", 'there is no key "x"'],
  ["append", "keys={count: 5", "not valid YAML"],
  ["append", "topics=1M", "over the limit"],
  ["append", "valueBytes=1MiB", "a batch of at most 32"],
  ["append", "rate=search", "needs a duration"],
  ["append", "groups=2", "changes nothing"],
  ["append", "lookups=5", "changes nothing"],
  ["append", "access=zipf", "changes nothing"],
  ["append", "cache=cold", "changes nothing"],
  ["append", "linger=5ms", "changes nothing"],
  ["lookup", "rate=5k", "changes nothing"],
  ["many-partitions", "groups=5k", "5,000 groups on 500 partitions"],
  ["many-partitions", "partitions=10001", "over the limit"],
  ["every-operation", "phases.scna.cache=cold", 'Did you mean "scan"?'],
  ["every-operation", "phases.scan.cahce=cold", 'Did you mean "cache"?'],
  ["every-operation", "phases.cache=cold", "The names here are: append, offset-lookup"],
])("on %s, --set %s is refused by name", (preset, set, cause) => {
  const message = refusal(() => withSet(preset, set));
  expect(message.startsWith(`--set ${set}: `)).toBe(true);
  expect(message).toContain(cause);
});

test("a --set that a later one replaces is refused", () => {
  const message = refusal(() => withSet("append", "batch=1", "Batch=2"));
  expect(message).toContain("--set batch=1: changes nothing");
});
