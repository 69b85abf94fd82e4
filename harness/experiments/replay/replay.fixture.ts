import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BatchWriter } from "../../../engines/shared/records/kafka-records.ts";
import { describeWorkload } from "../../../workloads/describe.ts";
import { Random } from "../../../workloads/random.ts";
import { hooked, nullEngine, TestClock, trialOf } from "../../trial/trial.fixture.ts";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { loadReplay } from "./load-replay.ts";

export const START = 1_700_000_000_000;

export function recordAt(timeMs, valueBytes = 10) {
  return { timestamp: START + timeMs, value: new Uint8Array(valueBytes) };
}

/** Null, empty and other keys, values and headers, stamped out of order. */
export function mixedBatches(count) {
  const random = new Random(3);
  const bytes = () => [null, new Uint8Array(0), new Uint8Array(random.below(90))][random.below(3)];
  const some = (most, make) => Array.from({ length: random.below(most + 1) }, make);
  const record = (batch) => ({
    timestamp: START + 50 * batch - random.below(300),
    key: bytes(),
    value: bytes(),
    headers: some(2, () => ({ key: "ключ".slice(random.below(5)), value: bytes() })),
  });
  return Array.from({ length: count }, (_, batch) => [
    record(batch),
    ...some(6, () => record(batch)),
  ]);
}

/** Writes Kafka's bytes directly, so that batches may hold what no engine takes. */
export function writePartition(
  batches,
  { dir = join(scratchFolder(), "events-0"), from = 0 } = {},
) {
  const writer = new BatchWriter(0);
  let offset = from;
  const encoded = batches.map((records) => {
    const boundBytes = records.reduce((sum, { value }) => sum + 500 + (value?.length ?? 0), 0);
    writer.encode(records, offset, boundBytes);
    offset += records.length;
    return Buffer.from(writer.bytes.subarray(0, writer.sizeBytes));
  });
  mkdirSync(dir, { recursive: true });
  writeFileSync(join(dir, `${String(from).padStart(20, "0")}.log`), Buffer.concat(encoded));
  return dir;
}

export function replayOf(dir, set = [], durationMs = null) {
  const loaded = loadReplay(dir, { set, durationMs });
  const phase = (name) => loaded.workload.phases.find((each) => each.name === name);
  return { ...loaded, phase, summary: describeWorkload(loaded.workload).join("\n") };
}

export function shapeOf({ timestamp, key, value, headers = [] }) {
  const sizes = headers.map((each) => Buffer.byteLength(each.key) + (each.value?.length ?? 0));
  return {
    timestamp,
    keyBytes: key?.length ?? null,
    valueBytes: value?.length ?? null,
    headerCount: headers.length,
    headerBytes: sizes.reduce((sum, size) => sum + size, 0),
  };
}

/** Runs only the named phases, and returns each batch that the engine got, and when. */
export async function appendedBy(workload, names, appendMs = 0) {
  const clock = new TestClock();
  const batches = [];
  const engine = hooked(nullEngine, {
    append(call, records) {
      batches.push({ atMs: clock.now(), records: records.map(shapeOf) });
      clock.timeMs += appendMs;
      return call();
    },
  });
  const phases = workload.phases.filter(({ name }) => names.includes(name));
  const results = await trialOf({ ...workload, phases }, engine, { clock });
  return {
    batches,
    results,
    timesMs: batches.map(({ atMs }) => Math.round(atMs - batches[0].atMs)),
  };
}
