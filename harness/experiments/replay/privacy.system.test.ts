import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openEngine } from "../../../engines/open-engine.ts";
import { loglab } from "../../cli/cli.fixture.ts";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { START } from "./replay.fixture.ts";

const MARKERS = [
  "KEY-7f3a9c-alpha",
  "VALUE-51be02-bravo",
  "NAME-c4d871-charlie",
  "HEADER-9e60ab-delta",
];

/** Base64 depends on where in a group of three the text begins, and its ends on the neighbours. */
function formsOf(marker) {
  const hex = Buffer.from(marker).toString("hex");
  const base64 = [0, 1, 2].map((skip) =>
    Buffer.from(marker.slice(skip)).toString("base64").slice(0, -4),
  );
  return [marker, hex, hex.toUpperCase(), ...base64];
}

function leaksIn(folder) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  return entries
    .filter((entry) => entry.isFile())
    .flatMap(({ parentPath, name }) => {
      const content = readFileSync(join(parentPath, name));
      return MARKERS.flatMap(formsOf).filter((form) => content.includes(form));
    });
}

test("a run folder holds no key, value or header of the source", { timeout: 120_000 }, async () => {
  const cwd = scratchFolder();
  const engine = await openEngine("segmented-log", { dir: join(cwd, "source") });
  const partition = await engine.partition("events", 0);
  const [key, value, name, header] = MARKERS;
  for (let batch = 0; batch < 50; batch++) {
    const headers = [{ key: name, value: Buffer.from(header) }];
    const record = {
      timestamp: START + batch * 1000,
      key: Buffer.from(key),
      value: Buffer.from(value),
      headers,
    };
    await partition.append([record, record, { ...record, value: null }]);
  }
  await engine.close();
  expect(leaksIn(join(cwd, "source"))).toEqual(MARKERS);

  // Payloads are dropped before any engine is chosen, so one short trial shows as much as many.
  const flags = ["--engine", "btree", "--duration", "50ms", "--repeat", "1", "--out", "run"];
  const { code, stdout, stderr } = await loglab(cwd, ["run", "--replay", "source", ...flags]);
  expect({ code, stderr }).toMatchObject({ code: 0 });
  const run = JSON.parse(readFileSync(join(cwd, "run", "run.json"), "utf8"));
  expect(run.trials.map(({ status }) => status)).toEqual(["ok"]);
  expect(run.workloads[0].resolved.traffic.partitions[0].keyBytes).toBe("16*150");
  expect(readdirSync(join(cwd, "run"))).toContain("report.html");
  expect(leaksIn(join(cwd, "run"))).toEqual([]);
  expect(MARKERS.filter((marker) => (stdout + stderr).includes(marker))).toEqual([]);
});
