// Through the built package, since the API starts a built program.

import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test, vi } from "vitest";
import { openRun, runClaims, runWorkload } from "../../dist/index.js";
import { loadRun } from "../../results/run-folder.ts";
import { scratchFolder } from "../../tests/scratch.fixture.ts";

const newFolder = () => join(scratchFolder(), "my run");
const tiny = { records: 500, phases: [{ name: "append", produce: true }] };

test("an object is swept, and kept so that the run can be repeated", async () => {
  const out = newFolder();
  const payload = join(scratchFolder(), "payload");
  writeFileSync(payload, "0123456789");
  const phases = [{ name: "append", produce: true, consume: { consumers: 2 } }];
  const handlers = process.listenerCount("SIGINT");
  const run = await runWorkload(
    { records: 500, phases, payload: { file: relative(".", payload) } },
    { engines: ["segmented-log"], devices: ["hdd"], vary: { batch: [5, 50] }, seed: 3, out },
  );
  const found = (wanted) =>
    run.readings.filter(({ metric, phase }) => metric === wanted && phase === "append");
  expect(found("operations").filter(({ operation }) => operation === "append")).toMatchObject([
    { parameters: { batch: 5 }, device: "hdd", value: 100 },
    { parameters: { batch: 50 }, device: "hdd", value: 10 },
  ]);
  expect(found("live_bytes")[0]).toMatchObject({ value: 5000, source: "counted" });
  expect(run.warnings[0]).toMatchObject({
    kind: "input",
    message: expect.stringMatching(/^workload: .*only 1 of the 2 consumers/),
  });
  expect(process.listenerCount("SIGINT")).toBe(handlers);

  const kept = join(out, "workload.json");
  expect(JSON.parse(readFileSync(kept, "utf8"))).toMatchObject({ phases });
  expect(loadRun(out)).toMatchObject({ seed: 3, command: expect.stringContaining(`'${kept}'`) });
  const page = readFileSync(join(out, "report.html"), "utf8");
  expect([page.includes(kept), page.includes("loglab-workload-")]).toEqual([true, false]);
});

test.each([
  [(out) => runWorkload({ ...tiny, valueByte: 1 }, { out }), /^workload: .*"valueBytes"/],
  [(out) => runClaims(["sequential-write"], { out }), /"sequential-writes"/],
  [(out) => runClaims(["--help"], { out }), /no claim "--help"/],
  [(out) => runWorkload("append", { repeat: 0, out }), /repeat 0: it must be above zero/],
])("bad input %# rejects with the command's message, and leaves nothing", async (call, message) => {
  const out = newFolder();
  await expect(call(out)).rejects.toMatchObject({
    code: "INVALID",
    message: expect.stringMatching(message),
  });
  expect(existsSync(out)).toBe(false);
});

test("a wrong answer rejects, and says where the run is", async () => {
  const out = newFolder();
  const liar = join(scratchFolder(), "liar.mjs");
  writeFileSync(
    liar,
    `const partition = { startOffset: 0, endOffset: 0, append: () => 41,
       read: () => [], offsetForTime: () => null, deleteBefore() {} };
     export default () => ({ partition: () => partition, sync() {}, close() {} });`,
  );
  await expect(runWorkload(tiny, { engines: [liar], repeat: 1, out })).rejects.toMatchObject({
    code: "WRONG_ANSWER",
    message: expect.stringMatching(/liar.mjs, trial 1: .*41/),
    folder: out,
  });
  expect(await openRun(out)).toMatchObject({ isComplete: false, readings: [] });
});

test("an abort rejects only once the stores are gone", async () => {
  const out = newFolder();
  const stop = new AbortController();
  const options = { engines: ["null"], set: { duration: "10min" }, out, signal: stop.signal };
  const running = runWorkload("tail", options);
  const stores = () => readdirSync(out).filter((name) => name.startsWith("loglab-data-"));
  await vi.waitUntil(() => existsSync(out) && stores().length > 0, 60_000);
  stop.abort(new Error("enough"));
  await expect(running).rejects.toThrow("enough");
  expect(stores()).toEqual([]);
  expect((await openRun(out)).isComplete).toBe(false);
});

test("a run on the real disk has the machine to itself, and one that waits can be aborted", async () => {
  const [first, second, third] = [newFolder(), newFolder(), newFolder()];
  const options = { engines: ["null"], repeat: 1 };
  const stop = new AbortController();
  const running = runWorkload(tiny, { ...options, out: first });
  const aborted = runWorkload(tiny, { ...options, out: second, signal: stop.signal });
  const waiting = runWorkload(tiny, { engines: ["lsm"], devices: ["hdd"], out: third });
  await vi.waitUntil(() => existsSync(first), 60_000);
  stop.abort(new Error("enough"));
  await expect(aborted).rejects.toThrow("enough");
  await Promise.all([running, waiting]);
  expect(existsSync(second)).toBe(false);
  const lastWrite = statSync(join(first, "measurements.csv")).mtimeMs;
  expect(Date.parse(loadRun(third).startedAt)).toBeGreaterThan(lastWrite);
});
