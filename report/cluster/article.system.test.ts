import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { loglab } from "../../harness/cli/cli.fixture.ts";
import { scratchFolder } from "../../tests/scratch.fixture.ts";
import { launchChromium } from "../browser.fixture.ts";

const PHONE = { width: 360, height: 740 };

test("a phone shows both scenarios' numbers, and each partition on one line", async () => {
  const folder = scratchFolder();
  await loglab(folder, ["cluster", "--set", "rate=200", "--out", "run"]);
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport: PHONE, offline: true });
  await page.setContent(readFileSync(join(folder, "run", "report.html"), "utf8"));

  const hiddenPixels = (selector) =>
    page.locator(selector).evaluate((box) => box.scrollWidth - box.clientWidth);
  expect.soft(await hiddenPixels("#findings .scroll")).toBe(0);
  expect.soft(await hiddenPixels("html")).toBe(0);

  const placement = page.locator("#scenario-1 pre code").first();
  const drawnLines = await placement.evaluate(
    (code) => new Set([...code.getClientRects()].map(({ top }) => top)).size,
  );
  expect(drawnLines).toBe((await placement.textContent()).split("\n").length);
});
