import { createHash } from "node:crypto";
import { resolve } from "node:path";
import { InputError } from "../input-error.ts";
import { LIMITS } from "../limits.ts";
import { plural } from "../quantity-text.ts";
import type { Sizes, Workload } from "../workload.ts";
import { blame, type Entry, errorAt, type Origin, originOf } from "./entry.ts";
import { readLimited } from "./read-file.ts";
import type { WorkloadSpec } from "./schema.ts";

type Values = Pick<Workload, "valueBytes" | "payload">;

/** The size and content of values. A payload file is looked for from `folder`. */
export function resolveValues(spec: WorkloadSpec, root: Entry, folder: string): Values {
  const { file, randomRatio, poolSize } = spec.payload ?? {};
  if (file === undefined) {
    const { min = 100, max = 100, distribution = "uniform" } = spec.valueBytes ?? {};
    return {
      valueBytes: min === max ? fixedSize(min) : { distribution, min, max },
      payload: { kind: "random", randomRatio: randomRatio ?? 1, poolSize: poolSize ?? null },
    };
  }

  const origin = originOf(root, ["payload", "file"]);
  if (randomRatio !== undefined || poolSize !== undefined) {
    throw errorAt(origin, "values come from a file, or are random. Keep the keys of only one.");
  }
  // A path on the command line starts where the user stands.
  const path = resolve(origin.kind === "flag" ? "." : folder, file);
  const content = readPayload(path, origin);
  const { min = content.length, max = content.length } = spec.valueBytes ?? {};
  if (min !== content.length || max !== content.length) {
    throw errorAt(
      blame(root, [["valueBytes"], ["payload", "file"]]),
      `the size of values must be that of ${path}, which holds ${plural(content.length, "byte")}.`,
    );
  }
  const sha256 = createHash("sha256").update(content).digest("hex");
  return { valueBytes: fixedSize(content.length), payload: { kind: "file", path, sha256 } };
}

function fixedSize(bytes: number): Sizes {
  return { distribution: "uniform", min: bytes, max: bytes };
}

function readPayload(path: string, origin: Origin): Buffer {
  try {
    const content = readLimited(path, LIMITS.batchBytes);
    if (content.length === 0) throw new InputError(`${path} is empty.`);
    return content;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw errorAt(origin, `${error.message} Correct the path, or remove it to get random values.`);
  }
}
