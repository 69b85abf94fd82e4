// Whatever a name holds, each output must be that of a plain name with the one put for the other.

import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { measurementsCsv, readingsCsv } from "../results/csv.ts";
import { bencherMetrics, githubActionBenchmark } from "../results/exports/formats.ts";
import { followedReadings } from "../results/exports/followed.ts";
import { readingsOf } from "../results/phase-summary.ts";
import { catalogue } from "./article.ts";
import { launchChromium } from "./browser.fixture.ts";
import { dataCsv } from "../results/csv.ts";
import { renderMarkdown } from "./writers/markdown.ts";
import { drawSlide } from "./export/slide.ts";
import { historyArticle, historyBlocks } from "./history/article.ts";
import { RUNS_NAMED, trendsNamed } from "./named.fixture.ts";
import { renderPage } from "./writers/html.ts";
import { planBlocks, summaryArticle } from "./summary.ts";
import { renderBlocks, renderTerminal } from "./writers/terminal.ts";
import { runArticle } from "./render.ts";

const PLAIN = "Xyzzy";
const NAMES = [
  "=SUM(1)",
  `it's "new", \\n`,
  "<b>bold</b> <!--",
  "</script>",
  "R&D &amp;",
  "a|b `c` *d* [e](f)",
  "{{ g }} $&",
  "../x",
  "café 👩‍🔬",
  "two\n# lines",
  "\u001b[31mred",
  "constructor",
];
/** Drawing is slow, and only a keyword needs to stand alone. */
const DRAWN_NAMES = [NAMES.join(" "), "constructor"];

const ARTICLES = {
  ...Object.fromEntries(
    Object.entries(RUNS_NAMED).map(([kind, named]) => [kind, (name) => runArticle(named(name))]),
  ),
  history: (name) => historyArticle(trendsNamed(name), [], [name]),
};

const figuresOf = (article) => [...catalogue(article).keys()];
const renamed = (text, name) => text.replaceAll(PLAIN, () => name);
/** Lines break where they must, and nothing shows a control character. */
const squeezed = (text) => text.replace(/[\s\p{Control}]/gu, "");

describe.each(NAMES)("the name %j", (name) => {
  const both = (make) => [make(name), make(PLAIN)];

  it("is only text in Markdown", () => {
    const markupIn = (post) => post.match(/[\\`*_[\]<>{}|\n]|&(?!#\d+;)|^#/gm).join("");
    const decoded = (post) => post.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));
    for (const articleNamed of Object.values(ARTICLES)) {
      const [post, plain] = both(articleNamed)
        .map((article) => renderMarkdown(article, () => ({ image: "", data: "" })))
        // The front matter and the fenced command have rules, and a test, of their own.
        .map((text) => text.replace(/^(---|```)[^]*?^\1$/gm, ""));
      expect(markupIn(post)).toBe(markupIn(plain));
      expect(squeezed(decoded(post))).toBe(squeezed(renamed(decoded(plain), name)));
    }
  });

  it("is one cell, and no formula, in every CSV file", () => {
    const filesOf = (run) => [
      measurementsCsv(run),
      readingsCsv(run, readingsOf(run)),
      ...figuresOf(runArticle(run)).map(({ data }) => dataCsv(data)),
    ];
    for (const named of Object.values(RUNS_NAMED)) {
      const [cells, plain] = both(named).map((run) => filesOf(run).flatMap(cellsOf));
      expect(cells).toEqual(plain.map((cell) => renamed(cell, name).replace(/^=/, "'=")));
      expect(cells).not.toContain("'-1");
    }
  });

  it("is whole in the exports for other tools", () => {
    const [text, plain] = both(RUNS_NAMED.sweep)
      .map(followedReadings)
      .map((all) => JSON.stringify([bencherMetrics(all), githubActionBenchmark(all)]));
    expect(text).toBe(renamed(plain, JSON.stringify(name).slice(1, -1)));
  });

  it("gives each figure a file of its own, inside the folder", () => {
    for (const articleNamed of Object.values(ARTICLES)) {
      const files = [...catalogue(articleNamed(name.repeat(40))).values()];
      expect(new Set(files).size).toBe(files.length);
      expect(files.filter((file) => !/^[a-z0-9][a-z0-9-]{0,200}$/.test(file))).toEqual([]);
    }
  });

  it("cannot steer the terminal", () => {
    const [text, plain] = both((each) =>
      [
        renderBlocks(planBlocks(RUNS_NAMED.run(each), 1, [each])),
        renderTerminal(summaryArticle(RUNS_NAMED.run(each))),
        renderTerminal(summaryArticle(RUNS_NAMED.sweep(each))),
        renderBlocks(historyBlocks(ARTICLES.history(each))),
      ].join("\n"),
    );
    expect(text.match(/\p{Control}/gu)).toEqual(plain.match(/\p{Control}/gu));
    expect(text).toContain(name.replace("\n", "\\n").replace("\u001b", "\\x1b"));
  });
});

describe("in a browser", () => {
  let browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());

  it.each(Object.keys(ARTICLES))("the page of a %s shows names as typed", async (kind) => {
    const page = await browser.newPage({ offline: true });
    onTestFinished(() => page.close());
    const troubles = [];
    page.on("console", (message) => troubles.push(message.text()));
    page.on("pageerror", (error) => troubles.push(error.message));
    const plain = await page.evaluate(textsIn, await renderPage(ARTICLES[kind](PLAIN)));

    for (const name of DRAWN_NAMES) {
      const article = ARTICLES[kind](name);
      const figures = figuresOf(article);
      const markup = await renderPage(article);
      const still = await page.evaluate(textsIn, markup);
      expect(squeezed(still.prose)).toBe(squeezed(renamed(plain.prose, name)));

      await page.goto("about:blank");
      await page.setContent(markup);
      await page
        .locator("figure.ready")
        .nth(figures.length - 1)
        .waitFor();
      const saved = await page.evaluate(saveAll);
      expect(saved.csv).toEqual(figures.map(({ data }) => dataCsv(data)));
      const tips = await page.evaluate(firstTips);
      expect(tips.filter(({ elements }) => elements.some((tag) => tag !== "P"))).toEqual([]);
      expect(tips.map(({ text }) => text).join()).toContain(
        kind === "cluster" ? "records/s" : name,
      );
      const slides = await Promise.all(figures.map((figure) => drawSlide(figure, "light")));
      const drawn = [
        ...still.charts,
        ...(await page.evaluate(drawnTexts, saved.svg)),
        ...(await page.evaluate(
          drawnTexts,
          slides.map(({ svg }) => svg),
        )),
      ];
      expect(drawn).toHaveLength(3 * figures.length);
      expect(drawn.filter((text) => !squeezed(text).includes(squeezed(name)))).toEqual([]);
    }
    expect(troubles).toEqual([]);
  });
});

function cellsOf(csv) {
  return Array.from(csv.matchAll(/(?:"((?:[^"]|"")*)"|([^",\n]*))[,\n]/gy), ([, quoted, bare]) =>
    quoted === undefined ? bare : quoted.replaceAll('""', '"'),
  );
}

/** Runs in the page, and runs none of the markup's scripts. */
function textsIn(markup) {
  const root = new DOMParser().parseFromString(markup, "text/html").documentElement;
  const charts = Array.from(root.querySelectorAll(".chart"), (chart) => chart.textContent);
  for (const element of root.querySelectorAll(".chart, script, style")) element.remove();
  return { prose: root.textContent, charts };
}

/** Runs in the page, and takes each file in place of its download. */
async function saveAll() {
  const files = [];
  URL.createObjectURL = (file) => String(files.push(file));
  HTMLAnchorElement.prototype.click = () => {};
  const saved = (format) => {
    for (const button of document.querySelectorAll(`.save [value=${format}]`)) button.click();
    return Promise.all(files.splice(0).map((file) => file.text()));
  };
  return { svg: await saved("svg"), csv: await saved("csv") };
}

/** Runs in the page. */
function firstTips() {
  return Array.from(document.querySelectorAll(".plot"), (plot) => {
    plot.querySelector(".chart").dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight" }));
    const elements = Array.from(plot.querySelectorAll(".tip *"), ({ tagName }) => tagName);
    return { elements, text: plot.querySelector(".tip").textContent };
  });
}

/** Runs in the page. A picture that is not sound XML gives the parser's complaint. */
function drawnTexts(pictures) {
  return pictures.map(
    (svg) =>
      new DOMParser().parseFromString(svg, "image/svg+xml").querySelector("parsererror, g")
        .textContent,
  );
}
