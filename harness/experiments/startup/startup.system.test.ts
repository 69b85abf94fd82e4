import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadRun } from "../../../results/run-folder.ts";
import { loglab } from "../../cli/cli.fixture.ts";
import { folderWith } from "../../../engines/adapters/plug-ins/plugins.fixture.ts";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { timeOnce } from "./hyperfine.ts";

const AWKWARD = `é b'c"d $HOME $(e) \`f\` {x}; g & * #`;
const OPEN_ENGINE = new URL("../../../dist/engines/open-engine.js", import.meta.url).href;

/** The log, which notes in `opens.txt` how each store was left. With `loses`, a crash costs it everything. */
const WITNESS = `
import * as fs from "node:fs";
import { openEngine } from ${JSON.stringify(OPEN_ENGINE)};
export default async ({ dir, loses, word }) => {
  if (word !== undefined && word !== ${JSON.stringify(AWKWARD)}) throw new Error("got " + word);
  fs.mkdirSync(dir, { recursive: true });
  const state = fs.existsSync(dir + "/state") ? fs.readFileSync(dir + "/state", "utf8") : "new";
  const note = (text) => dir.endsWith("/store") && fs.appendFileSync("opens.txt", text + "\\n");
  note(state);
  if (state === "new") process.on("exit", () => note("the filler was not killed"));
  if (loses) fs.rmSync(dir + "/log", { recursive: true, force: true });
  fs.writeFileSync(dir + "/state", state === "new" ? "crashed" : "used before");
  const engine = await openEngine("segmented-log", { dir: dir + "/log" });
  return {
    partition: (...name) => engine.partition(...name),
    sync: () => engine.sync(),
    close: () => (engine.close(), fs.writeFileSync(dir + "/state", "closed")),
  };
};`;

test("every recovery meets a killed store and every open a closed one, under awkward names", async () => {
  const cwd = folderWith({ [`${AWKWARD}.mjs`]: WITNESS });
  const out = `${AWKWARD},\\y`;
  const engine = ["--engine", `./${AWKWARD}.mjs:word=${AWKWARD}:label=${AWKWARD}`];
  const flags = ["--records", "402", "--repeat", "2", "--out", out, "--json"];
  const { code, stdout } = await loglab(cwd, ["startup", "cold", "recovery", ...engine, ...flags]);
  expect(JSON.parse(stdout).unfinished).toEqual([]);
  expect(code).toBe(0);
  const opens = readFileSync(join(cwd, "opens.txt"), "utf8").trim().split("\n");
  expect(opens).toEqual(["new", "crashed", "closed", "crashed", "closed", "crashed"]);
  const timed = JSON.parse(stdout).results.map((each) => [
    each.workload,
    each.engine,
    each.operation,
    each.trials,
  ]);
  expect(timed).toEqual([
    ["node-start", "node", null, 2],
    ["node-start", "node+loglab", null, 2],
    ...["cold-open", "recovery"].flatMap((name) => [
      [name, AWKWARD, "open", 2],
      [name, AWKWARD, null, 2],
    ]),
  ]);
  expect(readdirSync(join(cwd, out)).sort()).toEqual([
    "measurements.csv",
    "report.html",
    "run.json",
  ]);
});

test.skipIf(!existsSync("/dev/shm"))(
  "an engine that loses records in the crash is a finding, and a cold that is not confirmed is marked",
  async () => {
    const cwd = folderWith({ "witness.mjs": WITNESS });
    const engines = ["--engine", "./witness.mjs:loses=true,btree"];
    const places = ["--data-dir", scratchFolder("/dev/shm"), "--out", "run"];
    const flags = ["--records", "8", "--repeat", "1"];
    const { code, stdout } = await loglab(cwd, [
      "startup",
      "cold",
      ...engines,
      ...places,
      ...flags,
    ]);
    expect(code).toBe(1);
    expect(stdout).toContain("it holds offsets 0 to 0, not 0 to 2");
    expect(stdout).toContain("btree [cold-unconfirmed]");
    expect(loadRun(join(cwd, "run")).trials.find(({ isFinding }) => isFinding).phases).toEqual([]);
  },
);

test("without hyperfine it says how to install it, and writes nothing", async () => {
  const cwd = scratchFolder();
  const { code, stderr } = await loglab(cwd, ["startup"], { shellFirst: "PATH=$PWD" });
  expect(code).toBe(2);
  expect(stderr).toContain("apt install hyperfine");
  expect(readdirSync(cwd)).toEqual([]);
});

test("a command's words reach the program as they are, and its failure is told", () => {
  const folder = scratchFolder();
  const [shell, seen, json] = ["sh", "seen", "json"].map((end) =>
    join(folder, `${AWKWARD},\\${end}`),
  );
  symlinkSync("/bin/sh", shell);
  timeOnce([shell, "-c", 'printf %s "$1" > "$0"', seen, `${AWKWARD},#`], {}, json);
  expect(readFileSync(seen, "utf8")).toBe(`${AWKWARD},#`);
  const failing = [shell, "-c", "echo RangeError: too far >&2; exit 1"];
  expect(() => timeOnce(failing, {}, json)).toThrow("under hyperfine: RangeError: too far");
});
