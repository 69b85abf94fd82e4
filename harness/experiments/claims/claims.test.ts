import { describe, expect, test } from "vitest";
import { claimsSchema } from "../../../results/claims.ts";
import { defineWorkload } from "../../../workloads/load.ts";
import { parseDeviceChoices } from "../devices.ts";
import { parseEngineChoices } from "../../trial/engine-choice.ts";
import { evidenceOf, NO_DATA } from "./evidence.ts";
import { serverOf, settingOf } from "./benchmark.ts";
import { judgeClaims, judgePart, overallVerdict } from "./judge.ts";
import { needsOf } from "./plan.ts";
import { CLAIMS } from "./registry.ts";

const SERVERS = ["kafka", "mysql", "redis", "activemq", "rabbitmq"];
const CONDITIONS = { isQuick: false, scale: 1, servers: SERVERS, hasBroker: true, cores: 8 };
const settingOn = (isSimulated, more = {}) =>
  settingOf({ ...CONDITIONS, isSimulated, isSpinning: isSimulated, ...more });

const keyOf = ({ benchmark, engine, phase, metric, detail }) =>
  [benchmark.name, engine, phase, metric ?? detail].join(" | ");

/** Three equal trials of each number. `valueOf` gives it by its key, or null for no data. */
function judge(claim, setting, valueOf) {
  const found = evidenceOf(setting, (query) => {
    const value = valueOf(keyOf(query));
    return value === null
      ? NO_DATA
      : { ...NO_DATA, values: new Map([1, 2, 3].map((trial) => [trial, value])) };
  });
  const { parts } = claim.examine(found);
  return parts.map((part) => ({ part, ...judgePart(part, found) }));
}

/** Not all alike, so that no difference is 0. */
const usual = (key) => (key.endsWith("live_bytes_before") ? 2e6 : 1e6);

describe.each(CLAIMS.map((claim) => [claim.id, claim]))("%s", (_, claim) => {
  test("every part can hold, and can fail", () => {
    const seen = [false, true].flatMap((isSimulated) => {
      const setting = settingOn(isSimulated);
      return judge(claim, setting, usual).flatMap(({ part }, index) =>
        part.value.queries.map(keyOf).flatMap((changed) =>
          [0, 1, 1e13].map((value) => {
            const { verdict } = judge(claim, setting, (key) =>
              key === changed ? value : usual(key),
            )[index];
            return `${part.statement}: ${verdict}`;
          }),
        ),
      );
    });
    const wanted = judge(claim, settingOn(false), usual).flatMap(({ statement }) =>
      ["holds", "fails"].map((verdict) => `${statement}: ${verdict}`),
    );
    expect(wanted.filter((each) => !seen.includes(each))).toEqual([]);
  });

  test("is inconclusive without data", () => {
    const verdicts = [false, true].map((isSimulated) =>
      overallVerdict(judge(claim, settingOn(isSimulated), () => null)),
    );
    expect(verdicts.filter((verdict) => verdict !== "not-applicable")).toEqual(
      expect.arrayContaining(["inconclusive"]),
    );
    expect(verdicts.filter((verdict) => /holds|fails/.test(verdict))).toEqual([]);
  });

  test("has a cause, whose control is in its part's unit, and whose words quote no measurement", () => {
    const parts = judge(claim, settingOn(false), usual).map(({ part }) => part);
    const causes = parts.flatMap(({ causes = [], value }) =>
      causes.map((cause) => ({ ...cause, unit: value.unit })),
    );
    expect(causes).not.toEqual([]);
    for (const { words, explanation, control, unit } of causes) {
      expect(control.unit).toBe(unit);
      expect(words + explanation).not.toMatch(/\d/);
    }
  });
});

test.each(["queue-replay", "queue-cost", "database-as-log", "replicas-survive"])(
  "%s is not tested on the real disk without Kafka, whatever the other servers show",
  (id) => {
    const setting = settingOn(false, { servers: SERVERS.slice(1) });
    const favourable = (key) =>
      /classic \| replay/.test(key)
        ? 0
        : /redis \| (\d)/.test(key)
          ? 3 ** Number(/redis \| (\d)/.exec(key)[1])
          : 1e6;
    const parts = judge(
      CLAIMS.find((claim) => claim.id === id),
      setting,
      favourable,
    );
    expect(overallVerdict(parts)).toBe("not-applicable");
    expect(parts.map(({ result }) => result).join()).toContain(
      'it needs kafka; run "loglab setup kafka"',
    );
  },
);

test.each([{}, { isQuick: true }, { scale: 4 }, { scale: 0.01 }, { scale: 100 }])(
  "with %j, claims ask only for phases that exist, and agree on shared benchmarks",
  (more) => {
    for (const isSimulated of [false, true]) {
      const setting = settingOn(isSimulated, more);
      const known = new Map();
      const answer = (query) => {
        const { name, workload, describe: describeOwn } = query.benchmark;
        const work = workload?.(setting) ?? describeOwn(setting);
        if (!known.has(name)) {
          const phases = workload
            ? defineWorkload(name, work)
                .workload.phases.filter(({ measured }) => measured)
                .map((each) => each.name)
            : work.phases;
          known.set(name, { work, phases: [...phases, "reopen"] });
        }
        expect(work).toEqual(known.get(name).work);
        // A probe has other phases on each kind of device, and a claim asks for those of both.
        expect(workload ? known.get(name).phases : [query.phase]).toContain(query.phase);
        if (workload && serverOf(query) === null) parseEngineChoices([query.engine]);
        return NO_DATA;
      };
      for (const claim of CLAIMS) claim.examine(evidenceOf(setting, answer));
    }
  },
);

test.each([false, true])(
  "with quick=%s, a run without trials can be stored, and decides nothing",
  (isQuick) => {
    const devices = ["real", "hdd"].map((name) => ({ name, isSimulated: name === "hdd" }));
    const claims = CLAIMS.map((claim) => ({ ...claim, command: "" }));
    const run = { engines: [], workloads: [], trials: [], machine: { cores: 2 } };
    const judged = judgeClaims(run, claims, { ...CONDITIONS, devices, isQuick });
    const verdicts = claimsSchema
      .parse(judged)
      .results.flatMap(({ findings }) => findings.map(({ verdict }) => verdict));
    expect(new Set(verdicts)).toEqual(new Set(["inconclusive", "not-applicable"]));
  },
);

describe("the plan", () => {
  const needs = (ids, devices, more = {}) =>
    needsOf(
      CLAIMS.filter(({ id }) => ids.includes(id)),
      { ...CONDITIONS, devices: parseDeviceChoices([devices]), repeat: null, ...more },
    );
  const plan = (...given) =>
    Object.fromEntries(
      needs(...given).map(({ benchmark, device, trials }) => [
        `${benchmark.name} on ${device.name}`,
        Object.fromEntries(trials),
      ]),
    );

  test("a claim about the machine or a server runs nothing on a simulated device", () => {
    expect(plan(["mmap", "zero-copy", "disk-beats-memory", "queue-cost"], "hdd")).toEqual({});
  });

  test("an engine that decides gets the most trials, a control fewer, and a note the fewest", () => {
    const planned = plan(["index-tradeoff"], "real");
    expect(planned["appends on real"]).toMatchObject({ btree: 5, "hash-index": 2 });
    expect(planned["appends of padded values on real"]).toEqual({ "segmented-log:index=false": 3 });
    const repeated = plan(["index-tradeoff"], "real", { repeat: 9 })["appends on real"];
    expect(new Set(Object.values(repeated))).toEqual(new Set([9]));
  });

  test("counts are taken once: on a simulated device if there is one, but a server's on the real disk", () => {
    expect(Object.keys(plan(["loses-on-space"], "real,hdd"))).toEqual(["quiet partitions on hdd"]);
    expect(plan(["loses-on-space"], "real")["quiet partitions on real"]).toMatchObject({
      btree: 1,
    });
    expect(Object.values(plan(["queue-replay"], "real,hdd")["replay from Kafka on real"])).toEqual([
      1,
    ]);
  });

  test("a control changes its own device alone", () => {
    const turns = needs(["sequential-writes"], "hdd").map(
      ({ device }) => device.profile.figures.turnMs.value,
    );
    expect(turns).toEqual([8.33, expect.closeTo(0.02, 1)]);
  });

  test("--scale multiplies the stores, and leaves the caches", () => {
    const [plain, large] = [1, 4].map((scale) => {
      const [{ benchmark, setting }] = needs(["index-tradeoff"], "hdd", { scale });
      return benchmark.workload(setting);
    });
    expect(large).toEqual({
      ...plain,
      phases: [{ name: "append", produce: 4 * plain.phases[0].produce }],
    });
  });
});
