import { compareRuns } from "./compare-runs.ts";

const MACHINE = {
  cpu: "A",
  cores: 2,
  memoryBytes: 2 ** 33,
  kernel: "K",
  fileSystem: "ext4",
  node: "v20",
};
let runs = 0;

/**
 * A run of one phase. `figures` has an array with a value for each trial, or one value for all, under
 * keys such as `"measured append throughput"` and `"counted bytes_written"`.
 */
export function runWith(figures, { trials = 3, engines = ["log"], name = "append", ...rest } = {}) {
  const phaseOf = (trial) => ({
    name: "load",
    latencies: [],
    marks: [],
    measurements: Object.entries({ "counted live_bytes": 1, ...figures }).flatMap(
      ([key, value]) => {
        const [source, ...words] = key.split(" ");
        const named = { metric: words.pop(), operation: words.pop() ?? null, source };
        return value === null
          ? []
          : { ...named, value: Array.isArray(value) ? value[trial] : value };
      },
    ),
  });
  const workload = {
    name,
    fingerprint: "f",
    resolved: { batch: 100 },
    phases: [{ name: "load", load: "flat-out" }],
    device: { name: "real", simulation: null },
    engineOptions: Object.fromEntries(engines.map((id) => [id, {}])),
  };
  return {
    startedAt: String(runs++),
    seed: 1,
    machine: MACHINE,
    sweep: null,
    engines: engines.map((id) => ({ id, design: id, isBaseline: id === "null" })),
    workloads: [workload],
    trials: engines.flatMap((engine) =>
      Array.from({ length: trials }, (_, trial) => ({
        workload: name,
        engine,
        number: trial + 1,
        status: "ok",
        phases: [phaseOf(trial)],
      })),
    ),
    ...rest,
  };
}

export function compare(base, head, named = {}, general = 0.05) {
  const sides = [base, head].map((side) => (side.trials ? side : runWith(side)));
  const [one, other] = sides.map((run, at) => ({ name: ["before", "after"][at], run }));
  return compareRuns(one, other, { general, named });
}

export function changeIn({ changes }, metric) {
  return changes.find((change) => change.metric === metric);
}
