import { describe, expect, test, vi } from "vitest";
import { encodeBatch } from "../../engines/shared/records/produced-batches.ts";
import { RecordSource } from "../../workloads/operations/record-source.ts";
import {
  hooked,
  nullEngine,
  realEngine,
  TestClock,
  trialOf,
  workloadOf,
} from "../trial/trial.fixture.ts";
import { EncodedBatches } from "./encoded-batches.ts";
import { fetchInPieces } from "./waiting-readers.ts";

const PHASES = [
  { name: "append", produce: { records: 2050 } },
  { name: "offset-lookup", lookup: { by: "offset", count: 50 } },
  { name: "time-lookup", lookup: { by: "time", count: 50 } },
  { name: "scan", consume: { from: "start", fetchBytes: "30KiB" } },
];
const encoded = (more = {}) => ({ encoded: true, partitions: 2, phases: PHASES, ...more });

describe("a batch that is reused", () => {
  /** Returns the share of batches that were. */
  function compareWithFreshOnes(fields, count = 100) {
    const source = new RecordSource(workloadOf(encoded({ ...fields, batch: count })), 1);
    const batches = new EncodedBatches(source);
    const turn = source.templatesOf(0).length;
    for (let offset = 0; offset < turn; offset += count) batches.encode(0, offset, count);
    const places = [0, 1].flatMap((partition) =>
      [1, 2, 3, 1e6].flatMap((turns) => [0, 7 * count].map((at) => [partition, turns * turn + at])),
    );
    const reused = places.filter(([partition, offset]) => {
      const bytes = batches.reuse(partition, offset, count);
      const fresh = encodeBatch(source.batchAt(partition, offset, count));
      expect(Buffer.compare(bytes ?? fresh, fresh)).toBe(0);
      return bytes !== null;
    });
    return reused.length / places.length;
  }

  test.for([
    [{}, 100],
    [{}, 1],
    [{ keys: true, valueBytes: { min: 1, max: 3000 } }, 50],
    [{ timestamps: { recordsPerSecond: 1000, disorder: "30%" } }, 7],
    [{ payload: { poolSize: 13 } }, 100],
  ])("has the bytes of a fresh one, with %j", ([fields, count]) => {
    expect(compareWithFreshOnes(fields, count)).toBe(1);
  });

  test("is passed over where the clock ticks at other records", () => {
    expect(compareWithFreshOnes({ timestamps: { recordsPerSecond: 33_333 } })).toBeLessThan(1);
  });
});

test("only `encoded: true` shows in a workload, and delivery is refused with it", () => {
  expect(workloadOf(encoded({ encoded: false }))).not.toHaveProperty("encoded");
  expect(() => workloadOf(encoded({ delivery: "offsets" }))).toThrow(
    /Leave out encoded or delivery/,
  );
});

test("an engine with the calls gets no records, and encoding takes none of its time", async () => {
  const clock = new TestClock();
  const encode = Reflect.get(EncodedBatches.prototype, "encode");
  const slowed = vi.spyOn(EncodedBatches.prototype, "encode").mockImplementation(function (
    ...place
  ) {
    clock.timeMs += 1000;
    return encode.apply(this, place);
  });
  const never = () => expect.unreachable();
  const appendEncoded = (call) => {
    clock.timeMs++;
    return call();
  };
  const engine = hooked(nullEngine, { append: never, read: never, appendEncoded });
  const workload = encoded({ timestamps: { recordsPerSecond: 33_333 }, records: 600_000 });
  workload.phases = [{ name: "append", produce: true }, ...PHASES.slice(1, 2)];
  const { append } = await trialOf(workload, engine, { clock }).finally(() => slowed.mockRestore());
  expect(append.elapsedMs).toBe(6000);
  expect(append.marks).toEqual([]);
  expect(append.figure(null, "live_bytes")).toBe(60_000_000);
});

test("an engine without them gets the same records, and is marked where that matters", async () => {
  const phases = await trialOf(encoded({ keys: true }), realEngine("btree"));
  const marked = Object.values(phases).filter(({ marks }) => marks.includes("decoded"));
  expect(marked.map(({ name }) => name)).toEqual(["append", "offset-lookup", "scan"]);
  expect(phases.append.figure(null, "live_bytes")).toBe(2050 * 116);
});

const changed = (at) => (batch) => batch.with(at < 0 ? batch.length + at : at, batch.at(at) ^ 1);

test.for([
  ["nothing", () => new Uint8Array(0), /gave no batch/],
  ["records", () => [], /gave no batch/],
  ["half a batch", (batch) => batch.subarray(0, 500), /gave bad bytes/],
  ["another offset", changed(7), /is not the one appended/],
  ["another time", changed(34), /is not the one appended/],
  ["another value", changed(-2), /is not the one appended/],
  ["too much", (batch) => Buffer.concat([batch, batch, batch, batch]), /were allowed/],
])("a fetch that gives %s is a wrong answer", async ([, spoil, message]) => {
  const engine = hooked(nullEngine, { fetch: (call) => spoil(call()) });
  const workload = encoded({ phases: [PHASES[0], PHASES[3]] });
  await expect(trialOf(workload, engine)).rejects.toThrow(message);
});

test("a fetch that keeps missing the cache goes on in pieces, and keeps to its limit", () => {
  const batchAt = (offset) => {
    const batch = Buffer.from(encodeBatch([{ timestamp: 0, value: new Uint8Array(30) }]));
    batch.writeUInt32BE(offset, 4);
    return batch;
  };
  const size = batchAt(0).length;
  const run = (from, count) =>
    Buffer.concat(Array.from({ length: count }, (_, at) => batchAt(from + at)));
  let cached = 0;
  const fetch = (offset, maxBytes) => {
    const count = Math.max(1, Math.floor(maxBytes / size));
    if (offset + count > cached++) throw new Error("miss");
    return run(offset, count);
  };
  const attempt = fetchInPieces({ handle: { fetch }, endOffset: 100 }, 3, 20.5 * size);
  let answer;
  while (answer === undefined) {
    try {
      answer = attempt();
    } catch (error) {
      if (error.message !== "miss") throw error;
    }
  }
  expect(answer).toEqual(run(3, 20));
});
