// A program that offers `reopen` serves a whole trial from one process. One that does not is as it was.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loglab } from "../../../harness/cli/cli.fixture.ts";
import { series } from "../../../harness/verify/records.ts";
import { loadRun } from "../../../results/run-folder.ts";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { ExecProgram } from "./exec-engine.ts";
import { pythonExample } from "./plugins.fixture.ts";

const WORKLOAD = `
formatVersion: 1
phases:
  - { name: write, produce: { records: 2000 } }
  - { name: read, cache: cold, consume: { from: start } }
`;

test("the next store has the same process, and is out of the last one's reach", async () => {
  const program = new ExecProgram(pythonExample());
  const dir = join(scratchFolder(), "store");
  const first = await program.open({ dir });
  const stale = await first.partition("events", 0);
  await stale.append(series(0, 3));
  await first.close();
  const second = await program.open({ dir });
  expect(second.meters).toMatchObject({ pid: first.meters.pid, bytesWritten: 0 });
  await first.close();
  await expect(stale.append(series(3, 1))).rejects.toMatchObject({ code: "CLOSED" });
  expect((await second.partition("events", 0)).endOffset).toBe(3);
  await second.close();
});

async function runExample(features) {
  const folder = scratchFolder();
  const source = readFileSync("examples/simple_log.py", "utf8");
  writeFileSync(join(folder, "log.py"), source.replace("REOPEN = 4", `REOPEN = ${features}`));
  writeFileSync(join(folder, "work.yaml"), WORKLOAD);
  const command = pythonExample().replace("examples/simple_log.py", `${folder}/log.py`);
  const engine = `label=mine:exec:echo >>${folder}/starts; ${command}`;
  const flags = ["--engine", engine, "--repeat", "1", "--out", "run"];
  expect(await loglab(folder, ["run", "work.yaml", ...flags])).toMatchObject({ code: 0 });
  const { engines, trials } = loadRun(join(folder, "run"));
  return {
    starts: readFileSync(join(folder, "starts"), "utf8").length,
    terms: engines[0].terms.join(),
    counts: trials[0].phases.map(({ measurements }) =>
      measurements.filter(({ source }) => source === "counted"),
    ),
  };
}

test("warming, a cold phase and reopening share a process, and change no count", async () => {
  const [kept, plain] = [await runExample(4), await runExample(0)];
  // The first start is the probe's.
  expect([kept.starts, plain.starts]).toEqual([2, 6]);
  expect(kept.counts[0]).toContainEqual(expect.objectContaining({ metric: "bytes_written" }));
  expect(kept.counts).toEqual(plain.counts);
  expect(kept.terms).not.toContain("no warm-up");
  expect(plain.terms).toContain("no warm-up");
});
