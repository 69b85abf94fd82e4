import { describe, expect, test } from "vitest";
import { FaultyDisk } from "../../disk/faulty-disk.ts";
import { ADOPT, offsetsOf, open, PLACES } from "./adopt.fixture.ts";
import { batch, brokerDisk } from "./broker.fixture.ts";

describe.for(PLACES)("Kafka's partition in %s", ([, makeDisk]) => {
  test("ends in the same place after a crash at any call of its adoption", () => {
    const files = {
      "0.log": [batch([0, 1], { codec: "gzip" })],
      "0.log.swap": [batch([1], { base: 0 })],
      "2.log": [batch([3]), batch([4]).subarray(0, -1)],
      "5.log": [batch([5])],
    };
    const disk = brokerDisk(files, makeDisk());
    const crashes = [];
    const crash = ({ kind }) => {
      if (/^(stat|list|read|size|open|close)$/.test(kind)) return undefined;
      crashes.push(disk.afterKill(), disk.afterPowerCut("mixture"), disk.afterPowerCut("mixture"));
      return undefined;
    };
    open(new FaultyDisk(disk, crash), ADOPT);
    expect(crashes.length).toBeGreaterThan(90);
    for (const crashed of crashes) {
      open(crashed, ADOPT);
      const { partition } = open(crashed.afterPowerCut("lose-all"));
      expect([offsetsOf(partition), partition.endOffset]).toEqual([[1, 3], 4]);
    }
  });
});
