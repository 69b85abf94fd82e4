import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { layoutPictures } from "./pictures.ts";

test("the manual has the pictures that npm run manual would draw", async () => {
  const pictures = await layoutPictures();
  expect(pictures.size).toBe(4);
  const stale = [...pictures.keys()].filter(
    (path) => readFileSync(path, "utf8") !== pictures.get(path),
  );
  expect(stale).toEqual([]);
});
