import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { layoutPictures } from "./pictures.ts";

test("the manual has the pictures that npm run manual would draw", async () => {
  const pictures = await layoutPictures();
  expect(pictures.size).toBe(4);
  for (const [path, svg] of pictures) expect(readFileSync(path, "utf8") === svg, path).toBe(true);
});
