import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { PAGES, proseOf, ROOT, readPage } from "./pages.fixture.ts";

const LINK = /(?<=\]\(|^\[[^\]]+\]: |\b(?:href|src|srcset)=")[^\s)"]+/gm;

/** By GitHub's rule, under which a repeated heading gets a number. */
function anchorsOf(page) {
  const plain = Array.from(proseOf(page).matchAll(/^#+ (.*)$/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replace(/\]\(.*?\)|[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
  return plain.map((anchor, at) => {
    const repeats = plain.slice(0, at).filter((earlier) => earlier === anchor).length;
    return repeats === 0 ? anchor : `${anchor}-${repeats}`;
  });
}

function textOf(page) {
  if (!page.endsWith(".ipynb")) return proseOf(page);
  return JSON.parse(readPage(page))
    .cells.filter((cell) => cell.cell_type === "markdown")
    .flatMap((cell) => cell.source)
    .join("");
}

/** The relative ones, with their targets as paths from the root. */
function linksOf(page) {
  const text = textOf(page).replace(/`[^`]*`/g, "code");
  return Array.from(text.matchAll(LINK), ([link]) => link)
    .filter((link) => !/^\w+:/.test(link))
    .map((link) => {
      const [path, anchor] = link.split("#").map(decodeURIComponent);
      return { page, target: path === "" ? page : join(dirname(page), path), anchor };
    });
}

function resolves({ target, anchor }) {
  if (!existsSync(join(ROOT, target))) return false;
  return anchor === undefined || anchorsOf(target).includes(anchor);
}

test("every relative link in the manual leads to a file, and to a heading in it", () => {
  const links = PAGES.flatMap(linksOf);
  expect(links.length).toBeGreaterThan(100);
  expect(links.filter((link) => !resolves(link))).toEqual([]);
});

test("every relative link in the installed package leads to a file that the package holds", () => {
  // npm 10 runs "prepare" in spite of --ignore-scripts, and "true" as its shell makes that do nothing.
  const pack = ["pack", "--dry-run", "--json", "--ignore-scripts", "--script-shell", "true"];
  const listing = execFileSync("npm", pack, { cwd: ROOT, encoding: "utf8", stdio: "pipe" });
  const packed = Object.values(JSON.parse(listing))[0].files.map(({ path }) => path);
  const isPacked = ({ target }) =>
    packed.some((path) => path === target || path.startsWith(join(target, "/")));
  const links = packed.filter((path) => /\.(md|ipynb)$/.test(path)).flatMap(linksOf);
  expect(links.length).toBeGreaterThan(100);
  expect(links.filter((link) => !isPacked(link))).toEqual([]);
});

test("every source file or folder that the manual names exists", () => {
  const path = /`((?:harness|engines|report|results|workloads|tools|tests)\/[\w./-]*)`/g;
  const named = PAGES.flatMap((page) => Array.from(proseOf(page).matchAll(path), ([, at]) => at));
  expect(named.length).toBeGreaterThan(30);
  expect(named.filter((at) => !existsSync(join(ROOT, at)))).toEqual([]);
});
