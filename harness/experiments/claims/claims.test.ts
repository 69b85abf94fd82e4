import { describe, expect, test } from "vitest";
import { claimsSchema } from "../../../results/claims.ts";
import { defineWorkload } from "../../../workloads/load.ts";
import { parseDeviceChoices } from "../devices.ts";
import { parseEngineChoices } from "../../trial/engine-choice.ts";
import { evidenceOf, NO_DATA } from "./evidence.ts";
import { settingOf } from "./benchmark.ts";
import { judgeClaims, judgePart, overallVerdict } from "./judge.ts";
import { needsOf } from "./plan.ts";
import { CLAIMS } from "./registry.ts";
import { TEXTBOOK } from "./textbook.fixture.ts";

const keyOf = ({ benchmark, engine, phase, metric, detail }) =>
  [benchmark.name, engine, phase, metric ?? detail].join(" | ");

/** `factorsOf` gives, for a query, what each trial's value is multiplied by; null makes even a zero large. */
function judge(claim, isSimulated, factorsOf = () => [0.99, 1, 1.01]) {
  const found = evidenceOf(settingOf({ isQuick: false, isSimulated, hasBroker: true }), (query) => {
    const key = keyOf(query);
    const value = TEXTBOOK[claim.id].find(([pattern]) => pattern.test(key))?.[1];
    if (value === undefined) return NO_DATA;
    return {
      ...NO_DATA,
      values: new Map(
        factorsOf(key).map((factor, at) => [at + 1, factor === null ? 1e6 : value * factor]),
      ),
    };
  });
  const { parts } = claim.examine(found);
  return { parts, judged: parts.map((part) => judgePart(part, found)) };
}

describe.each(CLAIMS.map((claim) => [claim.id, claim]))("%s", (_, claim) => {
  test("holds on the textbook's numbers, and every part fails on others", () => {
    const judgedParts = new Set();
    for (const isSimulated of [false, true]) {
      const { parts, judged } = judge(claim, isSimulated);
      for (const [index, part] of parts.entries()) {
        if (judged[index].verdict === "not-applicable") continue;
        expect(judged[index]).toMatchObject({ verdict: "holds" });
        judgedParts.add(index);
        const others = part.value.queries
          .map(keyOf)
          .flatMap((changed) =>
            [1e-4, 1e4, null].map(
              (factor) =>
                judge(claim, isSimulated, (key) => Array(3).fill(key === changed ? factor : 1))
                  .judged,
            ),
          );
        const failing = others.find((other) => other[index].verdict === "fails");
        expect([part.statement, overallVerdict(failing ?? [])]).toEqual([part.statement, "fails"]);
        expect(failing[index].sentence).not.toBe(judged[index].sentence);
      }
    }
    expect(judgedParts.size).toBe(judge(claim, false).parts.length);
  });

  test("is inconclusive without data", () => {
    expect(overallVerdict(judge(claim, false, () => []).judged)).toMatch(
      /inconclusive|not-applicable/,
    );
    expect(
      [false, true].map((isSimulated) =>
        overallVerdict(judge(claim, isSimulated, () => []).judged),
      ),
    ).toContain("inconclusive");
  });

  test("quotes no measurement in its fixed words", () => {
    expect(claim.reason).not.toMatch(/\d/);
  });
});

test.each([false, true])(
  "with quick=%s, claims ask only for phases that exist, and agree on shared benchmarks",
  (isQuick) => {
    for (const isSimulated of [false, true]) {
      const setting = settingOf({ isQuick, isSimulated, hasBroker: true });
      const known = new Map();
      const answer = ({ benchmark, engine, phase }) => {
        const { name, workload, describe: describeOwn, wants } = benchmark;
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
        expect(known.get(name).phases).toContain(phase);
        if (workload && wants !== "broker") parseEngineChoices([engine]);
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
    const judged = judgeClaims({ engines: [], workloads: [], trials: [] }, claims, {
      devices,
      isQuick,
      hasBroker: true,
    });
    const verdicts = claimsSchema
      .parse(judged)
      .results.flatMap(({ findings }) => findings.map(({ verdict }) => verdict));
    expect(new Set(verdicts)).toEqual(new Set(["inconclusive", "not-applicable"]));
  },
);

describe("the plan", () => {
  const plan = (ids, devices, more = {}) =>
    Object.fromEntries(
      needsOf(
        CLAIMS.filter(({ id }) => ids.includes(id)),
        {
          devices: parseDeviceChoices([devices]),
          isQuick: false,
          repeat: null,
          ...more,
        },
      ).map(({ benchmark, device, trials }) => [
        `${benchmark.name} on ${device.name}`,
        Object.fromEntries(trials),
      ]),
    );

  test("a claim about processor time runs nothing on a simulated device", () => {
    expect(plan(["mmap", "million-appends", "disk-beats-memory"], "hdd")).toEqual({});
  });

  test("claims share trials, and an engine that decides any of them gets the most", () => {
    const alone = plan(["hash-ranges"], "real")["four operations on real"];
    const shared = plan(["hash-ranges", "index-tradeoff"], "real")["four operations on real"];
    expect(alone["hash-index"]).toBeLessThan(alone["segmented-log"]);
    expect(shared["hash-index"]).toBe(alone["segmented-log"]);
    expect(
      Object.values(plan(["hash-ranges"], "real", { repeat: 9 })["four operations on real"]),
    ).toEqual([9, 9, 9]);
  });

  test("counts are taken once: on a simulated device if there is one", () => {
    expect(Object.keys(plan(["loses-on-space"], "real,hdd"))).toEqual(["quiet partitions on hdd"]);
    expect(plan(["loses-on-space"], "real")["quiet partitions on real"]).toMatchObject({
      btree: 1,
    });
  });
});
