// The home page, and its pictures.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { colorOf } from "../../report/engine-style.ts";
import { type Html, html } from "../../report/writers/markup.ts";
import { ADDRESS, pageAddress } from "./addresses.ts";
import { pageHtml } from "./layout.ts";
import type { SiteFiles } from "./site-folder.ts";

const PICTURES = {
  lab: "docs/lab.png",
  light: "results/reference/headline.light.svg",
  dark: "results/reference/headline.dark.svg",
};

const DESIGNS = [
  [
    "segmented-log",
    "Segmented log",
    "Kafka's design. It appends to a file, keeps a sparse index, and expires whole files.",
  ],
  [
    "hash-index",
    "Hash index",
    "It appends to a file too, and keeps the position of every record in memory.",
  ],
  [
    "btree",
    "B+tree",
    "A database's design. It keeps sorted pages, and logs each change before it makes it.",
  ],
  [
    "lsm",
    "LSM tree",
    "It sorts records in memory, writes them out as tables, and merges those later.",
  ],
] as const;

const guide = (name: string) => pageAddress(`docs/${name}.md`);

export function homeFiles(root: string): SiteFiles {
  const body = html`<main id="main" class="home">
${opening()}
${designs()}
${findings()}
${teaching()}
${running()}
</main>`;
  const title = "loglab: how should a message log be stored?";
  return new Map<string, string | Buffer>([
    [ADDRESS.home, pageHtml({ address: ADDRESS.home, title, part: ADDRESS.home, body })],
    ...Object.values(PICTURES).map((path) => [path, readFileSync(join(root, path))] as const),
  ]);
}

function opening(): Html {
  return html`<header class="opening">
<h1>How should a message log be stored?</h1>
<p>Give the same records to Kafka's segmented log, a hash index, a B+tree and an LSM tree. Watch what each one writes, pull the plug, and see what every choice costs.</p>
<p class="actions"><a class="button first" href="${ADDRESS.lab}">Open the lab</a><a class="button" href="${ADDRESS.article}">Read the article</a></p>
<a class="screen" href="${ADDRESS.lab}"><img src="${PICTURES.lab}" alt="The lab, with the four designs side by side"></a>
<p class="caption">The lab runs the real engines in your browser, on a simulated disk. There is nothing to install.</p>
</header>`;
}

function designs(): Html {
  const cards = DESIGNS.map(
    ([design, name, idea]) =>
      html`<a class="card design" style="--design: ${colorOf(design)}" href="${guide(`learn/${design}`)}"><h3>${name}</h3><p>${idea}</p></a>`,
  );
  return html`<section><h2>Four designs, one contract</h2><div class="cards">${cards}</div></section>`;
}

function findings(): Html {
  return html`<section class="beside">
<div>
<h2>What the measurements say</h2>
${card(ADDRESS.tour, "The tour", "Appends, lookups, a scan and retention, on a real disk and a simulated hard disk. It shows who leads at each, and why.")}
${card(ADDRESS.article, "The article", "Each reason that is given for Kafka's design, put to a test. It also says where the log loses.")}
</div>
<a class="screen" href="${ADDRESS.tour}"><picture><source media="(prefers-color-scheme: dark)" srcset="${PICTURES.dark}"><img src="${PICTURES.light}" alt="The four designs at each operation, on a real disk and a simulated hard disk"></picture></a>
</section>`;
}

function teaching(): Html {
  return html`<section id="slides"><h2>Slides and exercises</h2><div class="cards">
${card(ADDRESS.tourSlides, "Slides of the tour", "The four designs at each operation, with one finding on each slide.")}
${card(ADDRESS.articleSlides, "Slides of the article", "Why Kafka stores a log, as a lecture with notes.")}
${card(guide("learn/assignment"), "An assignment", "Start from an engine of under 100 lines. Make it durable, and then fast.")}
${card(pageAddress("notebooks/README.md"), "Notebooks", "Each lesson asks for a prediction, and then runs the experiment.")}
</div></section>`;
}

function running(): Html {
  return html`<section class="beside">
<div>
<h2>Measure it yourself</h2>
<p>The command line races the designs on your own disk, beside real databases and an engine of your own. <a href="${guide("learn/first-run")}">Run a first experiment</a>, or browse <a href="${ADDRESS.manual}">the manual</a>.</p>
</div>
<pre tabindex="0" class="commands"><code># In a checkout: the tour, on your disk
npm ci &amp;&amp; npm start

# Does your engine survive a power cut?
npx --no -- loglab verify --engine ./my-engine.ts</code></pre>
</section>`;
}

function card(address: string, title: string, text: string): Html {
  return html`<a class="card" href="${address}"><h3>${title}</h3><p>${text}</p></a>`;
}
