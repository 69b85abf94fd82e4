// Children that misbehave, each a few lines of shell.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runChild } from "../../../harness/trial/supervise.ts";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { openExecEngine } from "./exec-engine.ts";
import { isRunning, print, READ_REQUEST } from "./plugins.fixture.ts";

const BUILT = new URL("../../../dist/engines/adapters/plug-ins/exec-engine.js", import.meta.url)
  .href;
const PATIENCE = { greetingMs: 30_000, exitMs: 5000 };

const u32 = (value) => Buffer.from(Uint32Array.of(value).buffer);
const i64 = (value) => Buffer.from(BigInt64Array.of(BigInt(value)).buffer);
const text = (value) => Buffer.concat([u32(value.length), Buffer.from(value)]);
const frame = (...parts) => {
  const body = Buffer.concat(parts);
  return Buffer.concat([Buffer.of(0xfe), u32(body.length), body]);
};
const reply = (fields = [], { status = 0, serviceNs = 0, total = -1 } = {}) =>
  frame(Buffer.of(status), i64(serviceNs), i64(total), i64(-1), i64(-1), ...fields);

const HEAR = `${READ_REQUEST} >/dev/null`;
const WAIT = "cat >/dev/null";
const GREET = print(frame(u32(1), u32(0)));
const answer = (...parts) => `${HEAR}; ${print(reply(...parts))}`;
const OPENED = `${GREET}; ${answer([u32(0)])}`;
const open = (command, patience = {}) =>
  openExecEngine(command, { dir: "/store" }, { ...PATIENCE, ...patience });

test.for([
  ["is not found", "no-such-program", "INVALID", /was not found.*\n.*no-such-program/],
  ["is no program", "/dev/null", "INVALID", /could not be executed/],
  ["is empty", " ", "INVALID", /needs a command/],
  ["exits", "seq 99999 >&2; exit 7", "IO", /exited with code 7\. .*:\n {2}99988\n[^]*99999$/],
  ["exits quietly", "true", "IO", /before its greeting: it exited with code 0$/],
  ["closes its output", `exec >&-; ${WAIT}`, "IO", /closed its standard input or output/],
  ["prints text", `echo é; ${WAIT}`, "IO", /printed "é\\n" on standard output/],
  ["sends garbage", `${print(Buffer.of(0, 200, 1))}; ${WAIT}`, "IO", /reply: 00 c8 01$/],
  ["is newer", `${print(frame(u32(2)))}; ${WAIT}`, "INVALID", /speaks version 2.*speaks 1$/],
  [
    "sends a huge length",
    `${GREET}; ${HEAR}; ${print(Buffer.of(0xfe), u32(2 ** 32 - 1))}; ${WAIT}`,
    "IO",
    /during open: it announced a frame of 4294967295 bytes/,
  ],
  ["dies in a frame", `${GREET}; ${HEAR}; printf '\\376'; kill -9 $$`, "IO", /by SIGKILL/],
  ["omits a field", `${GREET}; ${answer([])}; ${WAIT}`, "IO", /before its last field/],
  ["adds a field", `${GREET}; ${answer([i64(0)])}; ${WAIT}`, "IO", /goes on for 4 bytes/],
  ["invents a status", `${GREET}; ${answer([], { status: 9 })}; ${WAIT}`, "IO", /no status 9/],
  [
    "claims too long a service",
    `${GREET}; ${answer([u32(0)], { serviceNs: 1e12 })}; ${WAIT}`,
    "IO",
    /service time of 1000000 ms is longer than the round trip/,
  ],
  [
    "refuses to open",
    `${GREET}; ${answer([text("taken"), text(""), i64(-1)], { status: 3 })}; exit 1`,
    "LOCKED",
    /^taken$/,
  ],
])("a child that %s", async ([, command, code, message]) => {
  await expect(open(command)).rejects.toMatchObject({
    code,
    message: expect.stringMatching(message),
  });
});

test("a silent child is given up", async () => {
  await expect(open(WAIT, { greetingMs: 100 })).rejects.toThrow(/sent nothing for 0.1 s/);
});

test("a fault fails every later call, and a second close does nothing", async () => {
  const engine = await open(`${OPENED}; ${HEAR}; echo oops >&2; exit 3`);
  const failure = /during sync: it exited with code 3.*\n {2}oops$/;
  await expect(engine.sync()).rejects.toThrow(failure);
  await expect(engine.partition("a", 0)).rejects.toThrow(failure);
  await expect(engine.close()).rejects.toThrow(failure);
  await expect(engine.close()).resolves.toBeUndefined();
});

test("totals may not fall, and calls may not overlap", async () => {
  const replies = [5, 4].map((total) => answer([], { total })).join("; ");
  const engine = await open(`${OPENED}; ${replies}; ${WAIT}`);
  const first = engine.sync();
  await expect(engine.sync()).rejects.toMatchObject({ code: "INVALID" });
  await first;
  expect(engine.meters).toMatchObject({ bytesWritten: 5, bytesRead: null, syncs: null });
  await expect(engine.sync()).rejects.toThrow(/bytes written fell from 5 to 4/);
});

test("optional calls exist only where the child offers them", async () => {
  const plain = await open(`${OPENED}; ${answer()}`);
  expect(plain).not.toHaveProperty("maintain");
  expect(plain).not.toHaveProperty("statistics");
  await plain.close();

  const half = Buffer.from(Float64Array.of(0.5).buffer);
  const statistics = [i64(10), i64(2 ** 40), u32(1), text("fill"), half];
  const replies = [[u32(3)], [Buffer.of(1)], statistics, []].map((fields) => answer(fields));
  const engine = await open([GREET, ...replies].join("; "));
  expect(await engine.maintain(Infinity)).toBe(true);
  const details = { fill: 0.5 };
  expect(await engine.statistics()).toEqual({ indexBytes: 10, memoryBytes: 2 ** 40, details });
  await engine.close();
});

test("time that the child does not claim is the pipe's", async () => {
  const slowReply = `${HEAR}; sleep 0.05; ${print(reply([], { serviceNs: 2e7 }))}`;
  const engine = await open(`${OPENED}; ${slowReply}; ${answer()}`);
  const [pipeBefore, startedAt] = [engine.meters.pipeMs, performance.now()];
  await engine.sync();
  const elapsedMs = performance.now() - startedAt;
  expect(engine.meters.serviceMs).toBe(20);
  expect(engine.meters.pipeMs).toBeGreaterThan(pipeBefore);
  expect(engine.meters.pipeMs - pipeBefore + 20).toBeLessThanOrEqual(elapsedMs);
  await engine.close();
});

test("a process that is not the command's own is not taken for the engine", async () => {
  const engine = await open(
    `${print(frame(u32(1), u32(process.pid)))}; ${answer([u32(0)])}; ${answer()}`,
  );
  expect(engine.meters.pid).toBeNaN();
  await engine.close();
});

test("a bad exit after close is reported", async () => {
  const engine = await open(`${OPENED}; ${answer()}; ${WAIT}; exit 4`);
  await expect(engine.close()).rejects.toThrow(/after close: it exited with code 4/);
});

/** A child that has a child of its own, and that ignores the end of its input and mild signals. */
function stubborn(replies) {
  const file = join(scratchFolder(), "pids");
  const command = `trap '' TERM INT HUP; sleep 60 & echo $$ $! >${file}; ${replies}; wait`;
  const survivors = () => readFileSync(file, "utf8").split(" ").map(Number).filter(isRunning);
  return { command, survivors };
}

test("a child that does not end after close is killed, with its own children", async () => {
  const { command, survivors } = stubborn(`${OPENED}; ${answer()}`);
  const engine = await open(command, { exitMs: 100 });
  expect(survivors()).toHaveLength(2);
  await expect(engine.close()).rejects.toThrow(/after close: it was killed, as it did not end/);
  await expect.poll(survivors, { timeout: 20_000 }).toEqual([]);
});

test.for([
  ["is killed", `process.kill(process.pid, "SIGKILL");`],
  ["forgets to close it", ""],
])("no child outlives a supervised process that %s", async ([, ending]) => {
  const { command, survivors } = stubborn(OPENED);
  const program = `import { openExecEngine } from ${JSON.stringify(BUILT)};
    await openExecEngine(process.argv[1], { dir: "/store" }); ${ending}`;
  await runChild(["--input-type=module", "--eval", program, command], "", {});
  await expect.poll(survivors, { timeout: 20_000 }).toEqual([]);
});
