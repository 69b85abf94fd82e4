import { expect, it } from "vitest";
import { styleEngines } from "../engine-style.ts";
import { inventEngine } from "../run.fixture.ts";
import { contrast, EMPTY, heatColor, inkOn, inTheme, PAPER, specInTheme, THEMES } from "./theme.ts";

const DESIGNS = [
  "segmented-log",
  "hash-index",
  "btree",
  "lsm",
  "lmdb",
  "rocksdb",
  ..."abcde".split(""),
];
const ENGINE_COLORS = DESIGNS.flatMap((design) =>
  styleEngines([1, 2, 3, 4, 5].map((variant) => inventEngine(`${design}#${variant}`))).map(
    ({ color }) => color,
  ),
);
const HEATS = Array.from({ length: 101 }, (_, percent) => heatColor(percent / 100));
const contrastIn = (theme, one, other) => contrast(inTheme(one, theme), inTheme(other, theme));

it("keeps every shade of every engine clear of the dark paper", () => {
  expect(ENGINE_COLORS.filter((color) => contrastIn("dark", color, PAPER) < 3)).toEqual([]);
});

it.each(THEMES)("lets heat grow away from the %s paper", (theme) => {
  const contrasts = HEATS.map((color) => contrastIn(theme, color, PAPER));
  expect(contrasts).toEqual(contrasts.toSorted((left, right) => left - right));
  expect(contrasts.at(-1)).toBeGreaterThan(7);
});

it.each(THEMES)("writes legibly on every %s tile", (theme) => {
  const tiles = [...ENGINE_COLORS, ...HEATS, EMPTY];
  expect(tiles.filter((fill) => contrastIn(theme, inkOn(fill), fill) < 3)).toEqual([]);
});

it("leaves alone a label that looks like a colour", () => {
  expect(specInTheme({ color: PAPER, lines: [PAPER] }, "dark")).toEqual({
    color: inTheme(PAPER, "dark"),
    lines: [PAPER],
  });
});
