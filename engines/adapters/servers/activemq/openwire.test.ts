import { expect, test } from "vitest";
import { FrameReader, FrameWriter, greeting } from "./openwire.ts";

test("a command is its length, its type and its fields, with a byte before each that may be absent", () => {
  const writer = new FrameWriter();
  const sessionId = { type: "sessionId", connection: "c", value: 2 ** 32 + 1 };
  writer.add({ type: "sessionInfo", commandId: 7, responseRequired: true, sessionId });
  expect(writer.take().toString("hex")).toBe(
    "00000014 04 00000007 01 01 79 01 0001 63 0000000100000001".replaceAll(" ", ""),
  );
});

test.for([1, 7, 5000, Infinity])(
  "frames are the same when they come %s bytes at a time",
  (step) => {
    const content = Buffer.alloc(step === 1 ? 100 : 200_000, "abc");
    const commands = [
      greeting(),
      {
        type: "bytesMessage",
        persistent: true,
        destination: { type: "queue", name: "é" },
        content,
      },
      { type: "removeInfo", lastDeliveredSequenceId: -1 },
    ];
    const writer = new FrameWriter();
    for (const command of commands) writer.add(command);
    const keepAlive = Buffer.from("000000060a0000000000", "hex");
    const bytes = Buffer.concat([writer.take(), keepAlive]);
    const reader = new FrameReader();
    const found = [];
    for (let at = 0; at < bytes.length; at += step) {
      found.push(...reader.read(bytes.subarray(at, at + step)));
    }
    expect(found.map(({ type }) => type)).toEqual(commands.map(({ type }) => type));
    expect(found[1].content.equals(content)).toBe(true);
    expect(found[1]).toMatchObject({ persistent: true, destination: { name: "é" } });
    expect(found[2].lastDeliveredSequenceId).toBe(-1);
  },
);
