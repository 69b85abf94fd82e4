// An install without the optional packages koffi and @node-rs/crc32, or one where they do not load.

import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { scratchFolder } from "../tests/scratch.fixture.ts";
import { nativeCalls } from "./disk/native.ts";
import { STORES_DIR } from "../tests/kept-stores/kept-stores.fixture.ts";
import { openEngine } from "./open-engine.ts";
import { hasHardwareCrc } from "./shared/records/crc32c.ts";

vi.mock("node:module", () => ({
  createRequire: () => (name) => {
    throw new Error(`${name} has no build for this platform`);
  },
}));

test("the harness can tell what is missing", () => {
  expect([nativeCalls(), hasHardwareCrc]).toEqual([null, false]);
});

test("a store that was written with them opens, and its checksums match", async () => {
  const dir = scratchFolder();
  cpSync(join(STORES_DIR, "segmented-log.1.killed"), dir, { recursive: true });
  const engine = await openEngine("segmented-log", { dir });
  await engine.checkInvariants();
  expect((await engine.partition("orders", 0)).endOffset).toBe(48);
  await engine.close();
});

test("a store is still locked, until it is closed", async () => {
  const dir = scratchFolder();
  const engine = await openEngine("btree", { dir });
  await expect(openEngine("btree", { dir })).rejects.toMatchObject({ code: "LOCKED" });
  await engine.close();
  await (await openEngine("btree", { dir })).close();
});

test("the lock keeps out a process that has koffi", async () => {
  const dir = scratchFolder();
  const library = new URL("../dist/index.js", import.meta.url).href;
  const script = `import("${library}")
    .then(({ openEngine }) => openEngine("lsm", { dir: process.argv[1] }))
    .then(() => console.log("open"), (error) => console.log(error.code))`;
  const openElsewhere = () => execFileSync(process.execPath, ["-e", script, dir]).toString().trim();
  const engine = await openEngine("lsm", { dir });
  expect(openElsewhere()).toBe("LOCKED");
  await engine.close();
  expect(openElsewhere()).toBe("open");
});

test("mmap=true is refused, naming the package", async () => {
  await expect(openEngine("lsm", { dir: scratchFolder(), mmap: true })).rejects.toMatchObject({
    code: "INVALID",
    message: expect.stringContaining("koffi, which is missing or does not load"),
  });
});
