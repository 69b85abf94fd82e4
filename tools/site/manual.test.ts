import { expect, test } from "vitest";
import { folderWith } from "../../engines/adapters/plug-ins/plugins.fixture.ts";
import { InputError } from "../../workloads/input-error.ts";
import { manualFiles } from "./manual.ts";

const PAGE = "docs/learn/page.md";

function siteOf(files) {
  return manualFiles(folderWith({ "README.md": "# loglab", ...files }));
}

function mainOf(markdown, others = {}) {
  const page = siteOf({ [PAGE]: markdown, ...others }).get("docs/learn/page.html");
  return /<main[^]*<\/main>/.exec(page)[0];
}

test.for([
  ["../../README.md#limits", "../../manual.html#limits"],
  ["../../examples/a.ts", "../../examples/a.ts.html"],
  ["../../examples/", "../../examples.html"],
  ["../../.ci/run", "../../dot-ci/run.html"],
  ["../../results/reference/claims/experiments.md", "../../article.html#experiments"],
  ["a%20b.svg", "a%20b.svg"],
  ["#here", "#here"],
  ["https://example.org/a.md", "https://example.org/a.md"],
])("a link to %s leads to %s", ([written, published]) => {
  const others = [
    "examples/a.ts",
    ".ci/run",
    "results/reference/claims/experiments.md",
    "docs/learn/a b.svg",
  ];
  const main = mainOf(`[it](${written})`, Object.fromEntries(others.map((path) => [path, "x"])));
  expect(main).toContain(`<a href="${published}">it</a>`);
});

test("a source file is shown as text, and can be downloaded unchanged", () => {
  const source = '<script src="gone.js"></script> <a href="gone.md">';
  const site = siteOf({ [PAGE]: "[it](../../a.ts)", "a.ts": source });
  expect(site.get("a.ts").toString()).toBe(source);
  expect(site.get("a.ts.html")).toContain('download href="a.ts"');
  expect(site.get("a.ts.html")).not.toContain("<script");
});

test.for(["gone.md", "../../../"])("a link to %s stops the build, and names its page", (link) => {
  const build = () => mainOf(`[it](${link})`);
  expect(build).toThrow(InputError);
  expect(build).toThrow(`${PAGE} links to ${link}`);
});

test("headings get GitHub's anchors", () => {
  const main = mainOf(
    "# The B+tree\n## `loglab report <run>`\n## Kafka's [log](#a)\n## Again\n## Again",
  );
  expect(main.match(/(?<=<h\d id=")[^"]+/g)).toEqual([
    "the-btree",
    "loglab-report-run",
    "kafkas-log",
    "again",
    "again-1",
  ]);
});

test("a cell keeps its escaped bar, and knows its column", () => {
  const main = mainOf("| `Flag` | Use |\n| --- | --- |\n| `a\\|b` | c |");
  expect(main).toContain('<td data-column="Flag"><code>a|b</code></td>');
});

test("the menu has the README's order, and then the pages that it does not list", () => {
  const site = siteOf({
    "README.md": "# loglab\n[c](docs/learn/c.md) [b](docs/learn/b.md)",
    ...Object.fromEntries(["a", "b", "c"].map((name) => [`docs/learn/${name}.md`, `# ${name}`])),
  });
  const page = site.get("docs/learn/b.html");
  expect(page).toMatch(/Overview.*"c.html".*aria-current="page">b<.*"a.html"/);
  expect(page).toMatch(/rel="prev" href="c.html".*rel="next" href="a.html"/);
});

test("a notebook shows its text, its code and the outputs that it holds", () => {
  const outputs = [
    { data: { "image/svg+xml": ["<svg/>"], "text/plain": ["a chart"] } },
    { data: { "text/html": ["<p>", "✓</p>"] } },
    { text: "a < b" },
  ];
  const cells = [
    { cell_type: "markdown", source: ["# Disks\n", "[back](../README.md)"] },
    { cell_type: "code", source: ["run()"], outputs },
  ];
  const site = siteOf({ [PAGE]: "[it](../../notebooks/1.ipynb)", "notebooks/1.ipynb": { cells } });
  expect(site.get("notebooks/1.html")).toMatch(
    /href="..\/manual.html">back[^]*run\(\)[^]*<img alt="a chart"[^]*<p>✓<\/p><pre>a &#60; b/,
  );
});

test("a flowchart is drawn with each of its boxes and edges", () => {
  const main = mainOf(
    "```mermaid\nflowchart LR\n  a --> b[(the b)] --> c & d[the d]\n  a -.- e\n```",
  );
  expect(main.match(/[^>]+(?=<\/text>)/g)).toEqual(["a", "the b", "c", "the d", "e"]);
  expect(main).toContain('aria-label="a to the b; the b to c; the b to the d; a to e"');
});

test.for([
  "sequenceDiagram\n a->>b: hi",
  "flowchart LR\n a -->|why| b",
  "flowchart LR\n a --> b --> a",
])("the diagram %j stops the build, and is not drawn wrongly", (source) => {
  expect(() => mainOf(`\`\`\`mermaid\n${source}\n\`\`\``)).toThrow(`${PAGE}: the site cannot draw`);
});
