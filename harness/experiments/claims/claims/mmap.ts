import type { Chart, Claim } from "../claim.ts";
import { DESIGNS } from "../experiments/designs.ts";
import { BTREE, LOG } from "../experiments/engines.ts";
import { FASTER } from "../thresholds.ts";

const READS = { "offset-lookup": "Lookups by offset", scan: "Scans" };

export const mmap: Claim = {
  id: "mmap",
  title: "Mapping files into memory speeds up access",
  statement: "Mapping files into memory speeds up access.",
  experiment:
    "The same warm files are read through system calls and through a mapping, with checksums on in both.",
  reason:
    "A mapped read saves a system call and a copy, and pays a page fault the first time that it touches a page. " +
    "That counts for small reads. A scan makes few calls and must copy its records out in any case, so that they outlive the mapping. " +
    "Kafka maps only its indexes.",
  examine(found) {
    const rate = (design: string, isMapped: boolean, operation: keyof typeof READS) =>
      found.of(DESIGNS, isMapped ? `${design}:mmap=true` : design).rate(operation);
    const reads = Object.entries(READS) as [keyof typeof READS, string][];
    return {
      parts: reads.map(([operation, name]) => ({
        statement: `${name} are faster`,
        measure: "The log's rate when mapped over that when not",
        value: rate(LOG, true, operation).over(rate(LOG, false, operation)),
        threshold: FASTER,
        only: "real",
      })),
      charts: reads.map(
        ([operation, name]): Chart => ({
          kind: "bars",
          title: `${name}, plain and mapped`,
          better: "higher",
          only: "real",
          steps: ["plain", "mapped"],
          series: [LOG, BTREE].map((design) => ({
            values: [rate(design, false, operation), rate(design, true, operation)],
          })),
        }),
      ),
    };
  },
};
