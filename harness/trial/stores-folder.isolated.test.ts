import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { nativeCalls } from "../../engines/disk/native.ts";
import { scratchFolder } from "../../tests/scratch.fixture.ts";
import { checkPlaces } from "../experiments/folders.ts";
import { fileSystemAt } from "../experiments/machine.ts";
import { holdRunFolder } from "../experiments/run-lock.ts";
import { clearLeftovers, withStoresFolder } from "./stores-folder.ts";

vi.mock("../../engines/disk/native.ts", { spy: true });
vi.mock("../experiments/machine.ts", { spy: true });

/** Above every system's highest. */
const NO_PID = 2 ** 30;
const ELSEWHERE = { host: "another-host", boot: "another-boot" };
const CONTAINER = { host: "a-container", pidNamespace: "pid:[1]" };

let said;

beforeEach(() => {
  vi.resetAllMocks();
  vi.mocked(fileSystemAt).mockReturnValue("ext4");
  said = [];
  const spy = vi.spyOn(console, "error").mockImplementation((text) => said.push(text));
  onTestFinished(() => spy.mockRestore());
});

function rewriteOwner(folder, changes) {
  const path = join(folder, "owner.json");
  fs.writeFileSync(path, JSON.stringify({ ...JSON.parse(fs.readFileSync(path)), ...changes }));
}

/** A data folder that nobody holds, as a kill leaves it. */
function leftover(parent, changes = {}) {
  return withStoresFolder(scratchFolder(), async (storesDir) => {
    const folder = join(parent, basename(dirname(storesDir)));
    fs.writeFileSync(join(storesDir, "data"), "x".repeat(100));
    fs.cpSync(dirname(storesDir), folder, { recursive: true });
    rewriteOwner(folder, { pid: NO_PID, ...changes });
    return folder;
  });
}

test.each([
  ["on this machine", {}],
  ["whose process id has gone to another", { pid: process.pid }],
  ["in another container", CONTAINER],
  ["that had no lock", { lockedOn: null }],
  ["before this machine was restarted", { boot: "an-earlier-boot", pid: process.pid }],
])("the stores of a killed run %s are removed by the next, which says so", async (_, owner) => {
  const parent = scratchFolder();
  await leftover(parent, owner);
  await withStoresFolder(parent, async (dir) => expect(fs.readdirSync(dir)).toEqual([]));
  expect(fs.readdirSync(parent)).toEqual([]);
  expect(said).toEqual([`Removed 100 B of data files that a killed run left in ${parent}.`]);
});

test.each([
  ["on another host", ELSEWHERE, "ext4"],
  ["on a host of the same name", { boot: "another-boot" }, "nfs4"],
  ["in another container, with no lock", { ...CONTAINER, lockedOn: null }, "ext4"],
  ["in another container, through another mount", { ...CONTAINER, lockedOn: -1 }, "fuse"],
])("the stores of a run %s stay, and are mentioned once", async (_, owner, fileSystem) => {
  vi.mocked(fileSystemAt).mockReturnValue(fileSystem);
  const folder = await leftover(scratchFolder(), owner);
  clearLeftovers([dirname(folder)]);
  clearLeftovers([dirname(folder)]);
  expect(fs.readdirSync(join(folder, "stores"))).toEqual(["data"]);
  expect(said).toEqual([expect.stringContaining(`Left alone 1 data folder, such as ${folder},`)]);
});

test.each([
  ["here", {}, true],
  ["here, without koffi", {}, false],
  ["in another container", { ...CONTAINER, pid: NO_PID }, true],
])("the stores of a live run %s stay", async (_, owner, hasKoffi) => {
  if (!hasKoffi) vi.mocked(nativeCalls).mockReturnValue(null);
  const parent = scratchFolder();
  await withStoresFolder(parent, async (storesDir) => {
    rewriteOwner(dirname(storesDir), owner);
    clearLeftovers([parent]);
    expect([fs.existsSync(storesDir), said]).toEqual([true, []]);
  });
});

test("a user's folder with such a name stays, even a renamed leftover or a link to one", async () => {
  const parent = scratchFolder();
  fs.renameSync(await leftover(parent), join(parent, "loglab-data-kept"));
  const linked = await leftover(scratchFolder());
  fs.symlinkSync(linked, join(parent, basename(linked)));
  fs.mkdirSync(join(parent, "loglab-data-backup"));
  fs.mkdirSync(join(parent, "loglab-data-orders"));
  fs.writeFileSync(join(parent, "loglab-data-orders", "owner.json"), '{"name": "me"}');
  const before = fs.readdirSync(parent, { recursive: true });
  clearLeftovers([parent]);
  expect(fs.readdirSync(parent, { recursive: true })).toEqual(before);
  expect([fs.existsSync(linked), said]).toEqual([true, []]);
});

test("a run clears --data-dir and the run folders beside its own, but a dry run nothing", async () => {
  const [runs, dataDir] = [scratchFolder(), scratchFolder()];
  const folders = [
    await leftover(dataDir),
    await leftover(join(runs, "earlier")),
    await leftover(join(runs, "not a run")),
  ];
  fs.writeFileSync(join(runs, "earlier", "run.json"), "{}");
  checkPlaces(join(runs, "new"), dataDir, { isDryRun: true });
  expect(folders.map(fs.existsSync)).toEqual([true, true, true]);
  checkPlaces(join(runs, "new"), dataDir);
  expect(folders.map(fs.existsSync)).toEqual([false, false, true]);
});

test.each([
  ["a killed writer", {}, false],
  ["a writer on another host, by resuming", ELSEWHERE, true],
])("one process takes over a run folder from %s", async (_, owner, isResuming) => {
  const folder = await leftover(scratchFolder(), owner);
  fs.renameSync(join(folder, "owner.json"), join(folder, "writer-1.lock"));
  holdRunFolder(folder, { isResuming });
  expect(() => holdRunFolder(folder, { isResuming })).toThrow(/being written by another loglab/);
});

test("a new run leaves a folder to a writer on another host, and names the lock", async () => {
  const folder = await leftover(scratchFolder(), ELSEWHERE);
  fs.renameSync(join(folder, "owner.json"), join(folder, "writer-1.lock"));
  expect(() => holdRunFolder(folder, { isResuming: false })).toThrow(/remove .*writer-1.lock/);
});
