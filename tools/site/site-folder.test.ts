import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith } from "../../engines/adapters/plug-ins/plugins.fixture.ts";
import { checkReplaceable, writeSite } from "./site-folder.ts";

test("a build removes the pages of the last one, and keeps a file that someone added", () => {
  const folder = join(folderWith({}), "site");
  writeSite(folder, new Map([["old.html", "old"]]));
  writeFileSync(join(folder, "CNAME"), "example.org");
  checkReplaceable(folder);
  writeSite(folder, new Map([["new.html", "new"]]));
  expect(readdirSync(folder).sort()).toEqual([".loglab-site", "CNAME", "new.html"]);
});

test.for(["site", "site/index.html"])("somebody's own %s is not replaced", (path) => {
  const folder = join(folderWith({ [path]: "mine" }), "site");
  expect(() => checkReplaceable(folder)).toThrow(/is not a site that loglab built/);
});
