import { expect, test } from "vitest";
import { checkedEngine } from "./modules/checked-engine.ts";
import { usesDisk } from "./probe.ts";

function moduleWith(partition) {
  const open = async () => checkedEngine({ partition, sync() {}, close() {} }, "log.ts");
  return { kind: "module", open };
}

test("a partition that lacks a method is refused once, before every check and trial meets it", async () => {
  const partition = () => ({ append() {}, read() {}, offsetForTime() {} });
  await expect(usesDisk(moduleWith(partition), {})).rejects.toMatchObject({
    name: "InputError",
    message: expect.stringContaining("lacks the method deleteBefore"),
  });
});

test("an engine's own error is left for a trial to report", async () => {
  const partition = () => Promise.reject(new Error("no such file"));
  expect(await usesDisk(moduleWith(partition), {})).toBe(false);
});
