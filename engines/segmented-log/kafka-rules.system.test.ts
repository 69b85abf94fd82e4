// Kafka's rules for rolling and indexing, written down plainly, against the engine under many settings.

import { expect, test } from "vitest";
import { Random } from "../../workloads/random.ts";
import { contentOf, FOLDER } from "../adapters/kafka-files/broker.fixture.ts";
import { segmentFileName } from "../shared/segments/segment.ts";
import { SIDE_FILE } from "../shared/segments/side-file.ts";
import { openStore } from "../shared/segments/test-store.fixture.ts";
import { segmentedLogEngine } from "./definition.ts";

const hex = (value, bytes) => value.toString(16).padStart(2 * bytes, "0");

function modelOf({ segmentBytes, indexIntervalBytes, segmentIndexBytes, segmentMs }) {
  const segments = [];
  let active = null;
  const indexTime = () => {
    if (active.max[0] > (active.times.at(-1)?.[0] ?? -1)) active.times.push(active.max);
  };
  const mustRoll = (sizeBytes, timestamp) =>
    active.sizeBytes + sizeBytes > segmentBytes ||
    timestamp - active.firstTimestamp > segmentMs ||
    active.offsets.length >= Math.floor(segmentIndexBytes / 8) ||
    active.times.length >= Math.floor(segmentIndexBytes / 12) - 1;
  const close = () => {
    if (active === null) return;
    indexTime();
    active.counter = 0;
  };
  const append = (offset, count, sizeBytes, timestamp) => {
    if (active === null || mustRoll(sizeBytes, timestamp)) {
      close();
      const empty = { sizeBytes: 0, counter: 0, max: [-1], offsets: [], times: [] };
      segments.push((active = { base: offset, firstTimestamp: timestamp, ...empty }));
    }
    const last = offset + count - 1 - active.base;
    if (timestamp > active.max[0]) active.max = [timestamp, last];
    if (active.counter > indexIntervalBytes) {
      active.offsets.push([last, active.sizeBytes]);
      close();
    }
    active.counter += sizeBytes;
    active.sizeBytes += sizeBytes;
  };
  const files = () =>
    segments.flatMap(({ base, sizeBytes, offsets, times }) => [
      [
        segmentFileName(base, ".index"),
        offsets.map(([at, to]) => hex(at, 4) + hex(to, 4)).join(""),
      ],
      [segmentFileName(base, ".log"), sizeBytes],
      [
        segmentFileName(base, ".timeindex"),
        times.map(([at, to]) => hex(at, 8) + hex(to, 4)).join(""),
      ],
    ]);
  return { append, close, files };
}

test("rolls and index entries follow Kafka's rules through syncs and reopenings", () => {
  for (let seed = 1; seed <= 30; seed++) {
    const random = new Random(seed);
    const pick = (...choices) => choices[random.below(choices.length)];
    const options = {
      segmentBytes: pick(100, 68 * 5, 2000, 2 ** 20),
      indexIntervalBytes: pick(0, 67, 68, 136, 500),
      segmentIndexBytes: pick(12, 23, 24, 36, 47, 64, 4096),
      segmentMs: pick(1, 10, 10 ** 9),
      cacheBytes: pick(4096, 2 ** 20),
    };
    const model = modelOf(options);
    let store = openStore(segmentedLogEngine, options);
    for (let step = 0, time = 0; step < 60; step++) {
      time = Math.max(0, time + pick(-3, 0, 0, 1, 5));
      const count = pick(1, 1, 3);
      const offset = store.partition.append(Array(count).fill({ timestamp: time, value: null }));
      model.append(offset, count, 61 + 7 * count, time);
      if (random.below(20) === 0) store.engine.sync();
      if (random.below(20) > 0 && step < 59) continue;
      store.engine.close();
      model.close();
      store = openStore(segmentedLogEngine, options, store.disk);
    }
    const files = Object.entries(contentOf(store.disk, FOLDER))
      .filter(([name]) => name !== SIDE_FILE)
      .map(([name, digits]) => [name, name.endsWith(".log") ? digits.length / 2 : digits]);
    expect(files, `seed ${seed}`).toEqual(model.files());
  }
});
