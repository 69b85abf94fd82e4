import { expect, it } from "vitest";
import { contrast, PAPER } from "./charts/theme.ts";
import { styleEngines } from "./engine-style.ts";
import { inventEngine } from "./run.fixture.ts";

const styled = (...ids) => styleEngines(ids.map(inventEngine));

it.each(["btree", "my-plug-in"])("gives %s one colour in any company", (id) => {
  const [alone] = styled(id);
  expect(styled("lsm", `${id}:option=1`, id).at(-1).color).toBe(alone.color);
});

it("tells variants and unknown designs apart by colour and by shape", () => {
  const engines = styled("btree:a=1", "btree", "btree#2", "lsm", "hash-index", "ab", "ba");
  expect(new Set(engines.map(({ color }) => color)).size).toBe(engines.length);
  expect(new Set(engines.map(({ shape }) => shape)).size).toBe(engines.length);
});

/** Those that the claims use. */
const VARIANTS = [
  "segmented-log:index=false",
  "segmented-log:roll=false",
  "segmented-log:segmentBytes=1MiB",
  "hash-index:timeIndex=false",
  "hash-index:granularity=batch",
  "hash-index:scan=probe",
  "btree:granularity=batch",
  "lsm:granularity=batch",
  "lsm:trivialMoves=false",
];

it("gives each engine one symbol in any company and any order", () => {
  const ids = ["segmented-log", "btree", "kafka", "my-plug-in", "my-plug-in:a=1", ...VARIANTS];
  const alone = ids.map((id) => styled(id)[0].shape);
  expect(styled(...ids).map(({ shape }) => shape)).toEqual(alone);
  expect(styled(...ids.toReversed()).map(({ shape }) => shape)).toEqual(alone.toReversed());
});

it("gives a variant its design's outline, with a hole", () => {
  const [plain, variant] = styled("btree", "btree:granularity=batch").map(({ shape }) => shape);
  expect(variant.slice(0, plain.length)).toBe(plain);
  expect(variant.slice(plain.length)).toMatch(/^M[-\d.,L]+Z$/);
});

it("keeps twenty variants of one design apart, whatever their order", () => {
  const ids = Array.from({ length: 20 }, (_, number) => `lsm:a=${number}`);
  const shapes = styled(...ids).map(({ shape }) => shape);
  expect(new Set(shapes).size).toBe(20);
  expect(styled(...ids.toReversed()).map(({ shape }) => shape)).toEqual(shapes.toReversed());
});

it("makes no variant paler than its design", () => {
  const [plain, ...variants] = styled("lsm", "lsm#2", "lsm#3", "lsm#4", "lsm#5").map(({ color }) =>
    contrast(color, PAPER),
  );
  expect(Math.min(...variants)).toBeGreaterThan(plain);
});
