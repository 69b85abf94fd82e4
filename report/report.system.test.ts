import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { launchChromium } from "./browser.fixture.ts";
import { contrast } from "./charts/theme.ts";
import { renderReport } from "./render.ts";
import { inventTour } from "./run.fixture.ts";

const PHONE = { width: 360, height: 740 };
const DESKTOP = { width: 1280, height: 900 };

let browser;
let folder;
let url;

beforeAll(async () => {
  const run = inventTour();
  run.command += " --engine btree:pageBytes=8KiB:splits=even".replaceAll(" ", "-").repeat(5);
  folder = mkdtempSync(join(tmpdir(), "loglab-report-"));
  const path = join(folder, "report.html");
  writeFileSync(path, await renderReport(run));
  url = pathToFileURL(path).href;
  browser = await launchChromium();
});

afterAll(async () => {
  await browser?.close();
  if (folder) rmSync(folder, { recursive: true });
});

/** `troubles` gathers every request, error and warning. */
async function open(options = {}) {
  const page = await browser.newPage({ viewport: DESKTOP, offline: true, ...options });
  onTestFinished(() => page.close());
  const troubles = [];
  page.on("request", (request) => request.url() !== url && troubles.push(request.url()));
  page.on("console", (message) => troubles.push(message.text()));
  page.on("pageerror", (error) => troubles.push(error.message));
  await page.goto(url);
  return { page, troubles };
}

const enlivened = (page) =>
  page.waitForFunction(() => !document.querySelector("figure:not(.ready)"));

const figureTitled = (page, title) => page.locator(`figure:has([aria-label="${title}"])`);

it("reads without JavaScript", async () => {
  const { page, troubles } = await open({ javaScriptEnabled: false });
  expect(await page.locator("#findings").innerText()).toContain("segmented-log was fastest");
  const bars = figureTitled(page, "Append throughput").locator("svg");
  expect(await bars.textContent()).toContain("records/s");
  expect((await bars.boundingBox()).height).toBeGreaterThan(200);
  expect(await page.locator("button:visible, .hint:visible").count()).toBe(0);
  expect(troubles).toEqual([]);
});

it("comes alive with no request, error, link out or shift of the page", async () => {
  const { page, troubles } = await open();
  const last = await page.locator("#method").evaluate((element) => element.offsetTop);
  await enlivened(page);
  const moved = (await page.locator("#method").evaluate((element) => element.offsetTop)) - last;
  expect(Math.abs(moved)).toBeLessThan(30);
  expect(await page.locator('a:not([href^="#"])').count()).toBe(0);
  expect(troubles).toEqual([]);
});

it("has a table of contents that leads to every section and phase, without JavaScript", async () => {
  const { page } = await open({ viewport: PHONE, javaScriptEnabled: false });
  const contents = page.getByRole("navigation", { name: "Contents" });
  const targets = await contents
    .locator("li a")
    .evaluateAll((links) => links.map(({ hash }) => hash));
  const ids = await page.locator("section, h3").evaluateAll((all) => all.map(({ id }) => `#${id}`));
  expect(targets).toEqual(ids);
  const topOf = async (element) => (await element.boundingBox()).y;
  await contents.getByRole("link", { name: "tail", exact: true }).click();
  expect(await topOf(page.locator("h3", { hasText: "tail" }))).toBeCloseTo(12, -1);
  await contents.getByRole("link", { name: "Contents" }).click();
  expect(await topOf(contents)).toBeCloseTo(12, -1);
});

it.each([320, 660, 900])("shows its tables whole at %d pixels", async (width) => {
  const { page } = await open({ viewport: { width, height: 740 } });
  const hidden = await page.evaluate(() => {
    for (const folded of document.querySelectorAll("details")) folded.open = true;
    const boxes = document.querySelectorAll("html, .scroll, tbody :is(th, td)");
    return [...boxes]
      .filter((box) => box.scrollWidth > box.clientWidth)
      .map((box) => box.textContent);
  });
  expect(hidden).toEqual([]);
});

it.each([PHONE, DESKTOP])("has no overflow or overlapping label at $width", async (viewport) => {
  const { page } = await open({ viewport, javaScriptEnabled: false });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(viewport.width);
  expect(await page.locator(".chart svg").evaluateAll(misplacedLabels)).toEqual([]);
});

it.each([false, true])("follows a dark screen, with JavaScript %s", async (javaScriptEnabled) => {
  const { page } = await open({ javaScriptEnabled, colorScheme: "dark" });
  const figure = figureTitled(page, "Append throughput");
  if (javaScriptEnabled) await enlivened(page);
  const colorsOf = async (elements, property) =>
    (
      await elements.evaluateAll(
        (all, name) => all.map((one) => getComputedStyle(one)[name]),
        property,
      )
    ).map((rgb) => `#${Buffer.from(rgb.match(/\d+/g).map(Number)).toString("hex")}`);
  const [paper] = await colorsOf(page.locator("body"), "backgroundColor");
  const inks = [
    ...(await colorsOf(page.locator("h1, figcaption, td"), "color")),
    ...(await colorsOf(figure.locator("text"), "fill")),
    ...(await colorsOf(
      figure.locator('line[stroke-width="11"], line[stroke-width="1.2"]'),
      "stroke",
    )),
    ...(await colorsOf(page.locator(".engine path"), "fill")),
  ];
  expect(contrast(paper, "#000000")).toBeLessThan(1.5);
  expect(inks.filter((ink) => contrast(ink, paper) < 3)).toEqual([]);
});

/** Runs in the page: the labels that leave their chart or cover another. */
function misplacedLabels(charts) {
  // A text's box has some room above and below its letters.
  const slack = 2.5;
  return charts.flatMap((chart) => {
    const frame = chart.getBoundingClientRect();
    const labels = [...chart.querySelectorAll('text:not([opacity="0"])')]
      .map((label) => ({ text: label.textContent, box: label.getBoundingClientRect() }))
      .filter(({ text }) => text !== "");
    const covers = (one, other) =>
      Math.min(one.right, other.right) - Math.max(one.left, other.left) > 0 &&
      Math.min(one.bottom, other.bottom) - Math.max(one.top, other.top) > slack;
    return labels
      .filter(
        ({ box }, index) =>
          box.left < frame.left - 1 ||
          box.right > frame.right + 1 ||
          labels.slice(0, index).some((other) => covers(box, other.box)),
      )
      .map(({ text }) => text);
  });
}
