import { buildFilter, filterAdmits, hashKey } from "../../../../engines/lsm/bloom-filter.ts";
import { KEY_BYTES, KeyRun, RECORDS } from "../../../../engines/shared/ordered/log-layout.ts";
import { formatCount } from "../../../../results/format.ts";
import type { Random } from "../../../../workloads/random.ts";
import { type Benchmark, drawInputs, type Subject, WrongResult } from "../benchmark.ts";

const BITS_PER_KEY = 10;
/** Ten bits a key let about 0.8% through. */
const MOST_FALSE_POSITIVES = 0.03;

export const bloomProbe: Benchmark = {
  name: "bloom-probe",
  description: `Hashing a random key and asking an LSM table's Bloom filter, of ${BITS_PER_KEY} bits a key.`,
  summary: [
    "present-key: every one of the key's bits is read",
    "absent-key: the probe ends at the first bit that is clear",
  ],
  sizeName: "keys in the filter",
  sizes: [10_000, 100_000, 1_000_000],
  labelOf: (size) => `${formatCount(size)} keys`,
  areRivals: false,
  implementations: [
    { id: "present-key", design: "lsm", prepare: presentKeys },
    { id: "absent-key", design: "lsm", prepare: absentKeys },
  ],
};

function presentKeys(size: number, random: Random): Subject {
  const offsets = drawInputs(random, size);
  return { call: probing(size, offsets), answers: offsets.map(() => 1) };
}

/** A filter may let any one absent key through, so only their share can be wrong. */
function absentKeys(size: number, random: Random): Subject {
  const offsets = drawInputs(random, 2 ** 29).map((beyond) => size + beyond);
  const call = probing(size, offsets);
  const answers = offsets.map((_, input) => call(input));
  const admitted = answers.filter(Boolean).length;
  if (admitted > MOST_FALSE_POSITIVES * answers.length) {
    throw new WrongResult(`the filter let ${admitted} of ${answers.length} absent keys through`);
  }
  return { call, answers };
}

function probing(size: number, offsets: readonly number[]): Subject["call"] {
  const keys = new KeyRun(RECORDS, 0);
  const hashOf = (offset: number) => hashKey(keys.at(offset), 0, KEY_BYTES);
  const hashes = new Int32Array(size).map((_, offset) => hashOf(offset));
  const filter = buildFilter(hashes, BITS_PER_KEY);
  return (input) => (filterAdmits(filter, hashOf(offsets[input]!)) ? 1 : 0);
}
