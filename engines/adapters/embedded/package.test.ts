import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { CACHE_BYTES, GRANULARITY } from "../../options.ts";
import { definePeer, loadPackage } from "./definition.ts";

const WANTED = { name: "loglab-test-database", version: "3.5.9" };
const COMMAND = "npm install loglab-test-database@3.5.9";

const peer = definePeer({
  name: "sample",
  summary: "",
  package: WANTED,
  options: { cacheBytes: CACHE_BYTES, granularity: GRANULARITY },
  tinyOptions: {},
  terms: [],
  connect: () => expect.unreachable(),
});

afterEach(() => vi.restoreAllMocks());

function installInWorkingDirectory(version: string, source: string) {
  const project = scratchFolder();
  const folder = join(project, "node_modules", WANTED.name);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), JSON.stringify({ version, exports: "./main.js" }));
  writeFileSync(join(folder, "main.js"), source);
  vi.spyOn(process, "cwd").mockReturnValue(project);
}

async function expectRefusal(problem: string) {
  await expect(peer.open({ dir: scratchFolder() })).rejects.toMatchObject({
    code: "INVALID",
    message: `sample needs the package loglab-test-database${problem}install it with: ${COMMAND}`,
  });
}

test("a missing peer gives the command that installs it", async () => {
  expect(peer.installedVersion()).toBeNull();
  expect(peer.installCommand).toBe(COMMAND);
  await expectRefusal(", which is not installed; ");
});

test("a peer that does not load says why, and its version is known without loading", async () => {
  installInWorkingDirectory("3.5.9", 'throw new Error("wrong architecture\\nand more")');
  expect(peer.installedVersion()).toBe("3.5.9");
  await expectRefusal(", which does not load (wrong architecture); remove it, and ");
});

test.for(["3.5.8", "4.0.0"])("version %s is refused before it loads", async (version) => {
  installInWorkingDirectory(version, 'throw new Error("loaded")');
  expect(peer.installedVersion()).toBe(version);
  await expectRefusal(` 3.5.9 or a later 3.x, not ${version}; `);
});

test("a later minor version is loaded from the working directory", () => {
  installInWorkingDirectory("3.10.0", "exports.answer = 42");
  expect(loadPackage("sample", WANTED)).toEqual({ answer: 42 });
});
