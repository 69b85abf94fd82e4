// Damages each file of a store that was closed cleanly. Every answer must then be right or `CORRUPT`.

import assert from "node:assert/strict";
import type { Engine, Partition } from "../../engines/contract.ts";
import type { MemoryDisk } from "../../engines/disk/memory-disk.ts";
import type { EngineError } from "../../engines/errors.ts";
import { Random } from "../../workloads/random.ts";
import type { Effort } from "./crash-check.ts";
import { crashWorkload } from "./crash-workload.ts";
import { during, tolerate } from "./failures.ts";
import type { PartitionModel } from "./model.ts";
import { assertBounds, assertHolds, assertOffsetForTime, assertRecords } from "./records.ts";
import { type MemorySite, STREAM, type StoredFile } from "./site.ts";
import { Trial } from "./trial.ts";

/** Headers and footers are dense with fields, so each of these bytes at either end gets a flip. */
const EDGE_BYTES = 24;
const BYTES_PER_INNER_FLIP = 64;
/** A file has many flips but few other damages, so a sample favours those. */
const WHOLE_FILE_WEIGHT = 5;
const PROBES_PER_PARTITION = 6;

interface Damage {
  label: string;
  isFlip: boolean;
  apply(disk: MemoryDisk): void;
}

/** Damage to a file that matches `derivedFiles` must change no answer. Returns the cases judged. */
export async function checkDamage(
  site: MemorySite,
  { seed, steps, share }: Effort,
  derivedFiles?: RegExp,
): Promise<number> {
  const random = new Random(seed, STREAM.faults);
  const trial = new Trial(site);
  for (const step of crashWorkload(seed, steps)) {
    if (step.kind !== "deleteBefore" || step.share < 0.5) await trial.take(step);
  }
  const models = Array.from(trial.ledgers.values(), (ledger) => ledger.model);
  const files = trial.site.files();
  let judged = 0;
  for (const file of files) {
    // Without its identity a store is a foreign directory; with nothing else, it is a new one.
    const isRemovable = !file.path.endsWith("/loglab.store") && files.length > 2;
    for (const damage of damagesTo(file, isRemovable, random)) {
      if (random.next() >= (damage.isFlip ? share : WHOLE_FILE_WEIGHT * share)) continue;
      const damaged = trial.fork("keep-all").site;
      damage.apply(damaged.disk);
      await during(`seed ${seed}, ${file.path} ${damage.label}`, async () => {
        // Twice, since the first opening must not cover up what it found.
        const errors = [...(await probe(damaged, models)), ...(await probe(damaged, models))];
        for (const error of errors) {
          assert.ok(!derivedFiles?.test(file.path), `it was not rebuilt: ${error.message}`);
          assert.ok(Number.isInteger(error.position), `no position is given: ${error.message}`);
          const isNamed = damage.isFlip ? error.file === file.path : error.file !== undefined;
          assert.ok(isNamed, `the damaged file is not named: ${error.message}`);
        }
      });
      judged++;
    }
  }
  return judged;
}

function damagesTo(
  { path, sizeBytes }: StoredFile,
  isRemovable: boolean,
  random: Random,
): Damage[] {
  const damages: Damage[] = [];
  for (let position = 0; position < sizeBytes; position++) {
    const isAtEdge = position < EDGE_BYTES || position >= sizeBytes - EDGE_BYTES;
    if (!isAtEdge && random.below(BYTES_PER_INNER_FLIP) !== 0) continue;
    const bit = random.below(8);
    const label = `with bit ${bit} of byte ${position} flipped`;
    damages.push({ label, isFlip: true, apply: (disk) => disk.flipBit(path, position, bit) });
  }
  if (isRemovable) {
    damages.push({ label: "removed", isFlip: false, apply: (disk) => disk.remove(path) });
  }
  if (sizeBytes === 0) return damages;
  const garbage = new Uint8Array(sizeBytes);
  random.fill(garbage);
  damages.push(rewrite("garbled", path, sizeBytes, garbage));
  for (const keptBytes of [...(isRemovable ? [0] : []), 1 + random.below(sizeBytes - 1)]) {
    damages.push(rewrite(`cut to ${keptBytes} bytes`, path, keptBytes, new Uint8Array(0)));
  }
  return damages;
}

function rewrite(label: string, path: string, sizeBytes: number, front: Uint8Array): Damage {
  const apply = (disk: MemoryDisk) => {
    const file = disk.open(path, "write");
    file.write(front, 0, front.length, 0);
    file.truncate(sizeBytes);
    file.close();
  };
  return { label, isFlip: false, apply };
}

/** Asks each question on its own, since one `CORRUPT` excuses no wrong answer to another. */
async function probe(site: MemorySite, models: readonly PartitionModel[]): Promise<EngineError[]> {
  const errors: EngineError[] = [];
  const ask = async (question: () => unknown) => {
    // An engine that has met damage may refuse to go on.
    const error = await tolerate(errors.length === 0 ? ["CORRUPT"] : ["CORRUPT", "IO"], question);
    if ((error as EngineError | null)?.code === "CORRUPT") errors.push(error as EngineError);
  };
  await ask(() =>
    site.session(async (engine) => {
      for (const model of models) {
        for (const question of questionsAbout(model)) {
          await ask(async () => question(await partitionOf(engine, model)));
        }
      }
    }),
  );
  assert.equal(site.disk.openHandles, 0, "handles are left open");
  return errors;
}

async function partitionOf(engine: Engine, model: PartitionModel): Promise<Partition> {
  const partition = await engine.partition(model.spec.topic, model.spec.index, { startOffset: 1 });
  assertBounds(partition, model.startOffset, model.endOffset);
  return partition;
}

function questionsAbout(model: PartitionModel): ((partition: Partition) => Promise<void>)[] {
  const records = model.retained();
  const questions = [(partition: Partition) => assertHolds(partition, model.startOffset, records)];
  const stride = Math.ceil(records.length / PROBES_PER_PARTITION);
  for (let index = records.length - 1; index >= 0; index -= stride) {
    const record = records[index]!;
    const offset = model.startOffset + index;
    questions.push(
      async (partition) =>
        assertRecords(await partition.read(offset, { maxRecords: 1 }), offset, [record]),
      (partition) =>
        assertOffsetForTime(partition, record.timestamp, model.offsetForTime(record.timestamp)),
    );
  }
  return questions;
}
