import { expect, test } from "vitest";
import { settingOf } from "../../harness/experiments/claims/benchmark.ts";
import { evidenceOf, NO_DATA } from "../../harness/experiments/claims/evidence.ts";
import { judgeClaims, withVerdictsRenewed } from "../../harness/experiments/claims/judge.ts";
import { targetsTable } from "../../report/claims/article.ts";
import { runArticle } from "../../report/render.ts";
import { inventRun } from "../../report/run.fixture.ts";
import { markdownTable } from "../../report/writers/markdown.ts";
import { claimsSchema } from "../../results/claims.ts";
import { defineWorkload } from "../../workloads/load.ts";
import { needsKafka, targets } from "./targets.ts";

const PEERS = {
  lmdb: { rate: 500 },
  sqlite: { rate: 1000, durable: 500 },
  rocksdb: { rate: 1 },
  leveldb: { rate: 1 },
};

function judgedRun(engines, id = "log-append", benchmark = "main") {
  const run = inventRun([{ name: "append", engines }], { name: `${benchmark} on real` });
  run.workloads[0].baseName = benchmark;
  const claim = { ...targets(1000, 2).find((each) => each.id === id), command: "" };
  const devices = [{ name: "real", isSimulated: false }];
  const claims = judgeClaims(run, [claim], {
    devices,
    isQuick: false,
    hasBroker: false,
    scale: 1,
    servers: [],
  });
  return { ...run, claims: claimsSchema.parse(claims) };
}

function judge(...args) {
  const { parts, notes } = judgedRun(...args).claims.results[0].findings[0];
  return { ...parts[0], durable: notes[0] };
}

test.each([
  [5000, "holds"],
  [[3000, 4500, 3200, 4200, 3600], "inconclusive"],
  [2000, "fails"],
])("a log at %j against the best peer: %s", (rate, verdict) => {
  expect(judge({ "segmented-log": { rate }, ...PEERS })).toMatchObject({
    measure: "Appends of segmented-log, over sqlite, the best peer",
    verdict,
  });
});

test("the durable rates stand beside the result", () => {
  const { found, durable } = judge({ "segmented-log": { rate: 4000, durable: 1000 }, ...PEERS });
  expect(found.value).toBeCloseTo(4, 0);
  expect(durable.result).toMatch(/^(1\.9|2)[.\d]*×.* records\/s against .* records\/s/);
});

test("the durable rate is held against the best durable peer, which may be another", () => {
  const peers = { ...PEERS, lmdb: { rate: 800, durable: 800 } };
  const { measure, durable } = judge({ "segmented-log": { rate: 4000, durable: 1200 }, ...peers });
  expect(measure).toContain("over sqlite");
  expect(durable.measure).toContain("over lmdb");
  expect(durable.result).toMatch(/^1\.[45]\d*×/);
});

test("of costs, the best peer's is the lowest", () => {
  const engines = { lsm: { rate: 1 }, leveldb: { rate: 1 }, rocksdb: { rate: 9 } };
  expect(judge(engines, "lsm-amplification").measure).toContain("over leveldb, the best peer");
});

test("a verdict names the peers that it lacks, and without any there is none", () => {
  const log = { "segmented-log": { rate: 5000 } };
  expect(judge({ ...log, lmdb: PEERS.lmdb })).toMatchObject({
    verdict: "holds",
    measure: expect.stringMatching(/without sqlite, rocksdb, leveldb$/),
  });
  expect(judge(log)).toMatchObject({ verdict: "inconclusive", found: null });
});

test("a peer that the deadline stopped decides the target of single appends, and no other", () => {
  const engines = { "segmented-log": { rate: 5000 }, lmdb: { rate: 500, marks: ["cut-short"] } };
  expect(judge(engines, "log-single", "single").verdict).toBe("holds");
  expect(judge(engines).verdict).toBe("inconclusive");
});

test("the table has a row for the target and one for what is only reported", () => {
  const { claims } = judgedRun({ "segmented-log": { rate: 5000, durable: 1000 }, ...PEERS });
  expect(markdownTable(targetsTable(claims)).split("\n")).toEqual([
    "| What | Target | Verdict | Result |",
    "| --- | --- | --- | --- |",
    expect.stringMatching(/\(log-append\) \| at least 3\.5× \| \*\*holds\*\* \| [\d.]+× \(95%: /),
    expect.stringMatching(/^\| With a final sync, over sqlite.* \| reported \|  \| [\d.]+×/),
  ]);
});

test("the targets head an ordinary report, even that of a run that was killed", () => {
  const killed = { ...judgedRun({ "segmented-log": { rate: 5000 }, ...PEERS }), status: "running" };
  const [first, second] = runArticle(withVerdictsRenewed(killed)).sections;
  expect([first.id, second.id]).toEqual(["targets", "findings"]);
  expect(first.blocks[0].groups[0].rows).toHaveLength(1);
});

test("each figure that is held against a limit or Kafka is timed for a second, and those that need Kafka say so", () => {
  const setting = settingOf({
    isQuick: false,
    isSimulated: false,
    hasBroker: false,
    scale: 1,
    servers: [],
  });
  for (const target of targets(1000, 2)) {
    const queries = [];
    target.examine(evidenceOf(setting, (query) => (queries.push(query), NO_DATA)));
    const engines = queries.map(({ engine }) => engine);
    expect(needsKafka(target)).toBe(engines.includes("kafka-log"));
    if (!engines.some((engine) => /kafka-log|raw-file|granularity=batch/.test(engine))) continue;
    const { benchmark } = queries[0];
    const { workload } = defineWorkload(benchmark.name, benchmark.workload(setting));
    const timed = workload.phases.filter(({ name }) => queries.some(({ phase }) => phase === name));
    expect(timed.reduce((totalMs, { durationMs }) => totalMs + durationMs, 0)).toBe(1000);
    for (const { produce, lookups } of timed) {
      expect(produce?.records ?? lookups[0]?.count ?? null).toBeNull();
    }
  }
});

test("every target has an id of its own, and asks for phases that its workloads have", () => {
  const setting = settingOf({
    isQuick: false,
    isSimulated: false,
    hasBroker: false,
    scale: 1,
    servers: [],
  });
  const evidence = evidenceOf(setting, ({ benchmark, phase }) => {
    const { workload } = defineWorkload(benchmark.name, benchmark.workload(setting));
    expect(workload.phases.map(({ name }) => name)).toContain(phase);
    return NO_DATA;
  });
  const all = targets(1000, 4);
  for (const target of all) target.examine(evidence);
  expect(new Set(all.map(({ id }) => id)).size).toBe(all.length);
});
