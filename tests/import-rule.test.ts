import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "./scratch.fixture.ts";

const value = (from) => `import { thing } from "${from}";\nexport const used = thing;\n`;
const type = (from) => `import type { Thing } from "${from}";\nexport type Used = Thing;\n`;

const REFUSED = {
  "engines/btree/a.ts": value("../../workloads/random.ts"),
  "engines/btree/b.ts": value("node:fs"),
  "engines/disk/c.ts": value("../../results/run.ts"),
  "workloads/d.ts": value("../engines/errors.ts"),
  "workloads/e.ts": value("../engines/contract.ts"),
  "workloads/o.ts": type("../engines/options.ts"),
  "results/f.ts": type("../harness/runner/plan.ts"),
  "results/g.ts": value("../report/render.ts"),
  "report/charts/h.ts": value("../../workloads/load.ts"),
  "harness/experiments/claims/p.ts": type("../../cli/main.ts"),
  "harness/library/q.ts": value("../cli/main.ts"),
  "harness/verify/r.ts": value("../experiments/plan.ts"),
  "harness/trial/phases/s.ts": value("../../verify/model.ts"),
  "harness/load/t.ts": type("../trial/task.ts"),
  "harness/devices/u.ts": value("../load/clock.ts"),
  "harness/cli/v.ts": value("../../tools/reference.ts"),
  "report/i.ts": value("../index.ts"),
};
const ALLOWED = {
  "engines/disk/j.ts": value("node:fs"),
  "engines/btree/k.test.ts": value("../../harness/verify/model.ts"),
  "workloads/operations/l.ts": type("../../engines/contract.ts"),
  "report/m.ts": value("../results/run.ts"),
  "harness/experiments/w.ts": value("../trial/supervise.ts"),
  "harness/trial/x.ts": value("../devices/device.ts"),
  "harness/cli/n.ts": value("../../report/render.ts"),
};

test("the linter holds imports to one direction", () => {
  const cwd = scratchFolder();
  copyFileSync(".oxlintrc.json", join(cwd, ".oxlintrc.json"));
  for (const [path, text] of Object.entries({ ...REFUSED, ...ALLOWED })) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), text);
  }
  const linted = spawnSync(resolve("node_modules/.bin/oxlint"), ["--format=json"], { cwd });
  const refused = JSON.parse(linted.stdout.toString())
    .diagnostics.filter(({ code }) => code.includes("no-restricted-imports"))
    .map(({ filename }) => filename);
  expect(new Set(refused)).toEqual(new Set(Object.keys(REFUSED)));
});
