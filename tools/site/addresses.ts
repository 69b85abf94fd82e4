// Where things are on the site. Every link is relative, so that the site works under any path, and
// from a disk.

import { posix } from "node:path";

export const ADDRESS = {
  home: "index.html",
  lab: "lab.html",
  article: "article.html",
  articleSlides: "article-slides.html",
  tour: "tour.html",
  tourSlides: "tour-slides.html",
  manual: "manual.html",
  styles: "site.css",
} as const;

/** The article's page says all that its Markdown does, and its charts answer to a pointer. */
export const PUBLISHED_ELSEWHERE: ReadonlyMap<string, string> = new Map([
  ["results/reference/claims/report.md", ADDRESS.article],
  ["results/reference/claims/experiments.md", `${ADDRESS.article}#experiments`],
]);

export function isPicture(path: string): boolean {
  return /\.(svg|png|jpe?g|gif|webp)$/.test(path);
}

/** Of the unchanged copy of a file of the repository. Hosts leave out names that begin with a dot. */
export function copyAddress(path: string): string {
  return path.replace(/(?<=^|\/)\./g, "dot-");
}

/** Of the page that shows a file or a folder of the repository. */
export function pageAddress(path: string): string {
  if (path === "README.md") return ADDRESS.manual;
  return `${copyAddress(path).replace(/\.(md|ipynb)$/, "")}.html`;
}

export function linkFrom(page: string, address: string): string {
  return posix.relative(posix.dirname(`/${page}`), `/${address}`);
}
