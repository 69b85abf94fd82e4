// The assignment as a student does it: from the starter engine, one failure at a time, to `durable`.

import { expect, test } from "vitest";
import { loglab } from "../cli/cli.fixture.ts";
import { LOSS_CASES } from "./cases/disk-cases.ts";
import { CASE_HINTS } from "./levels.ts";
import { folderWithStarter, STARTER, STEPS } from "./starter.fixture.ts";

const BASIC = "--level basic --operations 600";
const DURABLE = "--level durable --operations 300 --crash-states 1500 --kills 2";

const afterSteps = (steps) => folderWithStarter(steps.flatMap((step) => STEPS[step]));

function verify(cwd, flags) {
  return loglab(cwd, ["verify", "--engine", "./mine.ts", ...flags.split(" ")]);
}

test("the starter has under 100 lines, and marks each of its seven steps once", () => {
  expect(STARTER.trimEnd().split("\n").length).toBeLessThan(100);
  expect(
    STARTER.match(/(?<=STEP )\d(?=:)/g)
      .sort()
      .join(""),
  ).toBe("1234567");
});

test("the starter passes basic, and is told what that leaves unchecked", async () => {
  const { code, stdout } = await verify(afterSteps([]), BASIC);
  expect(stdout).toMatch(/Result +passed level basic\n/);
  expect(stdout).toMatch(/does not check kills, power cuts, .* Next, try --level durable\./);
  expect(stdout).not.toMatch(/Advice|Crash states/);
  expect(code).toBe(0);
});

test("the JSON names the level, and claims no durability at basic", async () => {
  const { stdout } = await verify(afterSteps([]), `${BASIC} --json`);
  expect(JSON.parse(stdout)).toMatchObject({
    passed: true,
    level: "basic",
    checks: ["contract", "model"],
    engines: [{ isDurabilityChecked: false }],
  });
});

test.for(["--level basic --only contract --round 1", "--level basic --operations 0"])(
  "%s passes only part of the level",
  async (flags) => {
    const { stdout } = await verify(afterSteps([]), flags);
    expect(stdout).toMatch(/Result +passed part of level basic\n/);
    expect(stdout).not.toContain("Next, try");
  },
);

test("the starter runs every operation, on the real disk and a simulated one", async () => {
  const words = "run tour --engine ./mine.ts --set records=2k --repeat 1 --duration 50ms";
  const { code, stdout } = await loglab(afterSteps([]), `${words} --device real,hdd`.split(" "));
  expect([code, stdout]).toEqual([0, expect.stringMatching(/^Report: /m)]);
});

test("a draft with a bug gets one failure, with the calls that show it and a way to repeat it", async () => {
  const cwd = folderWithStarter([["this.endOffset - batch.length", "this.endOffset"]]);
  const { code, stdout } = await verify(cwd, BASIC);
  expect([code, stdout.match(/FAILED \w+/g)]).toEqual([1, ["FAILED contract"]]);
  expect(stdout).toMatch(/Operations against the model +not run/);
  expect(stdout).toMatch(
    /append\(\[time 1, .*\) returned 72\n +- Problem: [^]*72 !== 70[^]*Hint: /,
  );
  const failure = stdout.slice(stdout.indexOf("FAILED contract"));
  const again = await loglab(cwd, /Repeat:\n +loglab (.*)/.exec(failure)[1].split(" "));
  expect(again.stdout).toContain(failure);
});

test("an error in a draft's own code is shown with its line", async () => {
  const cwd = folderWithStarter([["key?.length ?? 0", "key.length"]]);
  const { stdout } = await verify(cwd, BASIC);
  const line = STARTER.split("\n").findIndex((text) => text.includes("key?.length")) + 1;
  expect(stdout).toMatch(/read\(\d+\) threw Cannot read properties of null/);
  expect(stdout).toContain(`mine.ts:${line}:`);
});

test.for([
  { done: [], hint: /Sync each file/ },
  { done: [1], hint: /a sync of the folder/ },
  { done: [1, 2], hint: /checksum/ },
  { done: [1, 2, 3], hint: /cut the file off/ },
])("after the steps $done, durable fails once and hints at the next", async ({ done, hint }) => {
  const { code, stdout } = await verify(afterSteps(done), `${DURABLE} --json`);
  expect(JSON.parse(stdout).engines[0].failures).toMatchObject([
    { hint: expect.stringMatching(hint) },
  ]);
  expect(code).toBe(1);
});

test("after the steps 1 to 4, it passes durable", async () => {
  const { code, stdout } = await verify(afterSteps([1, 2, 3, 4]), DURABLE);
  expect(stdout).toMatch(/Real kills +2\n +Result +passed level durable\n/);
  expect(stdout).toMatch(/does not check failing disk calls, .* Next, try --level full\./);
  expect(code).toBe(0);
});

test("full is the default, and holds an engine to the cases that the lower levels leave out", async () => {
  const { stdout } = await verify(afterSteps([1, 2, 3, 4]), "--only contract --json");
  const { level, engines } = JSON.parse(stdout);
  expect([level, ...engines[0].failures.map((failure) => failure.case)]).toEqual([
    "full",
    expect.stringMatching(/after close/),
    expect.stringMatching(/empty batch/),
  ]);
});

test("each crash that durable tries by name has a hint", () => {
  expect(Object.keys(CASE_HINTS)).toEqual(Object.keys(LOSS_CASES));
});
