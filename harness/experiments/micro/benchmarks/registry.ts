import { type Benchmark, drawInputs } from "../benchmark.ts";
import { checksum } from "./checksum.ts";
import { decode, encode } from "./codecs.ts";
import { bloomProbe, indexSearch, pageSearch } from "./searches.ts";

const emptyCall: Benchmark = {
  name: "empty-call",
  description: "The benchmark's own loop and clock, whose time is part of every other figure.",
  summary: ["loop: a call that only fetches its input"],
  sizeName: "work",
  sizes: [0],
  labelOf: () => "no work",
  areRivals: false,
  implementations: [
    {
      id: "loop",
      design: "loop",
      prepare(_size, random) {
        const answers = drawInputs(random, 2 ** 20);
        return { call: (input) => answers[input]!, answers };
      },
    },
  ],
};

export const BENCHMARKS: readonly Benchmark[] = [
  indexSearch,
  checksum,
  encode,
  decode,
  pageSearch,
  bloomProbe,
  emptyCall,
];
