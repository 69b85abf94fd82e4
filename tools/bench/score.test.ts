import { expect, test } from "vitest";
import { inventRun } from "../../report/run.fixture.ts";
import { loadWorkload } from "../../workloads/load.ts";
import { races } from "./races.ts";
import { scoreRow } from "./score.ts";
import { targets } from "./targets.ts";

const [LOG_APPEND] = targets(2);
const PEERS = {
  lmdb: { rate: 500 },
  sqlite: { rate: 1000, durable: 500 },
  rocksdb: { rate: 1 },
  leveldb: { rate: 1 },
};

function score(engines) {
  const [, against, , result, , verdict, , durable] = scoreRow(
    inventRun([{ name: "append", engines }], { name: "main" }),
    LOG_APPEND,
  );
  return { against, result: Number(result), verdict, durable };
}

test.each([
  [5000, "met"],
  [[3000, 4500, 3200, 4200, 3600], "met, within noise"],
  [2000, "missed"],
])("a log at %j against the best peer: %s", (rate, verdict) => {
  expect(score({ "segmented-log": { rate }, ...PEERS })).toMatchObject({
    against: "sqlite",
    verdict,
  });
});

test("the durable rates stand beside the result", () => {
  const { result, durable } = score({ "segmented-log": { rate: 4000, durable: 1000 }, ...PEERS });
  expect(result).toBeCloseTo(4, 0);
  expect(durable).toMatch(/: (1\.9|2)[.\d]*×$/);
});

test("the durable rate is held against the best durable peer, which may be another", () => {
  const peers = { ...PEERS, lmdb: { rate: 800, durable: 800 } };
  const { against, durable } = score({ "segmented-log": { rate: 4000, durable: 1200 }, ...peers });
  expect([against, durable]).toEqual(["sqlite", expect.stringMatching(/\(lmdb\): 1\.[45]\d*×$/)]);
});

test("a verdict names the peers that it lacks", () => {
  expect(score({ "segmented-log": { rate: 5000 }, lmdb: PEERS.lmdb }).verdict).toBe(
    "met, without sqlite, rocksdb, leveldb",
  );
});

test("every target is about engines and phases that its race has", () => {
  const ran = races(1000).flatMap(({ name, engines, set }) =>
    loadWorkload("append", { set }).workload.phases.flatMap((phase) =>
      engines.map((engine) => [name, phase.name, engine].join()),
    ),
  );
  const sides = targets(4).flatMap(({ above, below }) => [above, below ?? above]);
  const wanted = sides.flatMap(({ race, phase, engines }) =>
    engines.map((engine) => [race, phase, engine].join()),
  );
  expect(ran).toEqual(expect.arrayContaining(wanted));
});
