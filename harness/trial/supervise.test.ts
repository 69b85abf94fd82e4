import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../tests/scratch.fixture.ts";
import { supervise as superviseProgram } from "./supervise.ts";

function supervise(body, supervision = {}) {
  const program = join(scratchFolder(), "trial.cjs");
  const send = `const send = (message) => require("fs").writeSync(3, JSON.stringify(message) + "\\n");`;
  writeFileSync(program, `${send}\n${body}`);
  const defaults = { timeoutMs: 60_000, signal: new AbortController().signal, onActivity() {} };
  return superviseProgram(program, {}, { ...defaults, ...supervision });
}

test("passes on activities and the outcome, whatever the engine prints", async () => {
  const activities = [];
  const outcome = await supervise(
    `console.log("noise"); send({ activity: "append" }); send({ outcome: { status: "ok", phases: [] } });`,
    { onActivity: (activity) => activities.push(activity) },
  );
  expect(outcome).toEqual({ status: "ok", phases: [] });
  expect(activities).toEqual(["append"]);
});

test("a trial that hangs is killed and fails", async () => {
  const outcome = await supervise("for (;;);", { timeoutMs: 300 });
  expect(outcome).toMatchObject({
    status: "failed",
    reason: expect.stringMatching(/hung.*--timeout/),
  });
});

test.each([
  [`throw new RangeError("too big")`, /exited with code 1: RangeError: too big \(during scan\)/],
  [`process.kill(process.pid, "SIGKILL")`, /was killed by SIGKILL \(during scan\)/],
  ["process.exit(13)", /a promise that can never settle \(during scan\)/],
  [`require("fs").writeSync(3, '{"outcome":{"sta')`, /exited with code 0/],
])("a process that ends with %s fails", async (ending, reason) => {
  const outcome = await supervise(`send({ activity: "scan" });\n${ending}`);
  expect(outcome).toMatchObject({ status: "failed", reason: expect.stringMatching(reason) });
});

test("an interruption kills the trial", async () => {
  const interruption = new AbortController();
  const outcome = await supervise(`send({ activity: "append" }); for (;;);`, {
    signal: interruption.signal,
    onActivity: () => interruption.abort(),
  });
  expect(outcome.reason).toMatch(/SIGKILL/);
});

test("a program that the trial started ends with it", async () => {
  const outcome = await supervise(`
    require("child_process").spawn("sleep", ["600"], { stdio: "inherit" });
    send({ outcome: { status: "ok", phases: [] } });
    process.exit();`);
  expect(outcome.status).toBe("ok");
});

test("a daemon that keeps standard error open does not hold up the run", async () => {
  const { pid } = await supervise(`
    const options = { stdio: ["ignore", "ignore", "inherit"], detached: true };
    send({ outcome: { pid: require("child_process").spawn("sleep", ["600"], options).pid } });
    process.exit();`);
  expect(process.kill(pid, "SIGKILL")).toBe(true);
});
