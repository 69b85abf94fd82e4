// kafka-log, and with it examples/LogEngine.java.

import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { findDesign } from "../../../harness/trial/designs.ts";
import { CONTRACT_CASES } from "../../../harness/verify/cases/contract-suite.ts";
import { checkAgainstModel } from "../../../harness/verify/model-check.ts";
import { assertHolds, series } from "../../../harness/verify/records.ts";
import { TestStore, withPartition } from "../../../harness/verify/test-store.ts";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { RealDisk } from "../../disk/real-disk.ts";
import { resolveOptions } from "../../options.ts";
import { encodeBatch, ProducedBatches } from "../../shared/records/produced-batches.ts";
import { openExecEngine } from "../plug-ins/exec-engine.ts";
import { KAFKA_LOG } from "./definition.ts";

const isRequired = process.env.LOGLAB_PEERS === "required";
const hasStrace = spawnSync("strace", ["-o", "/dev/null", "true"]).status === 0;

describe.skipIf(KAFKA_LOG.missing() !== null && !isRequired)("kafka-log", () => {
  const design = findDesign("kafka-log");
  const newStore = (options = KAFKA_LOG.tinyOptions) =>
    new TestStore(
      (dir) => design.open({ ...options, dir }),
      new RealDisk(),
      join(scratchFolder(), "store"),
    );

  test.for(Object.keys(CONTRACT_CASES))("%s", async (name) => {
    await expect(CONTRACT_CASES[name](newStore())).resolves.toBeUndefined();
  });

  test("it agrees with the model", async () => {
    await expect(checkAgainstModel(newStore(), 1, 300)).resolves.toBeUndefined();
  });

  test("a kill keeps every acknowledged batch, and the start that was synced", async () => {
    const store = newStore();
    const engine = await store.open();
    const partition = await engine.partition("events", 0);
    await partition.append(series(0, 20));
    await partition.deleteBefore(7);
    await engine.sync();
    await partition.append(series(20, 20));
    process.kill(engine.meters.pid, "SIGKILL");
    await expect(engine.close()).rejects.toMatchObject({ code: "IO" });
    await expect(
      withPartition(store, (recovered) => assertHolds(recovered, 7, series(7, 33))),
    ).resolves.toBeUndefined();
  });

  test("it takes encoded batches, and gives the same bytes back", async () => {
    const sent = Buffer.concat([encodeBatch(series(0, 2)), encodeBatch(series(2, 3))]);
    const stored = new ProducedBatches();
    stored.accept(sent, 0);
    const expected = Buffer.from(stored.bytes.subarray(0, stored.sizeBytes));
    await withPartition(newStore({}), async (partition) => {
      await expect(partition.appendEncoded(sent.subarray(0, -1))).rejects.toMatchObject({
        code: "INVALID",
      });
      expect(await partition.appendEncoded(sent)).toBe(0);
      expect(Buffer.from(await partition.fetch(1, 2 ** 20))).toEqual(expected);
      const first = await partition.fetch(0, expected.length - 1);
      expect(Buffer.concat([first, await partition.fetch(4, 1)])).toEqual(expected);
      expect(await partition.fetch(5, 1)).toHaveLength(0);
      await assertHolds(partition, 0, series(0, 5));
    });
  });

  test("a damaged batch is CORRUPT, with its place", async () => {
    const store = newStore();
    await withPartition(store, (partition) => partition.append(series(0, 3)));
    const { path } = store.files().find((file) => file.path.endsWith("0.log"));
    const bytes = readFileSync(path);
    bytes[bytes.length - 2] ^= 1;
    writeFileSync(path, bytes);
    await withPartition(store, (partition) =>
      expect(partition.read(0)).rejects.toMatchObject({ code: "CORRUPT", file: path, position: 0 }),
    );
  });

  test.skipIf(!hasStrace && !isRequired)("sync reaches the disk, and append does not", async () => {
    const folder = scratchFolder();
    const trace = join(folder, "trace");
    const strace = `strace -f --seccomp-bpf -y -e trace=fsync,fdatasync -o '${trace}'`;
    const options = {
      ...resolveOptions("kafka-log", KAFKA_LOG.options, {}),
      dir: `${folder}/store`,
    };
    const engine = await openExecEngine(`${strace} ${KAFKA_LOG.command()}`, options);
    const syncsOf = (ending) => readFileSync(trace, "utf8").split(`${ending}>`).length - 1;
    const partition = await engine.partition("events", 0);
    for (let round = 0; round < 3; round++) {
      await partition.append(series(round, 1));
      expect(syncsOf("0.log")).toBe(round);
      await engine.sync();
      expect(syncsOf("0.log")).toBe(round + 1);
      expect(syncsOf("/events-0")).toBeGreaterThan(0);
      expect(syncsOf("/log-start-offset-checkpoint.tmp")).toBe(1);
    }
    await engine.close();
  });
});
