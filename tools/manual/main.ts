// `npm run manual`: writes the generated tables and pictures into docs/ in the current folder.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { layoutPictures } from "./pictures.ts";
import { withTables } from "./tables.ts";

for (const name of readdirSync("docs", { recursive: true, encoding: "utf8" })) {
  const path = `docs/${name}`;
  if (name.endsWith(".md")) writeFileSync(path, withTables(readFileSync(path, "utf8")));
}
for (const [path, svg] of await layoutPictures()) writeFileSync(path, svg);
