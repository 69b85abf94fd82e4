// The decks of the reference runs, as a browser shows them.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { scratchFolder } from "../../tests/scratch.fixture.ts";
import { launchChromium } from "../browser.fixture.ts";
import { RUNS_NAMED } from "../named.fixture.ts";
import { drawnDeck, referenceRun } from "./deck.fixture.ts";
import { renderDeck } from "./page.ts";

const LECTURE = ["overview", "disk-map", "lookup-path", "latency", "stalls", "log-against-queue"];

let browser;
const decks = {};
beforeAll(async () => {
  browser = await launchChromium();
  for (const name of ["tour", "claims", "servers"])
    decks[name] = await drawnDeck(referenceRun(name));
});
afterAll(() => browser?.close());

const shownOf = (deck) => ({ ...deck, slides: deck.slides.filter(({ isSpare }) => !isSpare) });

async function open(deck, options = {}, hash = "") {
  const path = join(scratchFolder(), "slides.html");
  writeFileSync(
    path,
    renderDeck(
      deck,
      deck.slides.map(({ svg }) => svg),
      false,
    ),
  );
  const page = await browser.newPage({ offline: true, ...options });
  const troubles = [];
  page.on("console", (message) => troubles.push(message.text()));
  page.on("pageerror", (error) => troubles.push(error.message));
  onTestFinished(async () => {
    await page.close();
    expect(troubles).toEqual([]);
  });
  await page.goto(pathToFileURL(path).href + hash);
  return page;
}

const shownSlide = (page) => page.locator("section:visible").getAttribute("aria-label");

it.each([
  ["tour", "append"],
  ["claims", "sequential-writes"],
])("the %s gives a lecture of twelve slides, with devices side by side in %s", (name, devices) => {
  const { slides } = shownOf(decks[name]);
  expect(slides).toHaveLength(12);
  expect(slides.map((slide) => slide.name)).toEqual(expect.arrayContaining(LECTURE));
  expect(slides.find((slide) => slide.name === devices).svg).toMatch(
    />Real disk<[^]*>Simulated hdd</,
  );
  for (const { title, ratios, notes } of slides.slice(1)) {
    expect(ratios).not.toEqual([]);
    expect(ratios).toEqual(expect.arrayContaining(title.match(/[\d.,]+[×%]/g) ?? []));
    expect(notes.length).toBeGreaterThan(1);
  }
});

it.each(["tour", "claims", "servers"])(
  "no text of the %s is cut, small, off its slide or on other text",
  async (name) => {
    const page = await open(decks[name], {
      javaScriptEnabled: false,
      viewport: { width: 1600, height: 900 },
    });
    const faults = await page.locator("section > svg").evaluateAll((pictures) =>
      pictures.flatMap((picture) => {
        const texts = Array.from(picture.querySelectorAll("text"), (text) => {
          const { x, y, width, height } = text.getBBox();
          // A line's box is taller than its letters.
          const box = {
            left: x,
            right: x + width,
            top: y + height * 0.2,
            bottom: y + height * 0.85,
          };
          return { ...box, words: text.textContent, size: Number(text.getAttribute("font-size")) };
        }).filter(({ words }) => words !== "");
        const touch = (one, other) =>
          one !== other &&
          one.left < other.right &&
          other.left < one.right &&
          one.top < other.bottom &&
          other.top < one.bottom;
        return texts
          .filter(
            (one) =>
              /.…$/.test(one.words) ||
              one.size < 20 ||
              one.left < 30 ||
              one.right > 1570 ||
              one.bottom > 890 ||
              texts.some((other) => touch(one, other)),
          )
          .map(({ words, size }) => `${picture.parentNode.ariaLabel}: ${words} (${size})`);
      }),
    );
    expect(await page.locator("section:visible").count()).toBe(decks[name].slides.length);
    expect(faults).toEqual([]);
  },
);

it("is led by the keyboard, and keeps its place in the address", async () => {
  const page = await open(shownOf(decks.tour), {}, "#3");
  expect(await shownSlide(page)).toBe("Slide 3");
  const moves = {
    ArrowRight: 4,
    Space: 5,
    "Shift+Space": 4,
    End: 12,
    PageDown: 12,
    ArrowLeft: 11,
    Home: 1,
    PageUp: 1,
  };
  for (const [key, number] of Object.entries(moves)) {
    await page.keyboard.press(key);
    expect([await shownSlide(page), new URL(page.url()).hash]).toEqual([
      `Slide ${number}`,
      `#${number}`,
    ]);
  }
  expect(await page.locator("aside:visible").count()).toBe(0);
  await page.getByRole("button", { name: "Notes" }).click();
  await page.keyboard.press("Space");
  expect(await page.locator("aside:visible").textContent()).toBe(
    decks.tour.slides[1].notes.join(""),
  );
  await page.keyboard.press("n");
  expect(await page.locator("aside:visible").count()).toBe(0);
});

it("is led by taps and swipes on a phone, which it fits", async () => {
  const page = await open(
    shownOf(decks.tour),
    { viewport: { width: 360, height: 640 }, hasTouch: true, isMobile: true },
    "#nonsense",
  );
  await page.touchscreen.tap(300, 300);
  expect(await shownSlide(page)).toBe("Slide 2");
  const session = await page.context().newCDPSession(page);
  for (const [type, x] of [["touchStart", 100], ["touchMove", 60], ["touchMove", 20], ["touchEnd"]])
    await session.send("Input.dispatchTouchEvent", { type, touchPoints: x ? [{ x, y: 300 }] : [] });
  await expect.poll(() => shownSlide(page)).toBe("Slide 3");
  await page.touchscreen.tap(30, 300);
  expect(await shownSlide(page)).toBe("Slide 2");
  const { scrollWidth, scrollHeight } = await page.evaluate(() => {
    const { scrollWidth, scrollHeight } = document.documentElement;
    return { scrollWidth, scrollHeight };
  });
  expect([scrollWidth, scrollHeight]).toEqual([360, 640]);
});

it("follows a dark system, turns light by a key, and prints a light slide on each page", async () => {
  const page = await open(shownOf(decks.claims), { colorScheme: "dark" });
  const paper = () =>
    page
      .locator("svg > rect")
      .first()
      .evaluate((rect) => getComputedStyle(rect).fill);
  expect(await paper()).toBe("rgb(16, 20, 24)");
  await page.keyboard.press("d");
  expect(await paper()).toBe("rgb(255, 255, 255)");
  await page.keyboard.press("d");
  await page.keyboard.press("n");
  await page.emulateMedia({ media: "print" });
  expect(await paper()).toBe("rgb(255, 255, 255)");
  const pdf = await page.pdf({ preferCSSPageSize: true });
  expect(pdf.toString("latin1").match(/\/Type \/Page\b/g)).toHaveLength(12);
});

it("shows a user's names as they were typed", async () => {
  const name = "</script></svg><b>&amp;";
  const page = await open(await drawnDeck(RUNS_NAMED.run(name)));
  expect(await page.title()).toContain(name);
  expect(await page.locator("svg").first().textContent()).toContain(name);
  expect(await page.locator("aside").first().textContent()).toContain(name);
  expect(await page.locator("b").count()).toBe(0);
});
