// `npm run schemas`: writes schemas/ in the current folder.

import { writeFileSync } from "node:fs";
import { FORMATS, jsonSchemaOf } from "./json-schemas.ts";

for (const name of Object.keys(FORMATS) as (keyof typeof FORMATS)[]) {
  writeFileSync(`schemas/${name}.schema.json`, JSON.stringify(jsonSchemaOf(name)));
}
