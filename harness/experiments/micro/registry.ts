import type { Benchmark } from "./benchmark.ts";
import { bloomProbe } from "./benchmarks/bloom-probe.ts";
import { checksum } from "./benchmarks/checksum.ts";
import { decode, encode } from "./benchmarks/codecs.ts";
import { emptyCall } from "./benchmarks/empty-call.ts";
import { indexSearch } from "./benchmarks/index-search.ts";
import { pageSearch } from "./benchmarks/page-search.ts";

export const BENCHMARKS: readonly Benchmark[] = [
  indexSearch,
  checksum,
  encode,
  decode,
  pageSearch,
  bloomProbe,
  emptyCall,
];
