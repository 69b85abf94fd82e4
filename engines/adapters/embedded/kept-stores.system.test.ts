// Stores that were written in each format, under the defaults, which every later release must open. They are
// in an archive because LMDB's and SQLite's files are mostly zeros.

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { PartitionModel } from "../../../harness/verify/model.ts";
import { keptRecord, PARTITIONS } from "../../../tests/kept-stores/kept-stores.fixture.ts";
import { openEngine } from "../../open-engine.ts";
import { describePeers } from "./peers.fixture.ts";

const ARCHIVE = fileURLToPath(new URL("./kept-stores.tar.gz", import.meta.url));

describePeers(({ name }) => {
  test.for([
    "1.record.closed",
    "1.record.killed",
    "1.batch.closed",
    "1.batch.killed",
    "2.batch.closed",
  ])("the kept store %s opens with every record, and takes more", async (kind) => {
    const [parent, folder] = [scratchFolder(), `${name}.${kind}`];
    execFileSync("tar", ["-xzf", ARCHIVE, "-C", parent, folder]);
    const models = PARTITIONS.map(({ count, deleted, ...spec }) => {
      const model = new PartitionModel(spec);
      model.append(Array.from({ length: count }, (_, n) => keptRecord(n)));
      model.deleteBefore(spec.firstOffset + deleted);
      return model;
    });
    for (let opening = 0; opening < 3; opening++) {
      const engine = await openEngine(name, {
        dir: join(parent, folder),
        granularity: opening === 1 ? "batch" : "record",
      });
      expect(await engine.partitions()).toHaveLength(models.length);
      for (const model of models) {
        const partition = await engine.partition(model.spec.topic, model.spec.index);
        await model.assertMatches(partition, Infinity);
        expect(await partition.append([keptRecord(99)])).toBe(model.endOffset);
        model.append([keptRecord(99)]);
      }
      await engine.close();
    }
  });
});
