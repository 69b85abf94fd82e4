import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith } from "../../../engines/adapters/plug-ins/plugins.fixture.ts";
import { engineIn } from "./commits.ts";

/** HOME in `written` stands for the folder that holds the checkout, a link to it, and the tree. */
function find(written) {
  const files = ["my dépôt", "tree"].flatMap((folder) =>
    ["my log.py", "log.mjs"].map((name) => [`${folder}/${name}`, ""]),
  );
  const home = folderWith(Object.fromEntries(files));
  const [checkout, root] = [join(home, "my dépôt"), join(home, "tree")];
  symlinkSync(checkout, join(home, "link"));
  const tree = { name: "main", root, cwd: root };
  const { engine, namesFileOfTree } = engineIn(tree, written.replace("HOME", home), checkout);
  return [engine.design.replaceAll(home, "HOME"), namesFileOfTree];
}

test.each([
  ["./log.mjs:size=1", "HOME/tree/log.mjs", true],
  ["HOME/my dépôt/log.mjs", "HOME/tree/log.mjs", true],
  ["exec:python3 my\\ log.py", "exec:cd HOME/tree && python3 my\\ log.py", true],
  ["exec:'HOME/my dépôt/my log.py'", "exec:cd HOME/tree && 'HOME/tree/my log.py'", true],
  ["exec:cargo run", "exec:cd HOME/tree && cargo run", false],
])("%s runs as %s", (written, ...found) => {
  expect(find(written)).toEqual(found);
});

test.each([
  "exec:cd 'HOME/my dépôt' && node log.mjs",
  "exec:python3 HOME/my\\ dépôt/my\\ log.py",
  'exec:python3 "HOME/link/my log.py"',
])("%s is refused, since both commits would run it", (written) => {
  expect(() => find(written)).toThrow(/the same file at both commits/);
});
