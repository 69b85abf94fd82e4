import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loglab } from "../harness/cli/cli.fixture.ts";
import { scratchFolder } from "../tests/scratch.fixture.ts";

test("loglab lab writes one small file, replaces its own, and spares any other", async () => {
  const folder = scratchFolder();
  const path = join(folder, "lab.html");
  expect(await loglab(folder, ["lab"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Wrote lab.html"),
  });
  const page = readFileSync(path, "utf8");
  expect(Buffer.byteLength(page)).toBeLessThan(2e6);
  expect(page).not.toContain(process.cwd());

  writeFileSync(path, page.replace("<title>", "<title>An older "));
  expect((await loglab(folder, ["lab", "--out", "lab.html"])).code).toBe(0);
  expect(readFileSync(path, "utf8")).toBe(page);

  writeFileSync(path, "my notes");
  expect(await loglab(folder, ["lab"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--force"),
  });
  expect(readFileSync(path, "utf8")).toBe("my notes");
});
