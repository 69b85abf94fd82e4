import * as fs from "node:fs";
import { hostname } from "node:os";
import { basename, dirname, join } from "node:path";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { nativeCalls } from "../../engines/disk/native.ts";
import { scratchFolder } from "../../tests/scratch.fixture.ts";
import { checkPlaces } from "../experiments/folders.ts";
import { holdRunFolder } from "../experiments/run-lock.ts";
import { clearLeftovers, withStoresFolder } from "./stores-folder.ts";

vi.mock("../../engines/disk/native.ts", { spy: true });

let said;

beforeEach(() => {
  vi.resetAllMocks();
  said = [];
  const spy = vi.spyOn(console, "error").mockImplementation((text) => said.push(text));
  onTestFinished(() => spy.mockRestore());
});

/** A data folder that nobody holds, as a kill leaves it. */
function leftover(parent, host = hostname()) {
  return withStoresFolder(scratchFolder(), async (storesDir) => {
    const folder = join(parent, basename(dirname(storesDir)));
    fs.writeFileSync(join(storesDir, "data"), "x".repeat(100));
    fs.cpSync(dirname(storesDir), folder, { recursive: true });
    const owner = join(folder, "owner.txt");
    fs.writeFileSync(owner, fs.readFileSync(owner, "utf8").replace(`\n${hostname()}`, `\n${host}`));
    return folder;
  });
}

test("the stores of a killed run are removed by the next, which says so", async () => {
  const parent = scratchFolder();
  await leftover(parent);
  await withStoresFolder(parent, async (dir) => expect(fs.readdirSync(dir)).toEqual([]));
  expect(fs.readdirSync(parent)).toEqual([]);
  expect(said).toEqual([`Removed 100 B of data files that a killed run left in ${parent}.`]);
});

test("the stores of a run on another host stay, and are mentioned once", async () => {
  const folder = await leftover(scratchFolder(), "another-host");
  clearLeftovers([dirname(folder)]);
  clearLeftovers([dirname(folder)]);
  expect(fs.readdirSync(join(folder, "stores"))).toEqual(["data"]);
  expect(said).toEqual([expect.stringContaining(`Left alone 1 data folder, such as ${folder},`)]);
});

test.each([
  ["with koffi", true],
  ["without koffi", false],
])("the stores of a live run stay, %s", async (_, hasKoffi) => {
  if (!hasKoffi) vi.mocked(nativeCalls).mockReturnValue(null);
  const parent = scratchFolder();
  await withStoresFolder(parent, async (storesDir) => {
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
  fs.writeFileSync(join(parent, "loglab-data-orders", "owner.txt"), `me\n${hostname()}\n`);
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

function folderLeftBy(host) {
  const folder = scratchFolder();
  fs.writeFileSync(join(folder, "writer.lock"), `${host}\nan earlier process\n`);
  return folder;
}

test.each([
  ["a killed writer", hostname(), false],
  ["a writer on another host, by resuming", "another-host", true],
])("one process takes over a run folder from %s", (_, host, isResuming) => {
  const folder = folderLeftBy(host);
  holdRunFolder(folder, { isResuming });
  expect(() => holdRunFolder(folder, { isResuming })).toThrow(/being written by another loglab/);
});

test("a new run leaves a folder to a writer on another host, and names the lock", () => {
  const folder = folderLeftBy("another-host");
  expect(() => holdRunFolder(folder, { isResuming: false })).toThrow(/remove .*writer.lock/);
});
