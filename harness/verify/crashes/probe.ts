// Questions for a damaged store. It may refuse any of them, but an answer must be right.

import assert from "node:assert/strict";
import type { Engine, Partition } from "../../../engines/contract.ts";
import { type EngineError, systemCode } from "../../../engines/errors.ts";
import type { PartitionModel } from "../model.ts";
import { assertHolds, assertOffsetForTime, assertRecords } from "../records.ts";
import type { Site } from "../site.ts";

/** A partition, and what it must hold. */
interface Found {
  partition: Partition;
  model: PartitionModel;
}

/** Finds the partition that was written as `model`, and judges its bounds. */
export type FindPartition = (engine: Engine, model: PartitionModel) => Promise<Found>;

type Question = (found: Found) => Promise<void>;

const PROBES_PER_PARTITION = 6;

/** Returns each `CORRUPT`. Questions are asked one by one, so that none excuses a wrong answer to another. */
export async function probe(
  site: Site,
  models: readonly PartitionModel[],
  find: FindPartition,
): Promise<EngineError[]> {
  const errors: EngineError[] = [];
  const isRefusal = (error: unknown) => {
    if (!site.isStrict) return !(error instanceof assert.AssertionError);
    // An engine that has met damage may refuse to go on.
    return systemCode(error) === "CORRUPT" || (systemCode(error) === "IO" && errors.length > 0);
  };
  const ask = async (question: () => Promise<void>) => {
    try {
      await question();
    } catch (error) {
      if (!isRefusal(error)) throw error;
      if (systemCode(error) === "CORRUPT") errors.push(error as EngineError);
    }
  };
  await ask(() =>
    site.session(async (engine) => {
      for (const model of models) {
        for (const question of questionsAbout(model)) {
          await ask(async () => question(await find(engine, model)));
        }
      }
    }),
  );
  return errors;
}

function questionsAbout(written: PartitionModel): Question[] {
  const records = written.retained();
  const questions: Question[] = [
    ({ partition, model }) => assertHolds(partition, model.startOffset, model.retained()),
  ];
  const stride = Math.ceil(records.length / PROBES_PER_PARTITION);
  for (let index = records.length - 1; index >= 0; index -= stride) {
    const record = records[index]!;
    const offset = written.startOffset + index;
    questions.push(
      async ({ partition, model }) => {
        if (offset < model.startOffset || offset >= model.endOffset) return;
        assertRecords(await partition.read(offset, { maxRecords: 1 }), offset, [record]);
      },
      ({ partition, model }) =>
        assertOffsetForTime(partition, record.timestamp, model.offsetForTime(record.timestamp)),
    );
  }
  return questions;
}
