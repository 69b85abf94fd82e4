// Builds the whole site once, and reads it in Chromium: from a disk, and under a project's path.

import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { launchChromium } from "../../report/browser.fixture.ts";
import { readBundle } from "../../report/bundles.ts";
import { PAGES, ROOT } from "../../tests/manual/pages.fixture.ts";
import { ADDRESS, pageAddress } from "./addresses.ts";

const PROGRAM = join(ROOT, "dist/tools/site/main.js");
const PHONE = { width: 360, height: 740 };
const TYPES = { ".html": "text/html", ".css": "text/css", ".svg": "image/svg+xml" };

let cwd, site, browser, referenceBefore;

function referenceFiles() {
  const folder = join(ROOT, "results/reference");
  return readdirSync(folder, { recursive: true }).map((name) => [
    name,
    statSync(join(folder, name)).mtimeMs,
  ]);
}

beforeAll(async () => {
  cwd = mkdtempSync(join(tmpdir(), "loglab-test-"));
  site = join(cwd, "site");
  referenceBefore = referenceFiles();
  execFileSync(process.execPath, [PROGRAM], { cwd });
  browser = await launchChromium();
});

afterAll(async () => {
  await browser?.close();
  rmSync(cwd, { recursive: true, force: true });
});

/** `problems` gathers errors, failed requests, and requests for anything outside `base`. */
async function newPage(base, options) {
  const page = await browser.newPage(options);
  onTestFinished(() => page.close());
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("requestfailed", (request) => problems.push(`failed: ${request.url()}`));
  page.on("response", (response) => response.status() >= 400 && problems.push(response.url()));
  page.on("request", (request) => {
    const url = request.url();
    if (!url.startsWith(base) && !/^(data|blob):/.test(url)) problems.push(`outside: ${url}`);
  });
  return { page, problems };
}

const labIsReady = (page) => page.locator("[aria-busy=false]").waitFor();

function inspectPage() {
  const isTooWide = (element) => element.scrollWidth > element.clientWidth + 1;
  return {
    ids: Array.from(document.querySelectorAll("[id]"), ({ id }) => id),
    links: Array.from(document.querySelectorAll("a[href]"), (link) => link.getAttribute("href")),
    faults: [
      ...[...document.images]
        .filter((image) => image.naturalWidth === 0)
        .map(({ alt }) => `no picture: ${alt}`),
      ...[document.documentElement, ...document.querySelectorAll(".table, .outputs")]
        .filter(isTooWide)
        .map(({ innerText }) => `too wide: ${innerText.slice(0, 40)}`),
    ],
  };
}

test("it holds the lab, both reports, both decks and every page of the manual", () => {
  const wanted = [...Object.values(ADDRESS), ...PAGES.map(pageAddress)];
  expect(wanted.filter((address) => !existsSync(join(site, address)))).toEqual([]);
  expect(readFileSync(join(site, ADDRESS.lab), "utf8") === readBundle("lab.html")).toBe(true);
});

test("the committed runs are left as they were", () => {
  expect(referenceFiles()).toEqual(referenceBefore);
});

test("from a disk, every page fits a phone, shows its pictures, and has no broken link or anchor", async () => {
  const base = `${pathToFileURL(site).href}/`;
  const { page, problems } = await newPage(base, { viewport: PHONE });
  const pages = new Map();
  for (const address of readdirSync(site, { recursive: true })) {
    if (!address.endsWith(".html")) continue;
    await page.goto(base + address);
    if (address === ADDRESS.lab) await labIsReady(page);
    pages.set(base + address, await page.evaluate(inspectPage));
  }
  const linked = new Set();
  for (const [url, { links, faults }] of pages) {
    problems.push(...faults.map((fault) => `${url}: ${fault}`));
    for (const link of links.filter((link) => !/^(https|blob|data):/.test(link))) {
      const [target, anchor] = new URL(link, url).href.split("#");
      if (target !== url) linked.add(target);
      // The lab and the decks keep their state behind the "#".
      const needsId = anchor && !/(lab|slides)\.html$/.test(target);
      const isThere = target.startsWith(base) && existsSync(new URL(target));
      if (!isThere || (needsId && !pages.get(target).ids.includes(decodeURIComponent(anchor)))) {
        problems.push(`${url}: broken link ${link}`);
      }
    }
  }
  expect(problems).toEqual([]);
  expect([...pages.keys()].filter((url) => !linked.has(url))).toEqual([]);
  expect(pages.size).toBeGreaterThan(PAGES.length);
});

test("under a project's path, a reader gets from the home page to each part, in the dark too", async () => {
  const server = createServer(({ url }, response) => {
    const path = join(site, url.replace(/^\/project\//, "") || ADDRESS.home);
    if (!url.startsWith("/project/") || !existsSync(path)) return response.writeHead(404).end();
    response.writeHead(200, { "content-type": TYPES[extname(path)] ?? "image/png" });
    response.end(readFileSync(path));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const base = `http://127.0.0.1:${server.address().port}/project/`;
  const { page, problems } = await newPage(base, { colorScheme: "dark", viewport: PHONE });
  const follow = async (name) => {
    await page.getByRole("link", { name }).first().click();
    await page.waitForLoadState("networkidle");
    return page.url().slice(base.length).split("#")[0];
  };

  await page.goto(base);
  expect(await follow("Read the article")).toBe(ADDRESS.article);
  expect(await follow(/^Manual$/)).toBe(ADDRESS.manual);
  await page.getByText("Contents of the manual").click();
  expect(await follow("Assignment: build a log")).toBe("docs/learn/assignment.html");
  const paper = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  expect(paper).toBe("rgb(16, 20, 24)");
  expect(await follow("examples/starter.ts")).toBe("examples/starter.ts.html");
  expect(await follow(/^loglab$/)).toBe(ADDRESS.home);
  expect(await follow("Open the lab")).toBe(ADDRESS.lab);
  await labIsReady(page);
  expect(problems).toEqual([]);
});

test("an argument is refused", () => {
  const { status, stderr } = spawnSync(process.execPath, [PROGRAM, "elsewhere"], {
    cwd,
    encoding: "utf8",
  });
  expect([status, stderr]).toEqual([2, expect.stringContaining("takes no arguments")]);
});
