// `loglab verify` as a user runs it, with plug-ins that are honest and plug-ins that are not.

import { spawnSync } from "node:child_process";
import { readdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { loglab, PROGRAM } from "../cli/cli.fixture.ts";
import { scratchFolder } from "../../tests/scratch.fixture.ts";

const FEW = [
  "--crash-states",
  "50",
  "--faults",
  "10",
  "--bit-flips",
  "10",
  "--operations",
  "205",
  "--kills",
  "2",
];

const RAW = /[^\P{Cc}\n]|\p{Cf}/u;
const THROW_AWKWARD = String.raw`throw Object.assign(new Error("\x1b[2J\u202e\r"), { code: "INVALID" })`;

/** A plug-in with no optional member, no lock and no checks of arguments, that saves all on each change. */
function smallPlugIn({ onAppend = "save()", onSync = "" } = {}) {
  const folder = scratchFolder();
  writeFileSync(
    join(folder, "small.mjs"),
    `import * as fs from "node:fs";
    import { deserialize, serialize } from "node:v8";
    const fail = (code) => { throw Object.assign(new Error(code), { code }); };
    const size = ({ key, value, headers }) => headers.reduce(
      (sum, header) => sum + Buffer.byteLength(header.key) + (header.value?.length ?? 0),
      (key?.length ?? 0) + (value?.length ?? 0));
    export default ({ dir }) => {
      const force = (path) => { const file = fs.openSync(path); fs.fsyncSync(file); fs.closeSync(file); };
      fs.mkdirSync(dir, { recursive: true });
      force(dir + "/..");
      const logs = fs.existsSync(dir + "/all") ? deserialize(fs.readFileSync(dir + "/all")) : new Map();
      const save = () => { fs.writeFileSync(dir + "/new", serialize(logs)); force(dir + "/new"); fs.renameSync(dir + "/new", dir + "/all"); force(dir); };
      let isClosed = false;
      const use = () => isClosed && fail("CLOSED");
      return {
        sync() { use(); save(); ${onSync} },
        close() { if (!isClosed) save(); isClosed = true; },
        partition(topic, index, { startOffset = 0 } = {}) {
          use();
          const name = topic + "/" + index;
          if (!logs.has(name)) logs.set(name, { start: startOffset, records: [] });
          const log = logs.get(name);
          const end = () => log.start + log.records.length;
          return {
            get startOffset() { return log.start; },
            get endOffset() { return end(); },
            append(batch) {
              use();
              if (batch.length === 0) fail("INVALID");
              const first = end();
              for (const record of batch) log.records.push(structuredClone({ key: null, headers: [], ...record, offset: end() }));
              ${onAppend};
              return first;
            },
            read(offset, { maxRecords = Infinity, maxBytes = 2 ** 20 } = {}) {
              use();
              if (offset < log.start || offset > end()) fail("OFFSET_OUT_OF_RANGE");
              let bytes = 0;
              return log.records.slice(offset - log.start).filter((record, at) => ((bytes += size(record)) <= maxBytes || at === 0) && at < maxRecords);
            },
            offsetForTime: (time) => use() || (log.records.find((record) => record.timestamp >= time)?.offset ?? null),
            deleteBefore(offset) {
              use();
              if (offset > end()) fail("OFFSET_OUT_OF_RANGE");
              if (offset > log.start) { log.records.splice(0, offset - log.start); log.start = offset; }
            },
          };
        },
      };
    };`,
  );
  return folder;
}

async function verify(cwd, ...args) {
  const { code, stdout } = await loglab(cwd, ["verify", ...args, "--json"]);
  return { code, ...JSON.parse(stdout) };
}

test("every check runs on an engine of ours, and nothing is left behind", async () => {
  const folder = scratchFolder();
  const { code, engines } = await verify(
    folder,
    "--engine",
    "segmented-log",
    "--data-dir",
    ".",
    ...FEW,
  );
  expect(engines).toMatchObject([
    { status: "passed", failures: [], notRun: [], counts: { kills: 2 } },
  ]);
  expect(engines[0].counts.contractCases).toBeGreaterThan(30);
  expect(engines[0].counts.faultCases).toBeGreaterThan(10);
  expect([code, readdirSync(folder)]).toEqual([0, []]);
});

test("a small honest plug-in passes, with advice and a list of what was not run", async () => {
  const { code, stdout } = await loglab(smallPlugIn(), [
    "verify",
    "--engine",
    "./small.mjs",
    ...FEW,
  ]);
  expect(stdout).toMatch(/Real kills +2\n +Result +passed/);
  expect(stdout).toMatch(/Not run on .\/small.mjs: fault-cases, faults, damage/);
  expect(stdout).toMatch(/Advice for[^]*- a second opener is LOCKED/);
  expect(code).toBe(0);
});

test("a real kill finds appends that wait in memory, and the printed command repeats it", async () => {
  const cwd = smallPlugIn({ onAppend: "" });
  const first = await loglab(cwd, [
    "verify",
    "--engine",
    "./small.mjs:label=mine",
    "--only",
    "kills",
  ]);
  expect(first.code).toBe(1);
  const failure = first.stdout.slice(first.stdout.indexOf("FAILED kills"));
  expect(failure).toMatch(
    /shrunk from \d+\n +1\. open\n +2\. \S+: append at \d+: \[[^\]]+\]\n +- Fault: SIGKILL/,
  );
  const again = await loglab(cwd, /Repeat:\n +loglab (.*)/.exec(failure)[1].split(" "));
  expect(again.code).toBe(1);
  expect(again.stdout).toContain(failure);
});

test("a plug-in's error stays text, and a shell repeats it from a path with spaces and accents", async () => {
  const cwd = smallPlugIn({
    onSync: String.raw`throw { said: "\u202e" }`,
    onAppend: THROW_AWKWARD,
  });
  renameSync(join(cwd, "small.mjs"), join(cwd, "l'été $HOME.mjs"));
  const args = ["--engine", "./l'été $HOME.mjs:mode=à b", "--data-dir", "mes données"];
  const { stdout } = await loglab(cwd, ["verify", ...args, "--only", "contract"]);
  expect(stdout).not.toMatch(RAW);
  expect(stdout).toMatch(/Problem: \{ said: /);
  const failure = stdout.split(/\n\n(?!Repeat)/).find((block) => block.includes("[2J"));
  const script = `loglab() { "$NODE" "$PROGRAM" "$@"; }; ${/Repeat:\n +(.*)/.exec(failure)[1]}`;
  const env = { ...process.env, NODE: process.execPath, PROGRAM };
  const again = spawnSync("sh", ["-c", script], { cwd, env, encoding: "utf8" });
  expect(again.stdout).toContain(failure);
});

test("a plug-in's refusal of its options stays text", async () => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, "refuses.mjs"), `export default () => { ${THROW_AWKWARD} };`);
  const { code, stderr } = await loglab(cwd, ["verify", "--engine", "./refuses.mjs"]);
  expect([code, stderr]).toEqual([2, expect.stringContaining("[2J")]);
  expect(stderr).not.toMatch(RAW);
});

test.for([
  { onSync: "for (;;);", problem: /it hung/ },
  { onSync: "process.exit(7);", problem: /exited with code 7/ },
  { onSync: "return new Promise(() => {});", problem: /can never settle/ },
])("an engine that does $onSync fails", async ({ onSync, problem }) => {
  const timeout = onSync.startsWith("for") ? "2s" : "1m";
  const { code, engines } = await verify(
    smallPlugIn({ onSync }),
    "--engine",
    "./small.mjs",
    "--timeout",
    timeout,
  );
  expect(engines[0].failures).toMatchObject([
    { check: "contract", round: 1, problem: expect.stringMatching(problem) },
  ]);
  expect(engines[0].failures[0].command.endsWith(" --timeout 2s")).toBe(timeout === "2s");
  expect(code).toBe(1);
});

test.for(["./small.mjs --only damage", "btree --only crashes --crash-states 0"])(
  "--engine %s tries nothing, and so does not pass",
  async (args) => {
    const { code, passed, engines } = await verify(smallPlugIn(), "--engine", ...args.split(" "));
    expect([code, passed, engines[0].status]).toEqual([3, false, "nothing-tried"]);
  },
);

test("a run that is too short to cut a workload at every call says so", async () => {
  const args = "verify --engine btree --only crashes,faults --crash-states 9 --faults 1";
  const { stdout } = await loglab(scratchFolder(), args.split(" "));
  expect(stdout).toMatch(/Only sampled on btree: crashes, faults \(/);
});

test("a kill takes an exec engine's program with it", async () => {
  const program = join(dirname(PROGRAM), "../../../examples/simple_log.py");
  const { engines } = await verify(
    scratchFolder(),
    "--engine",
    `exec:python3 ${program}`,
    "--only",
    "kills",
    "--kills",
    "2",
  );
  expect(engines).toMatchObject([{ status: "passed", counts: { kills: 2 } }]);
});

test("Ctrl-C reports what was done", async () => {
  const folder = scratchFolder();
  const args = [
    "verify",
    "--engine",
    "btree",
    "--only",
    "kills",
    "--duration",
    "1h",
    "--data-dir",
    ".",
    "--json",
  ];
  const { code, stdout } = await loglab(folder, args, { stopAt: /kills \d/ });
  const [{ status, counts }] = JSON.parse(stdout).engines;
  expect([code, status, readdirSync(folder)]).toEqual([3, "interrupted", []]);
  expect(counts.kills).toBeGreaterThan(0);
});

test.for([
  ["--engine btree --only contract --round 999", /has \d+ cases/],
  ["--engine null", /a baseline/],
  ["--engine btree:pageBytes=1000", /a power of two/],
])("%s is bad input", async ([args, message]) => {
  const { code, stderr } = await loglab(scratchFolder(), ["verify", ...args.split(" ")]);
  expect(stderr).toMatch(message);
  expect(code).toBe(2);
});
