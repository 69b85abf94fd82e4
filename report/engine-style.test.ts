import { expect, it } from "vitest";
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
