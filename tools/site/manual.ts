// The manual as pages, with whatever they link to. Source files become pages too, so that the site
// needs no address of a repository.

import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { Html, html } from "../../report/writers/markup.ts";
import { InputError } from "../../workloads/input-error.ts";
import {
  ADDRESS,
  copyAddress,
  isPicture,
  linkFrom,
  pageAddress,
  PUBLISHED_ELSEWHERE,
} from "./addresses.ts";
import { pageHtml } from "./layout.ts";
import { MarkdownPage, type PageText } from "./markdown.ts";
import { type Entry, Navigation } from "./navigation.ts";
import { notebookText } from "./notebook.ts";
import type { SiteFiles } from "./site-folder.ts";

/** Within a tag only: in code and in text, the quotes have been escaped. */
const LINK = /(?<=<(?:a|img|source) (?:[^>]* )?(?:href|src|srcset)=")[^"]+/g;
const NOT_IN_THE_REPOSITORY = /^([a-z][a-z+]*:|#)/i;

/** Throws an `InputError` for a link to a file that the repository lacks. */
export function manualFiles(root: string): SiteFiles {
  const files: SiteFiles = new Map();
  const pages: (Entry & PageText)[] = [];
  const docs = readdirSync(join(root, "docs"), { recursive: true, encoding: "utf8" });
  // A set is iterated to its end, so this also visits each path that a link adds.
  const paths = new Set([
    "README.md",
    ...docs
      .filter((name) => name.endsWith(".md"))
      .sort()
      .map((name) => `docs/${name}`),
  ]);

  const copy = (path: string): string => {
    files.set(copyAddress(path), readFileSync(join(root, path)));
    return copyAddress(path);
  };
  const publish = (path: string): string => {
    if (isPicture(path)) return copy(path);
    if (PUBLISHED_ELSEWHERE.has(path)) return PUBLISHED_ELSEWHERE.get(path)!;
    paths.add(path);
    return pageAddress(path);
  };

  for (const path of paths) {
    const address = pageAddress(path);
    const text = textOf(root, path);
    const linked = text.body.markup.replace(LINK, (link) => {
      if (NOT_IN_THE_REPOSITORY.test(link)) return link;
      const [file = "", anchor] = link.split("#");
      const [target = "", ownAnchor] = publish(resolveLink(root, path, file)).split("#");
      return [encodeURI(linkFrom(address, target)), anchor ?? ownAnchor].filter(Boolean).join("#");
    });
    const isDownload = !path.endsWith(".md") && statSync(join(root, path)).isFile();
    const download =
      isDownload &&
      html`<a class="button download" download href="${encodeURI(linkFrom(address, copy(path)))}">Download</a>`;
    pages.push({ ...text, path, address, body: html`${download}${new Html(linked)}` });
  }

  const navigation = new Navigation(pages, readFileSync(join(root, "README.md"), "utf8"));
  for (const page of pages) files.set(page.address, manualPage(page, navigation));
  return files;
}

function resolveLink(root: string, page: string, link: string): string {
  const path = posix.join(posix.dirname(page), decodeURI(link)).replace(/\/$/, "");
  if (!path.startsWith("..") && existsSync(join(root, path))) return path;
  throw new InputError(`${page} links to ${link}, which is not in the repository.`);
}

/** Its links are still relative to `path`. */
function textOf(root: string, path: string): PageText {
  const file = join(root, path);
  if (statSync(file).isDirectory()) {
    const links = readdirSync(file).map(
      (name) =>
        html`<li><a href="${encodeURI(`${posix.basename(path)}/${name}`)}">${name}</a></li>`,
    );
    return { title: path, sections: [], body: html`<h1>${path}/</h1><ul>${links}</ul>` };
  }
  const source = readFileSync(file, "utf8");
  if (path.endsWith(".ipynb")) return notebookText(path, source);
  if (path.endsWith(".md")) {
    const page = new MarkdownPage(path);
    return page.withBody(page.render(source));
  }
  const body = html`<h1 class="path">${path}</h1><pre class="source" tabindex="0"><code>${source}</code></pre>`;
  return { title: path, sections: [], body };
}

/** A phone gets the menu folded, and a wider screen gets it open beside the text. */
function manualPage(page: Entry & PageText, navigation: Navigation): string {
  const menu = navigation.menu(page);
  const body = html`<div class="manual">
<nav class="menu beside-text" aria-label="Manual">${menu}</nav>
<details class="menu folded"><summary>Contents of the manual</summary><nav aria-label="Manual">${menu}</nav></details>
<main id="main">
${page.body}
${navigation.neighbours(page)}
</main>
</div>`;
  const title = page.address === ADDRESS.manual ? "loglab: the manual" : `loglab: ${page.title}`;
  return pageHtml({ address: page.address, title, part: ADDRESS.manual, body });
}
