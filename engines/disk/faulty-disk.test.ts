import { expect, test } from "vitest";
import { FaultyDisk } from "./faulty-disk.ts";
import { codeOf, readText, seededDisk, writeText } from "./memory-disk.fixture.ts";

function useEveryCall(disk) {
  disk.makeDirectory("/d");
  disk.lock("/d").release();
  writeText(disk, "/d/f", "abc", { sync: true });
  const file = disk.open("/d/f", "write");
  file.truncate(file.size() - 1);
  file.read(Buffer.alloc(1), 0, 1, 0);
  disk.rename("/d/f", "/d/g");
  disk.remove("/d/g");
  disk.syncDirectory("/d");
  disk.list("/d");
}

test("shows the plan every call, and can fail each", () => {
  const calls = [];
  useEveryCall(new FaultyDisk(seededDisk(), (call) => void calls.push(call)));
  expect(calls.map((call) => call.kind).join(" ")).toBe(
    "makeDirectory lock stat create write sync close open size truncate read rename remove syncDirectory list",
  );
  for (const target of calls.keys()) {
    const plan = ({ number }) => (number === target ? { code: "EIO" } : undefined);
    expect(codeOf(() => useEveryCall(new FaultyDisk(seededDisk(), plan)))).toBe("EIO");
  }
});

test.for([
  { fault: { maxBytes: 2 }, code: "none", left: "ab" },
  { fault: { maxBytes: 2, code: "ENOSPC" }, code: "ENOSPC", left: "ab" },
  { fault: { code: "EIO" }, code: "EIO", left: "" },
])("a write with the fault $fault leaves $left", ({ fault, code, left }) => {
  const inner = seededDisk();
  const disk = new FaultyDisk(inner, ({ kind }) => (kind === "write" ? fault : undefined));
  expect(codeOf(() => writeText(disk, "/f", "abcde"))).toBe(code);
  expect(readText(inner, "/f")).toBe(left);
});

test("a close that fails still frees the handle", () => {
  const inner = seededDisk();
  const disk = new FaultyDisk(inner, ({ kind }) =>
    kind === "close" ? { code: "EIO" } : undefined,
  );
  expect(codeOf(() => disk.open("/f", "create").close())).toBe("EIO");
  expect(inner.openHandles).toBe(0);
});
