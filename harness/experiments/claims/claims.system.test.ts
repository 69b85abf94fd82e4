import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { VERDICTS } from "../../../results/claims.ts";
import { loadRun } from "../../../results/run-folder.ts";
import { loglab } from "../../cli/cli.fixture.ts";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { CLAIMS } from "./registry.ts";

// One trial gives no interval, but shows that every experiment runs and yields what its claim asks for.
test("every claim gets its numbers on both devices, and an article", {
  timeout: 600_000,
}, async () => {
  const cwd = scratchFolder();
  const { code, stdout, stderr } = await loglab(cwd, [
    "claims",
    "--quick",
    "--repeat",
    "1",
    "--json",
    "--out",
    "run",
  ]);
  expect({ code, stderr }).toMatchObject({ code: 0 });
  const found = JSON.parse(stdout);
  const ids = CLAIMS.filter(({ kind }) => kind !== "loss").map(({ id }) => id);
  expect(found.map(({ id, device }) => [id, device])).toEqual(
    ids.flatMap((id) => [
      [id, "real"],
      [id, "hdd"],
    ]),
  );
  for (const { verdict } of found) expect(VERDICTS).toContain(verdict);
  const verdictOf = (id) => found.find((each) => each.id === id && each.device === "hdd").verdict;
  expect(["sequential-writes", "segment-retention", "mmap"].map(verdictOf)).toEqual([
    "holds",
    "holds",
    "not-applicable",
  ]);

  const { results } = loadRun(join(cwd, "run")).claims;
  for (const { id, findings } of results) {
    const parts = findings
      .flatMap((finding) => finding.parts)
      .filter(({ verdict }) => verdict !== "not-applicable");
    expect(
      parts.filter((part) => part.found === null && !/direct I\/O/.test(part.sentence)),
    ).toEqual([]);
    const isDrawn = findings.some(({ charts }) => charts.length > 0);
    expect([id, isDrawn || parts.length === 0]).toEqual([id, true]);
  }
  // A small run may leave a claim open, but must not contradict the full one.
  const reference = loadRun("results/reference/claims").claims.results;
  const turned = results.flatMap(({ id, findings }, at) =>
    findings[1].parts
      .map(({ verdict }, part) => [verdict, reference[at].findings[1].parts[part].verdict].join())
      .flatMap((pair) => (["fails,holds", "holds,fails"].includes(pair) ? id : [])),
  );
  expect(turned).toEqual([]);
  const page = readFileSync(join(cwd, "run", "report.html"), "utf8").replace(
    /<script.*?<\/script>/gs,
    "",
  );
  const anchors = (tag) =>
    [...page.matchAll(new RegExp(`<${tag} id="(.*?)"`, "g"))].map(([, id]) => id);
  expect(anchors("section").slice(0, 3)).toEqual(["conclusion", "scoreboard", "losses"]);
  expect(anchors("details")).toEqual(CLAIMS.map(({ id }) => id));
  expect(page).toContain("it needs kafka; a quick run starts no server");
  expect(page).not.toMatch(/NaN|undefined|Infinity/);
});

test("one claim prints its parts, and exports figures that name machine, device and seed", async () => {
  const cwd = scratchFolder();
  const ran = await loglab(cwd, [
    "claims",
    "Sequential_Writes",
    "--device",
    "hdd,nvme",
    "--seed",
    "5",
    "--out",
    "run",
  ]);
  expect(ran.code).toBe(0);
  expect(ran.stdout).toMatch(/sequential-writes +holds \(5\d\d×\) +fails \(1×\) +Seeks/);
  expect((await loglab(cwd, ["report", "run", "--format", "md"])).code).toBe(0);
  const post = readFileSync(join(cwd, "run", "report.md"), "utf8");
  expect(post).toContain("loglab claims sequential-writes --device hdd,nvme --seed 5");
  expect(post).toMatch(/Machine: .*Device: simulated nvme\. Seed: 5/);
  const csv = readFileSync(
    join(cwd, "run/figures/sequential-writes-write-bandwidth-past-the-cache-hdd.csv"),
    "utf8",
  );
  expect(csv).toMatch(/^at random,4 KiB,3\d{5},bytes\/s,simulated/m);
});

test("after a kill, the report judges the trials that had finished", async () => {
  const cwd = scratchFolder();
  const args = [
    "claims",
    "sequential-writes",
    "segment-size",
    "--quick",
    "--device",
    "hdd",
    "--out",
    "run",
  ];
  await loglab(cwd, args, { stopAt: /writes to the disk on hdd.*ok/, signal: "SIGKILL" });
  expect((await loglab(cwd, ["report", "run", "--format", "md"])).code).toBe(0);
  const post = readFileSync(join(cwd, "run", "report.md"), "utf8");
  expect(post).toContain("did not reach its end");
  expect(post).toMatch(/\(sequential-writes\) \| \*\*holds\*\* /);
});

test("a misspelt claim is refused before anything is written", async () => {
  const cwd = scratchFolder();
  const { code, stderr } = await loglab(cwd, ["claims", "sparse-indx"]);
  expect([code, readdirSync(cwd)]).toEqual([2, []]);
  expect(stderr).toMatch(/no claim "sparse-indx".*"sparse-index"/);
});

test("acks=1 loses records on another seed and device too", async () => {
  const args = ["claims", "replicas-survive", "--device", "nvme", "--seed", "2", "--json"];
  const [{ verdict, causes }] = JSON.parse((await loglab(scratchFolder(), args)).stdout);
  expect([verdict, ...causes.map(({ isSupported }) => isSupported)]).toEqual(["holds", true, true]);
});

test("a scale that would fill no segment is refused", async () => {
  const ended = await loglab(scratchFolder(), ["claims", "segment-retention", "--scale", "0.1"]);
  expect(ended).toMatchObject({ code: 2, stderr: expect.stringContaining("use --quick") });
});
