// Holds both sides to the worked exchange in docs/reference/exec-protocol.md.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { openExecEngine } from "./exec-engine.ts";
import { print, pythonExample, READ_REQUEST } from "./plugins.fixture.ts";

const [, EXCHANGE] = /```text\n(.*?)```/s.exec(
  readFileSync("docs/reference/exec-protocol.md", "utf8"),
);

/** The frames that go one way, in hex. `show` may alter the fields that vary. */
function framesOf(direction, show = (hex) => hex) {
  const frames = EXCHANGE.split(/^(?=[<>])/m).filter((frame) => frame.startsWith(direction));
  return frames.map((frame) =>
    Array.from(frame.matchAll(/^. (\w\w(?: \w\w)*) *(\*?)/gm), ([, hex, varies]) =>
      (varies ? show(hex) : hex).replaceAll(" ", ""),
    ).join(""),
  );
}

async function converse(command, dir) {
  const engine = await openExecEngine(command, { dir, level: 3, onEvent() {} });
  const partition = await engine.partition("a", 0, { startOffset: 5 });
  const record = { timestamp: 1000, key: null, value: Uint8Array.of(0x68, 0x69), headers: [] };
  expect(await partition.append([record])).toBe(5);
  expect(await partition.read(5)).toEqual([{ offset: 5, ...record }]);
  await engine.close();
  return engine.meters;
}

test("loglab sends the page's requests, and understands its replies", async () => {
  const heard = join(scratchFolder(), "heard");
  const replies = framesOf("<").map((hex) => print(Buffer.from(hex, "hex")));
  const meters = await converse(replies.join(`; ${READ_REQUEST} >>${heard}; `), "/data");
  expect(readFileSync(heard, "hex")).toBe(framesOf(">").join(""));
  expect(meters).toMatchObject({
    serviceMs: expect.closeTo(0.07, 6),
    bytesWritten: 65,
    bytesRead: 39,
    syncs: 4,
    bytesToChild: framesOf(">").join("").length / 2,
    bytesFromChild: framesOf("<").join("").length / 2,
  });
});

test("the Python example gives the page's replies", async () => {
  const folder = scratchFolder();
  await converse(`${pythonExample()} | tee ${folder}/said`, join(folder, "store"));
  const pattern = framesOf("<", (hex) => hex.replace(/\w/g, ".")).join("");
  expect(readFileSync(join(folder, "said"), "hex")).toMatch(new RegExp(`^${pattern}$`));
});
