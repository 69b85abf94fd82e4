import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loglab } from "../../cli/cli.fixture.ts";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { loadProfile } from "../../devices/load-profile.ts";
import { valuesOf } from "../../devices/profile.ts";
import { crossCheck, fioOn } from "./fio.ts";

test.each([
  [["--out", "kept.yaml"], "the file exists"],
  [["--out", "."], "this is a folder"],
  [["--out", "kept.yaml/a.yaml"], "there is no folder kept.yaml"],
  [["--data-dir", "none"], "there is no folder none"],
])("refuses %j, and changes nothing", async (flags, message) => {
  const folder = scratchFolder();
  writeFileSync(join(folder, "kept.yaml"), "mine");
  const { code, stderr } = await loglab(folder, ["calibrate", ...flags]);
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
  expect(readdirSync(folder)).toEqual(["kept.yaml"]);
  expect(readFileSync(join(folder, "kept.yaml"), "utf8")).toBe("mine");
});

test("Ctrl-C leaves nothing behind", async () => {
  const folder = scratchFolder();
  const { code, stderr } = await loglab(folder, ["calibrate"], { stopAt: /round 1 of 3/ });
  expect([code, stderr]).toEqual([3, expect.stringContaining("Interrupted")]);
  expect(readdirSync(folder)).toEqual([]);
});

test.skipIf(!existsSync("/dev/shm"))(
  "in memory and without fio, it warns, says so, and writes a profile that loads",
  async () => {
    const [folder, dataDir] = [scratchFolder(), scratchFolder("/dev/shm")];
    writeFileSync(join(folder, "calibrated.yaml"), "mine");
    const flags = ["calibrate", "--data-dir", dataDir, "--repeat", "1", "--json"];
    const { code, stdout } = await loglab(folder, flags, { shellFirst: "PATH=/none" });
    expect(code).toBe(0);
    const { path, profile, warnings, crossCheck, validation } = JSON.parse(stdout);
    expect(path).toMatch(/calibrated-2\.yaml$/);
    expect(loadProfile(path)).toEqual(profile);
    expect(warnings.map(({ kind }) => kind).slice(0, 2)).toEqual([
      "memory-file-system",
      "cold-unconfirmed",
    ]);
    expect(crossCheck.skipped).toBe("fio is not installed");
    expect(validation.predictions).toHaveLength(28);
    expect(profile.figures.modelError.value).toBeCloseTo(validation.medianError, 1);
    expect(profile.processor.lsm.appendedRecord).toBeGreaterThan(0);
    expect(readdirSync(dataDir)).toEqual([]);
  },
  400_000,
);

test("fio runs every job, in a folder with a colon in its name", async ({ skip }) => {
  const folder = join(scratchFolder(), "a:b");
  mkdirSync(folder);
  writeFileSync(join(folder, "probed"), new Uint8Array(32 * 2 ** 20));
  const runFio = fioOn(join(folder, "probed"), new AbortController().signal);
  const brief = (flags) => runFio([...flags, "--runtime=200ms"]);
  const { skipped, rows } = await crossCheck(valuesOf(loadProfile("nvme")), brief);
  if (skipped === "fio is not installed") skip();
  expect(skipped).toBeNull();
  expect(rows.filter(({ fio }) => fio > 0)).toHaveLength(6);
  expect(readdirSync(folder)).toEqual(["probed"]);
});
