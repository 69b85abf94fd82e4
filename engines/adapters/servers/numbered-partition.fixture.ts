import { expect, test } from "vitest";

/** For the systems on which loglab keeps the offsets and the time index itself. */
export function testNumberedPartition(definition, shared) {
  test("keeps nulls, empty values and headers apart, and its offsets when all is deleted", async () => {
    const request = shared.request();
    const connect = () => definition.connect(shared.server.address, request);
    const [empty, bytes] = [Buffer.alloc(0), Buffer.from([0, 255, 128])];
    const headers = [
      { key: "é", value: bytes },
      { key: "é", value: null },
      { key: "", value: empty },
    ];
    const records = [
      { timestamp: 2 ** 53 - 1, key: null, value: null, headers: [] },
      { timestamp: 0, key: empty, value: empty, headers: [] },
      { timestamp: 5, key: bytes, value: bytes, headers },
    ];
    const first = await connect();
    const partition = await first.partition("topic0", 0);
    await partition.append(records);
    expect(await partition.read(0)).toEqual(
      records.map((record, offset) => ({ ...record, offset })),
    );
    await partition.deleteBefore(3);
    await expect(partition.read(2)).rejects.toMatchObject({ code: "OFFSET_OUT_OF_RANGE" });
    await first.close();

    const second = await connect();
    expect(await second.partition("topic0", 0)).toMatchObject({ startOffset: 3, endOffset: 3 });
    await second.close();
  });

  test("finds every time among timestamps out of order, across deletions and connections", async () => {
    const request = shared.request();
    const timestamps = [];
    for (const startOffset of [0, 70, 200]) {
      const engine = await definition.connect(shared.server.address, request);
      const partition = await engine.partition("topic0", 0);
      // One early record is far ahead of all the others.
      const next = Array.from({ length: 100 }, (_, at) => timestamps.length + at).map((offset) =>
        offset === 66 ? 290 : Math.max(0, offset - ((offset * 37) % 50)),
      );
      timestamps.push(...next);
      await partition.append(next.map((timestamp) => ({ timestamp, value: null })));
      await partition.deleteBefore(startOffset);
      for (let time = 0; time < 310; time += 7) {
        const expected = timestamps.findIndex(
          (each, offset) => offset >= startOffset && each >= time,
        );
        expect(await partition.offsetForTime(time)).toBe(expected < 0 ? null : expected);
      }
      await engine.close();
    }
  });

  test("gives overlapping appends, large and small, to a waiting consumer in order", async () => {
    const engine = await definition.connect(shared.server.address, shared.request());
    const partition = await engine.partition("topic0", 0);
    const partitions = [{ topic: "topic0", index: 0, offset: 0 }];
    const consumer = await engine.subscribe({
      group: "g/0",
      partitions,
      fetchBytes: 2 ** 18,
      acknowledgeEvery: 1000,
    });
    const batchOf = (length) =>
      Array.from({ length }, () => ({ timestamp: 1, value: Buffer.alloc(8) }));
    const appended = Promise.all([12_000, 1, 3].map((length) => partition.append(batchOf(length))));
    const offsets = [];
    while (offsets.length < 12_004) {
      for (const { records } of await consumer.poll())
        offsets.push(...records.map(({ offset }) => offset));
    }
    expect(await appended).toEqual([0, 12_000, 12_001]);
    expect(offsets).toEqual([...offsets.keys()]);
    const waiting = consumer.poll();
    await consumer.close();
    expect(await waiting).toEqual([]);
    await engine.close();
  });
}
