import { entriesAround } from "../../engines/inspect/inspection.ts";

/** A lookup with as many steps as asked, of every shape, with the longest of texts. */
export function awkwardLookup(stepCount) {
  const read = { file: "/store/file", position: 0, sizeBytes: 999_999 };
  const steps = Array.from({ length: stepCount }, (_, place) => {
    const label = ["9007199254740991", "7", "W<&>".repeat(40)][place % 3];
    const describe = () => (place % 2 === 0 ? { label, detail: label } : { label });
    return {
      structure: ["branch-page", "filter"][place % 2],
      title:
        place % 4 === 0 ? "A title that goes on \x1b and on and on, for far too long" : "Short",
      file: place % 2 === 0 ? `/store/${"9".repeat(20)}.timeindex` : null,
      outcome: "The range that holds time 9,007,199,254,740,991 is here. ".repeat(1 + (place % 5)),
      entries: place % 5 === 3 ? null : entriesAround(1 + 99 * place, (place % 7) - 1, describe),
      facts: {},
      reads: Array.from({ length: (place % 3) * 50 }, () => read),
    };
  });
  const most = Number.MAX_SAFE_INTEGER;
  const bytes = new Uint8Array(100).fill(255);
  return {
    engine: "segmented-log",
    dir: "/store",
    partition: { name: `${"W".repeat(249)}-0`, startOffset: 0, endOffset: most },
    question: { by: "time", target: 253_402_300_799_999 },
    notes: [],
    opening: { readCount: 0, readBytes: 0 },
    steps,
    reads: steps.flatMap((step) => step.reads),
    offset: most - 2,
    answer: {
      offset: most - 1,
      timestamp: 253_402_300_799_999,
      key: bytes,
      value: bytes,
      headers: [],
    },
    damage: null,
  };
}
