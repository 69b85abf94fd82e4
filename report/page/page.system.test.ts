// What a reader can do with the charts of a page, by mouse, finger and keyboard.

import { readFileSync } from "node:fs";
import { Resvg } from "@resvg/resvg-js";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { dataCsv } from "../../results/csv.ts";
import { catalogue } from "../article.ts";
import { launchChromium } from "../browser.fixture.ts";
import { inTheme, PAPER } from "../charts/theme.ts";
import { colorOf } from "../engine-style.ts";
import { runArticle } from "../render.ts";
import { inventRun } from "../run.fixture.ts";
import { renderPage } from "../writers/html.ts";

const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true };
const [BARS, LATENCY, TIMELINE] = ["Append throughput", "Append latency", "Append over time"];

const run = inventRun([
  {
    name: "append",
    engines: {
      "segmented-log": { rate: 3e6, latencyMs: 0.05 },
      btree: { rate: 2e6, latencyMs: 0.06 },
      lsm: { rate: 1e6, latencyMs: 3 },
    },
  },
]);
run.engines[0].terms = ["no checksums"];
const article = runArticle(run);

let browser;
let markup;
beforeAll(async () => {
  [browser, markup] = await Promise.all([launchChromium(), renderPage(article)]);
});
afterAll(() => browser?.close());

async function open(title, options = {}) {
  const page = await browser.newPage({ offline: true, ...options });
  const troubles = [];
  page.on("console", (message) => troubles.push(message.text()));
  page.on("pageerror", (error) => troubles.push(error.message));
  onTestFinished(async () => {
    await page.close();
    expect(troubles).toEqual([]);
  });
  await page.setContent(markup);
  const figure = page.locator(`figure.ready:has([aria-label="${title}"])`);
  await figure.evaluate((element) => element.scrollIntoView({ block: "center" }));
  const mark = (engine) =>
    figure
      .locator(`:is(.mark-line path, line[stroke-width="11"])[stroke="${colorOf(engine)}"]`)
      .first();
  return {
    page,
    figure,
    name: (engine) => figure.getByRole("button", { name: `Single out ${engine}` }),
    tip: async () =>
      (await figure.locator(".tip:visible").allInnerTexts()).join().replace(/\n+/g, " | "),
    /** Where on the screen an engine's line or bar is, at a share of its length. */
    placeOn: (engine, share) =>
      mark(engine).evaluate((path, along) => {
        const point = path.getPointAtLength(path.getTotalLength() * along);
        const { x, y } = point.matrixTransform(path.getScreenCTM());
        return [x, y];
      }, share),
    strong: async () => {
      const ids = run.engines.map(({ id }) => id);
      const opacities = await Promise.all(
        ids.map((id) => mark(id).evaluate((path) => getComputedStyle(path).opacity)),
      );
      return ids.filter((_, index) => opacities[index] === "1");
    },
  };
}

const ALL = ["segmented-log", "btree", "lsm"];

describe("a value", () => {
  it.each([
    [
      LATENCY,
      /^lsm \| [\d.]+ ms \(p[\d.]+ latency, of 2k samples\) \| (Range of the 5 trials: .* to |No interval)/,
    ],
    [TIMELINE, /^lsm \| [\d.]+[kM] records\/s \| In the [\d.]+ ms from /],
    [BARS, /^lsm \| [\d.]+[kM] records\/s \| 95% interval: .* to .* \(measured, 5 trials\)$/],
  ])("of %s is shown all along its mark, with what it is and its interval", async (title, text) => {
    const { page, tip, placeOn } = await open(title);
    for (const share of [0.02, 0.21, 0.37, 0.58, 0.83, 0.98]) {
      const [x, y] = await placeOn("lsm", share);
      await page.mouse.move(x, y + 7);
      expect(await tip()).toMatch(text);
    }
    await page.mouse.move(0, 0);
    expect(await tip()).toBe("");
  });

  it("is never that of a faded engine", async () => {
    const { page, tip, name, placeOn } = await open(LATENCY);
    await name("segmented-log").click();
    await page.mouse.move(...(await placeOn("btree", 0.5)));
    expect(await tip()).toMatch(/^segmented-log /);
    await page.mouse.move(...(await placeOn("lsm", 0.5)));
    expect(await tip()).toBe("");
  });

  it.each([LATENCY, BARS])(
    "of %s stays after a tap, within the screen, until another",
    async (title) => {
      const { page, figure, tip, placeOn, strong } = await open(title, PHONE);
      for (const share of [0.05, 1]) {
        await page.touchscreen.tap(...(await placeOn("lsm", share)));
        expect(await tip()).toMatch(/^lsm /);
        const { x, width } = await figure.locator(".tip").boundingBox();
        expect(Math.min(x, PHONE.viewport.width - x - width)).toBeGreaterThan(0);
      }
      expect(await strong()).toEqual(ALL);
      await figure.locator("figcaption").tap();
      expect(await tip()).toBe("");
    },
  );

  it("is reached with the arrow keys", async () => {
    const { page, figure, tip, strong } = await open(LATENCY);
    await figure.locator(".chart").focus();
    for (const key of ["ArrowRight", "ArrowRight", "ArrowDown"]) await page.keyboard.press(key);
    expect(await tip()).toMatch(/^btree .*p68 /);
    await page.keyboard.press("Enter");
    expect(await strong()).toEqual(["btree"]);
    await page.keyboard.press("Escape");
    expect(await tip()).toBe("");
  });
});

describe.each([BARS, LATENCY, TIMELINE])("an engine of %s", (title) => {
  it("is singled out by a click on its name or its mark, until a second click", async () => {
    const { page, name, strong, placeOn } = await open(title);
    await name("btree").click();
    expect(await strong()).toEqual(["btree"]);
    await name("lsm").click({ modifiers: ["Shift"] });
    expect(await strong()).toEqual(["btree", "lsm"]);
    await name("segmented-log").click();
    expect(await strong()).toEqual(["segmented-log"]);
    await name("segmented-log").click();
    expect(await strong()).toEqual(ALL);
    for (const expected of [["lsm"], ALL]) {
      await page.mouse.click(...(await placeOn("lsm", 0.5)));
      expect(await strong()).toEqual(expected);
    }
  });

  it("is singled out by keyboard and by touch", async () => {
    const { page, figure, name, strong } = await open(title, PHONE);
    await figure.locator(".chart").focus();
    for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
    expect(await strong()).toEqual(["btree"]);
    expect(await name("btree").getAttribute("aria-pressed")).toBe("true");
    await page.keyboard.press("Space");
    expect(await strong()).toEqual(ALL);
    for (const expected of [["lsm"], ALL]) {
      await name("lsm").tap();
      expect(await strong()).toEqual(expected);
    }
  });
});

it.each(["light", "dark"])("saves a %s chart as it is shown, with its caption", async (theme) => {
  const { page, figure, name } = await open(BARS, { colorScheme: theme });
  const save = async (format) => {
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      figure.getByRole("button", { name: `as ${format}` }).click(),
    ]);
    expect(download.suggestedFilename()).toBe(`demo-append-throughput.${format}`);
    return readFileSync(await download.path());
  };
  const rgb = (color) => [...Buffer.from(inTheme(color, theme).slice(1), "hex")];
  await name("lsm").click();

  const svg = String(await save("svg"));
  expect(svg.replace(/<[^>]*>/g, " ").replace(/\s+/g, " ")).toMatch(
    /Append throughput.*no checksums.*Seed: 7/,
  );
  const png = await save("png");
  const [width, height] = [png.readUInt32BE(16), png.readUInt32BE(20)];
  expect(width).toBe(1920);
  const framed = `<svg xmlns="http://www.w3.org/2000/svg" width="${width / 4}" height="${height / 4}"><image width="100%" height="100%" href="data:image/png;base64,${png.toString("base64")}"/></svg>`;
  for (const picture of [svg, framed]) {
    const { pixels } = new Resvg(picture, { font: { loadSystemFonts: false } }).render();
    const has = (color) => pixels.includes(Buffer.from([...rgb(color), 255]));
    expect([...pixels.subarray(0, 4)]).toEqual([...rgb(PAPER), 255]);
    expect([has(colorOf("lsm")), has(colorOf("btree"))]).toEqual([true, false]);
  }
  const [{ data }] = catalogue(article).keys();
  expect(String(await save("csv"))).toBe(dataCsv(data));
});
